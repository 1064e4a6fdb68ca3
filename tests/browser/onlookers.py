"""Read the participant's tasks off the screen, knowing nothing of how the page or the server works."""

import base64
import io
import re
from typing import NamedTuple

import numpy as np
from PIL import Image

# The pauses between trials are for people. Stimuli are timed by frames, which this leaves alone.
HURRY = """
if (location.pathname.startsWith("/p/")) {
  const later = setTimeout;
  window.setTimeout = (f, ms) => later(f, ms / 20);
}
"""
# Keeps what a brief stimulus looked like while it was up, since a slow machine may not look in time.
CAMERA = """
new MutationObserver(() => {
  const canvas = document.querySelector(".showing canvas");
  if (canvas) window.seen = canvas;
}).observe(document, {subtree: true, attributeFilter: ["class"]});
"""


class Grating(NamedTuple):
    key: int
    cycles_per_pixel: float
    contrast: float
    mean_luminance: float


def await_trial(page):
    page.wait_for_function("() => document.querySelector('.showing .choices:not(:has(.chosen))')")


def pixels(png):
    image = Image.open(io.BytesIO(png)).convert("RGBA")
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image), float)[..., :3]


def last_seen(page):
    return pixels(base64.b64decode(page.evaluate("seen.toDataURL()").split(",")[1]))


def read_grating(image, gamma):
    """The strongest component of the luminance on a display with this gamma, under a Gaussian a seventh as wide."""
    luminance = ((image / 255) ** gamma).mean(axis=2)
    size, mean = len(luminance), luminance.mean()
    bell = np.exp(-0.5 * ((np.arange(size) - (size - 1) / 2) / (size / 7)) ** 2)
    window, padded = np.outer(bell, bell), 4 * size
    spectrum = np.abs(np.fft.rfft2((luminance / mean - 1) * window, (padded, padded)))
    row, column = np.unravel_index(spectrum.argmax(), spectrum.shape)
    down, right = np.fft.fftfreq(padded)[row], column / padded
    stripes = np.degrees(np.arctan2(-down, right)) + 90  # they run across the direction in which luminance changes
    contrast = 2 * spectrum.max() / (window**2).sum()
    return Grating(round(stripes / 45) % 4 + 1, float(np.hypot(down, right)), contrast, mean)


def read_lines(image):
    """The fins' angle to the shaft, the plain length over the finned, and the keys for the plain and finned lines."""
    lines = {}
    for key, half in zip(("ArrowUp", "ArrowDown"), np.array_split(image.mean(axis=2) < 128, 2), strict=True):
        rows, columns = np.nonzero(half)
        above = (rows.min() + rows.max()) / 2 - rows
        if above.max() < 6:
            lines[False] = key, np.ptp(columns) + 1, None
            continue
        # Thick fins overlap the shaft's ends, so follow the two upper ones down to where they meet it.
        fins = [(above > 6) & side for side in (columns < columns.mean(), columns > columns.mean())]
        (lean, left), (_, right) = (np.polyfit(above[fin], columns[fin], 1) for fin in fins)
        lines[True] = key, right - left, np.degrees(np.arctan2(1, lean))
    (plain_key, plain, _), (finned_key, finned, angle) = lines[False], lines[True]
    return angle, plain / finned, plain_key, finned_key


def read_offers(page):
    """The delay in days, the ratio of the amounts, and the places (0 is left) of the offers for today and later."""
    offers = {}
    for place, text in enumerate(page.get_by_role("button").all_inner_texts()):
        amount = float(re.search(r"[\d,.]+", text)[0].replace(",", ""))
        wait = re.search(r"in (\d+) (day|year)", text)
        offers[bool(wait)] = place, amount, wait and int(wait[1]) * {"day": 1, "year": 365}[wait[2]]
    (today_place, today, _), (later_place, later, days) = offers[False], offers[True]
    return days, today / later, today_place, later_place
