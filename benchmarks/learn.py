"""Learn's lessons and the participant's page, on a real server and in Chromium."""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from timing import duration, table  # isort: skip

from playwright.sync_api import Page, sync_playwright

from fastdash import Design
from fastdash.simulation.observer import Observer
from fastdash.views.learn import LESSONS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from serving import Server

Rows = Iterator[tuple[str, str, str, str]]
SCREEN = {"display": "benchmark", "calibrated": True, "pixels_per_degree": 60, "gamma": 2.2, "distance_cm": 90}
# The page's own clock, because Playwright's polling is too coarse.
AFTER_KEY = """footer => { window.reply = new Promise(resolve => {
  const root = footer.getRootNode()
  let pressed
  addEventListener("keydown", event => { pressed = event.timeStamp }, {once: true, capture: true})
  const done = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)))
  new MutationObserver(done).observe(root, {subtree: true, childList: true})
})}"""
GRATING = """async ([folder, pixels_per_degree]) => {
  const { stimulus } = await import(`${folder}/grating.js`)
  const start = performance.now()
  stimulus({x: 2, y: -1}, {y_span: [-4, 0]}, {pixels_per_degree, gamma: 2.2})
  return performance.now() - start
}"""


def lessons(page: Page, server: Server) -> Rows:
    for number, name in enumerate(LESSONS, 1):
        start = time.perf_counter()
        page.goto(f"{server.url}/learn?lesson={number}", wait_until="commit")
        page.locator("footer").wait_for()
        cache = "empty cache" if number == 1 else "first visit"
        yield f"Open lesson {name}", cache, duration(time.perf_counter() - start), "4 s" if number == 1 else "2 s"
        page.wait_for_timeout(500)
        if moves := [move(page, *action) for action in actions(page)]:
            result = f"{duration(statistics.median(moves))}; slowest {duration(max(moves))}"
            yield "Move a control, until it is redrawn", f"{len(moves)} moves", result, "200 ms; 1 s"


def actions(page: Page) -> Iterator[tuple]:
    """Each slider from end to end and by steps, and each other choice with the sliders at their largest."""
    for slider in page.get_by_role("slider").all():
        yield from ((slider, key) for key in ("End", "ArrowLeft", "ArrowLeft", "Home", "ArrowRight", "End"))
    for button in page.locator(".MuiToggleButton-root").all()[1:]:
        yield button, "Enter"


def move(page: Page, control, key: str) -> float:
    page.locator("footer").evaluate(AFTER_KEY)
    control.press(key)
    return page.evaluate("reply") / 1000


def link(server: Server, preset: str, trials: int) -> str:
    design = Design.load(preset).replace(stop={"trials": trials})
    return server.lab.participant_link(server.call("", {"design": design.to_dict(), "seed": 1})["id"])


def participants(page: Page, server: Server) -> Rows:
    address, start = link(server, "discounting", 60), time.perf_counter()
    page.goto(server.url + address)
    page.get_by_role("button", name="Start").wait_for()
    yield "Open a participant's page", "empty cache", duration(time.perf_counter() - start), "1 s"
    for per_degree in (34, 108):
        took = page.evaluate(GRATING, [address, per_degree]) / 1000
        yield "Make a grating", f"{7 * per_degree} pixels square", duration(took), "200 ms"
    for preset in ("discounting", "illusion", "csf"):
        for trials in (60, 600):
            times = round_trips(server, link(server, preset, trials), Observer(preset, spread=0))
            result = (
                f"{duration(statistics.median(times))}; 95% under {duration(statistics.quantiles(times, n=20)[-1])}"
            )
            yield f"Answer stored and next trial fetched: {preset}", f"{trials} trials", result, "95% under 50 ms"


def round_trips(server: Server, address: str, observer: Observer) -> list[float]:
    times, trial = [], server.request(f"{address}/ask", {"screen": SCREEN}).json
    while not trial["finished"]:
        answer = {"trial_id": trial["trial_id"], "response": observer.respond(trial["x"], trial["y"])}
        start = time.perf_counter()
        assert server.request(f"{address}/tell", answer).json["stored"]
        trial = server.request(f"{address}/ask", {"screen": SCREEN}).json
        times.append(time.perf_counter() - start)
    return times


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        table("Learn", lessons(browser.new_page(viewport={"width": 1366, "height": 768}), server))
        table("The participant's page", participants(browser.new_page(viewport={"width": 1600, "height": 900}), server))
