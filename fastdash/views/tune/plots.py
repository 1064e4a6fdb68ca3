"""Plots of what a design expects before any trial."""

import math
import warnings
from functools import cached_property

import numpy as np

from fastdash.design import Design
from fastdash.diagnostics.checks.lattice import roving
from fastdash.diagnostics.expectation import Expectation
from fastdash.lattice import grid
from fastdash.lattice.nodes import resample
from fastdash.lattice.roving import ROVING
from fastdash.models.arrays import Array, quiet
from fastdash.views import theme
from fastdash.views.plots.base import DASHED, Changes, Plot, columns, picture, source, steady
from fastdash.views.plots.parameters import label
from fastdash.views.plots.scene import Axis, log_y, one_x

CONTOUR = theme.SERIES[6]
_POINTS, _HIGH = 64, 72  # along x, and up the surface
_CURVES, _BAND, _AVERAGED = 40, 600, 150  # draws
_MOST_TICKS, _MOST_BUILT = 150, 200_000  # lattice points drawn, and worth building to find them


class Outlook(Expectation):
    """With the axes and curves that several plots share."""

    @cached_property
    def x_axis(self) -> Axis:
        return Axis.over(self.design.x.span, np.empty(0), self.design.x.log, 0.02)

    @cached_property
    def along(self) -> Array:
        """The x of each point across a plot. With only one x, they are all that."""
        return self.design.x.at(np.linspace(0, 1, _POINTS))

    @cached_property
    def across(self) -> Array:
        return np.linspace(*self.x_axis.ends, _POINTS) if one_x(self.design) else self.along

    @cached_property
    def band(self) -> Array:
        """The 2.5%, 50% and 97.5% thresholds."""
        curves = np.clip(self.curves(self.along, self.observers(_BAND)), -1e30, 1e30)
        with warnings.catch_warnings(action="ignore"):  # a formula may have a gap between two levels
            return np.nanquantile(curves, [0.025, 0.5, 0.975], axis=1)

    @cached_property
    def y_axis(self) -> Axis:
        """It holds both the limits and the prior, so that a gulf between them is plain to see."""
        ends = self.band[np.abs(self.band) < 1e12]
        return Axis.over(self.design.y.span, ends, log_y(self.design), 0.06)

    @cached_property
    def lattice(self) -> dict[str, Array]:
        """Where the starting lattice has points along each parameter. Of a cloud, a fair sample."""
        model, counts = self.model, grid.points(self.model)
        spelt_out = any(prior.points for prior in model.free.values()) and math.prod(counts.values()) > _MOST_BUILT
        if roving(self.design) != "auto" or spelt_out:
            points = {name: np.linspace(*prior.start(), counts[name]) for name, prior in model.free.items()}
        else:
            nodes = ROVING["auto"](model, self.design.x.probes).start()
            points = {name: np.unique(nodes.scaled[name]) for name in model.free}
        return {name: at[resample(np.ones(len(at)), min(len(at), _MOST_TICKS))] for name, at in points.items()}


class _Plane(Plot):
    """The stimulus plane, hatched where y may not go."""

    def __init__(self, design: Design) -> None:
        x_label = "" if one_x(design) else design.x.label
        self.figure = plot = theme.figure(x_label, design.y.label, x_log=design.x.log, y_log=log_y(design))
        plot.xaxis.visible = plot.xgrid.visible = not one_x(design)
        self._limits = source("x", "bottom", "low", "high", "top", "level", "foot")
        for outer, limit in (("bottom", "low"), ("top", "high")):
            plot.varea("x", outer, limit, source=self._limits, color=theme.PRIOR, alpha=0.18)
            plot.line("x", limit, source=self._limits, color=theme.NEGATIVE, line_width=1.5)
        plot.scatter("level", "foot", source=self._limits, marker="square", size=7, color=theme.NEGATIVE)

    def _frame(self, outlook: Outlook) -> Changes:
        design, y_axis = outlook.design, outlook.y_axis
        low, high = y_axis.keep(np.array([design.y.bounds(x) for x in outlook.along]).T)
        x = np.concatenate([[outlook.x_axis.low], outlook.across[1:-1], [outlook.x_axis.high]])
        levels = outlook.xs if design.x.levels and not one_x(design) else np.empty(0)
        bottom, top, foot = (np.full(_POINTS, y_axis.at(share)) for share in (0, 1, 0.015))
        return {
            self.figure.x_range: outlook.x_axis.ends,
            self.figure.y_range: y_axis.ends,
            self._limits: columns(x=x, bottom=bottom, low=low, high=high, top=top, level=levels, foot=foot),
        }


class PriorCurves(_Plane):
    def __init__(self, design: Design) -> None:
        super().__init__(design)
        plot = self.figure
        self._draws, self._band = source("x", "y"), source("x", "low", "middle", "high")
        self._pinned = source("x", "low", "middle", "high")
        plot.varea("x", "low", "high", source=self._band, color=theme.ESTIMATE, alpha=0.14)
        plot.line("x", "y", source=self._draws, color=theme.ESTIMATE, alpha=0.4)
        plot.line("x", "middle", source=self._band, color=theme.ESTIMATE, line_width=3)
        for name in ("low", "middle", "high"):
            plot.line("x", name, source=self._pinned, **DASHED | {"line_width": 2 if name == "middle" else 1})

    def changes(self, outlook: Outlook, pinned: Outlook | None) -> Changes:
        keep = outlook.y_axis.keep
        curves = keep(outlook.curves(outlook.along, outlook.observers(_CURVES))).T
        gap = np.full((len(curves), 1), np.nan)  # between one curve and the next
        x, y = np.hstack([np.broadcast_to(outlook.across, curves.shape), gap]), np.hstack([curves, gap])

        def band(of: Outlook) -> dict[str, Array]:
            low, middle, high = keep(of.band)
            return columns(x=outlook.across if one_x(of.design) else of.across, low=low, middle=middle, high=high)

        drawn = {self._draws: columns(x=x, y=y), self._band: band(outlook)}
        return self._frame(outlook) | drawn | {self._pinned: band(pinned) if pinned else {}}


class PriorSurface(_Plane):
    """The probability of a positive response, averaged over the prior."""

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self._shade, self._contours = self._image(theme.POSITIVE, 0.6), source("x", "0", "1", "2")
        for name in "012":
            self.figure.line("x", name, source=self._contours, color=CONTOUR, line_width=2, line_dash=[2, 3])

    @quiet
    def changes(self, outlook: Outlook, pinned: Outlook | None) -> Changes:
        ys, (floor, ceiling) = outlook.y_axis.cells(_HIGH), outlook.model.reach
        p = outlook.model.probability(outlook.along[:, None], ys[:, None, None], outlook.observers(_AVERAGED))
        p = np.broadcast_to(p.mean(axis=2), (_HIGH, _POINTS))
        rising = np.nan_to_num(p, nan=floor).T
        contours = [[np.interp(at, column, ys, np.nan, np.nan) for column in rising] for at in self.levels(outlook)]
        box = (float(outlook.across[0]), float(outlook.across[-1])), outlook.y_axis.ends
        return self._frame(outlook) | {
            self._shade: picture((p - floor) / (ceiling - floor), *box),
            self._contours: columns(x=outlook.across, **dict(zip("012", contours, strict=True))),
        }

    @staticmethod
    def levels(outlook: Outlook) -> Array:
        floor, ceiling = outlook.model.reach
        return np.round(floor + (ceiling - floor) * np.array([0.1, 0.5, 0.9]), 2)


class PriorDensity(Plot):
    def __init__(self, design: Design, name: str) -> None:
        self.name, self.figure = (
            name,
            (plot := theme.figure(label(design, name))),
        )
        self._data, self._ticks = source("x", "density", "pinned"), source("x")
        plot.varea("x", 0, "density", source=self._data, color=theme.ESTIMATE, alpha=0.2)
        plot.line("x", "density", source=self._data, color=theme.ESTIMATE, line_width=2)
        plot.line("x", "pinned", source=self._data, **DASHED)
        plot.segment("x", -0.2, "x", -0.03, source=self._ticks, color=theme.ACCENT, line_width=1.2)
        plot.y_range.update(start=-0.22, end=1.06)
        plot.yaxis.visible = plot.ygrid.visible = False
        plot.xaxis.ticker.desired_num_ticks, plot.xaxis.axis_label_standoff = 5, 0

    def changes(self, outlook: Outlook, pinned: Outlook | None) -> Changes:
        prior, old = outlook.model.free[self.name], pinned and pinned.model.free.get(self.name)
        priors = [prior, *([old] if old and old != prior and old.log == prior.log else [])]
        spans = [[*p.start(), *p.from_score(np.array([-3, 3]))] for p in priors]
        ends = steady(self.figure.x_range, *spans, margin=0.2)
        x = np.linspace(*ends, 160)
        heights = [np.exp(p.log_density(x)) * ((x >= p.support[0]) & (x <= p.support[1])) for p in priors]
        own, *before = np.array(heights) / (np.max(heights) or 1)
        return {
            self.figure.x_range: ends,
            self._data: columns(x=x, density=own, pinned=before),
            self._ticks: columns(x=outlook.lattice[self.name]),
        }
