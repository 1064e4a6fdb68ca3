"""Draws a study's charts. Their lines change as results arrive, so only the data are sent again."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from bokeh.models import FixedTicker, HoverTool
from markupsafe import Markup

from fastdash.models.arrays import Array, quiet
from fastdash.simulation.charts import Chart, Line
from fastdash.views import markup, theme
from fastdash.views.plots.base import DASHED, source

_MARKS = {"positive": ("dot", theme.POSITIVE), "negative": ("cross", theme.NEGATIVE), "truth": ("dashed", theme.TRUTH)}
_MOST_DOTS = 16  # on a line; more points than this make a curve, not measurements


class ChartPlot:
    """For charts with the axes of the first."""

    def __init__(self, chart: Chart) -> None:
        self.axes = axes(chart)
        self.figure = figure = theme.figure(chart.x_label, chart.y_label, x_log=chart.x_log, y_log=chart.y_log)
        for axis, grid, log in ((figure.xaxis, figure.xgrid, chart.x_log), (figure.yaxis, figure.ygrid, chart.y_log)):
            if log:
                axis.ticker = grid.ticker = FixedTicker()
        self._bands, self._lines = source("x", "y", "colour"), source("x", "y", "colour")
        self._dots, self._guides = source("x", "y", "colour", "label"), source("y")
        self._marks = {style: source("x", "y") for style in _MARKS}
        figure.hspan("y", source=self._guides, line_color=theme.PRIOR, line_width=1.5, line_dash=[4, 4])
        figure.patches("x", "y", source=self._bands, fill_color="colour", fill_alpha=0.16, line_color=None)
        figure.line("x", "y", source=self._marks["truth"], **DASHED)
        figure.multi_line("x", "y", source=self._lines, line_color="colour", line_width=2)
        figure.scatter("x", "y", source=self._marks["positive"], color=theme.POSITIVE, size=5, alpha=0.75)
        figure.scatter(
            "x", "y", source=self._marks["negative"], color=theme.NEGATIVE, size=7, marker="x", line_width=1.6
        )
        dots = figure.scatter("x", "y", source=self._dots, color="colour", size=5)
        figure.add_tools(HoverTool(renderers=[dots], tooltips="@label: @y at @x", visible=False))
        self.show(chart)

    @quiet
    def show(self, chart: Chart) -> None:
        drawable = [_drawable(line, chart.y_log) for line in chart.lines]
        lines = [line for line in drawable if line.style == "line" and len(line.x)]
        bands = [_band(line, chart.y_log) for line in lines]
        colours = [colour(line) for line in lines]
        self._lines.data = {"x": [line.x for line in lines], "y": [line.y for line in lines], "colour": colours}
        self._bands.data = {"x": [np.r_[line.x, line.x[::-1]] for line in lines], "y": bands, "colour": colours}
        dots = [
            (x, y, colour(line), line.label)
            for line in lines
            if len(line.x) <= _MOST_DOTS
            for x, y in zip(line.x.tolist(), line.y.tolist(), strict=True)
        ]
        self._dots.data = {name: [dot[i] for dot in dots] for i, name in enumerate(("x", "y", "colour", "label"))}
        self._guides.data = {"y": list(chart.guides)}
        for style, marks in self._marks.items():
            chosen = [line for line in drawable if line.style == style]
            marks.data = {"x": _joined(line.x for line in chosen), "y": _joined(line.y for line in chosen)}
        xs, ys = (
            (line.x for line in chart.lines),
            [*(line.y for line in drawable), *bands, np.r_[chart.guides, chart.reach]],
        )
        _fit(self.figure.x_range, self.figure.xaxis, _joined(xs), chart.x_log)
        _fit(self.figure.y_range, self.figure.yaxis, _joined(ys), chart.y_log)


def axes(chart: Chart) -> tuple[object, ...]:
    return chart.x_label, chart.y_label, chart.x_log, chart.y_log


def colour(line: Line) -> str:
    return _MARKS[line.style][1] if line.style in _MARKS else theme.SERIES[line.colour % len(theme.SERIES)]


def legend(*charts: Chart) -> Markup:
    lines = (line for chart in charts for line in chart.lines)
    keys = ((_MARKS[line.style][0] if line.style in _MARKS else "line", colour(line), line.label) for line in lines)
    return markup.legend(*dict.fromkeys(keys))


def _drawable(line: Line, log: bool) -> Line:
    kept = np.isfinite(line.y) & (line.y > (0 if log else -np.inf))
    se = np.zeros(len(kept)) if line.se is None else np.nan_to_num(line.se, posinf=0)
    return line._replace(x=line.x[kept], y=line.y[kept], se=se[kept])


def _band(line: Line, log: bool) -> Array:
    """One standard error to either side, there and back. On a log axis it is taken as a ratio."""
    assert line.se is not None
    y, se = np.r_[line.y, line.y[::-1]], np.r_[line.se, -line.se[::-1]]
    return y * np.exp(se / y) if log else y + se


def _joined(arrays: Iterable[Array]) -> Array:
    return np.concatenate([np.empty(0), *arrays])


def _fit(extent: Any, axis: Any, values: Array, log: bool) -> None:
    """Ends that hold the values, and on a log axis round ticks however short it is."""
    if not values.size:
        return
    low, high = (math.log10(end) if log else float(end) for end in (values.min(), values.max()))
    margin = 0.05 * (high - low) or 0.5
    start, end = low - margin, high + margin
    extent.update(start=10**start if log else start, end=10**end if log else end)
    if log:
        steps = (1, 1.5, 2, 3, 5, 7) if end - start < 1 else (1, 2, 5) if end - start < 2.5 else (1,)
        decades = range(math.floor(start), math.ceil(end), int(end - start) // 7 + 1)
        axis.ticker.ticks = [step * 10.0**decade for decade in decades for step in steps]
