"""The preview's numbers, without a browser."""

import numpy as np
import pytest
from scipy.special import expit

from fastdash import Design
from fastdash.views.tune.plots import Outlook, PriorCurves, PriorDensity, PriorSurface


def drawn(plot, design):
    changes = plot.changes(Outlook(design), None)
    return changes[plot.figure.y_range], changes


@pytest.mark.parametrize(("low", "high"), [(30, 50), (0.0001, 0.01)])
def test_the_axes_follow_the_design(low, high):
    width = high - low
    priors = {"threshold": {"normal": [low + width / 2, width / 8]}, "slope": {"fixed": width / 20}}
    design = Design.load("threshold").replace(y={"range": [low, high]}, parameters=priors)
    (bottom, top), _ = drawn(PriorCurves(design), design)
    assert low - width / 5 < bottom < low and high < top < high + width / 5


def test_mixed_up_units_show_both_the_limits_and_the_curves():
    design = Design.load("csf").replace(y={"range": [0, 80]})
    (bottom, top), _ = drawn(PriorCurves(design), design)
    assert bottom < -3 and top > 80


def test_the_surface_is_the_average_over_the_prior():
    design = Design.load("threshold").replace(parameters={"slope": {"fixed": 2}})
    (bottom, top), changes = drawn(PriorSurface(design), design)
    (image,) = next(data["image"] for data in changes.values() if "image" in data)
    ys = bottom + (top - bottom) * (np.arange(len(image)) + 0.5) / len(image)
    thresholds = np.random.default_rng(1).normal(20, 10, 20_000)
    assert image[:, 0] / 255 == pytest.approx(expit((ys[:, None] - thresholds) / 2).mean(axis=1), abs=0.08)


def test_a_prior_shows_its_lattice():
    prior = {"normal": [20, 10], "range": [0, 40], "points": 5}
    design = Design.load("threshold").replace(parameters={"threshold": prior}, procedure={"roving": "off"})
    changes = PriorDensity(design, "threshold").changes(Outlook(design), None)
    assert next(data["x"] for data in changes.values() if list(data) == ["x"]).tolist() == [0, 10, 20, 30, 40]
