"""The trials themselves: collapsed onto one psychometric function, and in the order that they were run."""

import numpy as np
from markupsafe import Markup

from fastdash.design import Design
from fastdash.models.arrays import Array, quiet
from fastdash.models.model import SHAPE_PARAMETERS
from fastdash.views import markup, theme
from fastdash.views.plots.base import (
    DASHED,
    RESPONSES,
    REVERSAL,
    TRUE,
    Changes,
    Plot,
    columns,
    responses,
    reversals,
    source,
    steady,
    thinned,
)
from fastdash.views.plots.scene import Scene, log_y

MOST_BINS = 9


class Psychometric(Plot):
    """Every trial, slid along y by the threshold at its own x."""

    def __init__(self, design: Design) -> None:
        distance = "log10 (y / threshold)" if design.model.psychometric.log else "y − threshold"
        self.figure = plot = theme.figure(distance, "P(positive)")
        self._curves = curves = source("x", "value", "low", "high", "truth")
        plot.varea("x", "low", "high", source=curves, color=theme.ESTIMATE, alpha=0.22)
        plot.line("x", "value", source=curves, color=theme.ESTIMATE, line_width=2.5)
        plot.line("x", "truth", source=curves, **DASHED)
        self._bins = self._intervals(theme.POSITIVE)
        plot.y_range.update(start=-0.04, end=1.04)

    @quiet
    def measure(self, scene: Scene) -> Changes:
        model, function, (x, y, response) = scene.model, scene.model.psychometric, scene.data
        unit = np.log(10) if function.log else 1
        distance = (function.link(y) - function.link(scene.critical(x))) / unit
        bins = _binned(distance, response)
        rise = function.inverse(np.array([0.01, 0.99])) / model.shape(scene.shape).steepness if scene.shape else []
        ends = steady(self.figure.x_range, bins.get("x", []), np.divide(rise, unit), margin=0.12)
        along = np.linspace(*ends, 48)
        u, curves = (along * unit).astype(np.float32), dict.fromkeys(self._curves.data, np.empty(0)) | {"x": along}
        if scene.shape:
            curves["value"] = model.likelihood(u, model.shape(scene.shape))
        if scene.posterior is not None:
            some = {name: scene.draws[name][::5] for name in SHAPE_PARAMETERS}
            ps = np.sort(model.likelihood(u[:, None], model.shape(some)), axis=1)
            curves["low"], curves["high"] = ps[:, ps.shape[1] // 40], ps[:, -ps.shape[1] // 40 - 1]
        if (observer := scene.observer) and observer.model.psychometric.log == function.log:
            y_c = np.array(1.0)  # the axis is measured from the point that the procedure estimates
            aim = function.link(observer.model.shift(y_c, scene.aim, observer.truth)) - function.link(y_c)
            curves["truth"] = observer.model.likelihood(u + aim, observer.model.shape(observer.truth))
        return {self.figure.x_range: ends, self._curves: columns(**curves), self._bins: bins}

    def legend(self, scene: Scene) -> Markup:
        fitted = [("line", theme.ESTIMATE, "Psychometric function")] * bool(scene.shape)
        return markup.legend(*fitted, ("square", theme.POSITIVE, "Trials, binned ± SE"), *[TRUE] * bool(scene.observer))


def _binned(distance: Array, response: Array) -> dict[str, Array]:
    """In groups of about equal size, which never part like distances. The bars are Wilson's, at one SE."""
    known = np.abs(distance) < 1e14
    distance, response = distance[known], response[known]
    if not (total := len(distance)):
        return {}
    group = np.searchsorted(np.sort(distance), distance) * min(total // 6 + 1, MOST_BINS) // total
    group, n = np.unique(group, return_inverse=True, return_counts=True)[1:]
    x, p = (np.bincount(group, weights) / n for weights in (distance, response))
    middle, half = (n * p + 0.5) / (n + 1), np.sqrt(n * p * (1 - p) + 0.25) / (n + 1)
    return columns(x=x, y=p, low=middle - half, high=middle + half)


class Sequence(Plot):
    """y by trial, with a line through the trials at each x and a ring on each reversal."""

    def __init__(self, design: Design) -> None:
        self.figure = plot = theme.figure("Trial", design.y.label, y_log=log_y(design))
        levels = design.x.probes if design.x.levels or design.kind != "fast" else np.empty(0)
        self._lines = {float(x): source("trial", "y") for x in levels} if len(levels) <= 16 else {}
        for i, line in enumerate(self._lines.values()):
            plot.line("trial", "y", source=line, color=_colour(i, len(self._lines)), line_width=1.3, alpha=0.8)
        self._trials, self._turns = self._responses(), self._reversals()

    def measure(self, scene: Scene) -> Changes:
        (x, y, response), trial = scene.data, np.arange(1.0, scene.count + 1)
        changes: Changes = {
            self.figure.x_range: scene.trial_axis.ends,
            self.figure.y_range: scene.y_axis.ends,
            self._trials: responses(trial, trial, y, response),
            self._turns: reversals(scene),
        }
        if self._lines:
            nearest = np.abs(x[:, None] - list(self._lines)).argmin(axis=1)
            for i, line in enumerate(self._lines.values()):
                own = thinned(np.flatnonzero(nearest == i))
                changes[line] = columns(trial=trial[own], y=y[own])
        return changes

    def legend(self, scene: Scene) -> Markup:
        count = len(self._lines)
        lines = [("line", _colour(i, count), f"x = {markup.number(x)}") for i, x in enumerate(self._lines)]
        return markup.legend(*RESPONSES, *[REVERSAL] * bool(scene.tracked), *lines * (count > 1))


def _colour(i: int, count: int) -> str:
    return theme.SERIES[i % len(theme.SERIES)] if count > 1 else theme.PRIOR
