"""The one plot that lessons add to Live's: a few curves and marks on axes that stay still."""

from typing import Any

from fastdash.views import theme
from fastdash.views.plots import Plot
from fastdash.views.plots.base import DASHED, Changes, columns, source

Ends = tuple[float, float]


class Curves(Plot):
    def __init__(self, x_label: str, across: Ends, y_label: str, up: Ends, /, **parts: tuple[str, str]) -> None:
        """Each part is a shape, named as in a legend or an outline to fill, and a colour."""
        self.figure = plot = theme.figure(x_label, y_label)
        plot.x_range.update(start=across[0], end=across[1])
        plot.y_range.update(start=up[0], end=up[1])
        self.parts = {name: source("x", "y") for name in parts}
        for name, (shape, colour) in parts.items():
            data = self.parts[name]
            if shape == "area":
                plot.varea("x", 0, "y", source=data, color=colour, alpha=0.3)
            elif shape == "outline":
                plot.patch("x", "y", source=data, color=colour, alpha=0.25, line_color=None)
            elif shape == "dot":
                plot.scatter("x", "y", source=data, color=colour, size=10)
            elif shape == "ring":
                plot.scatter("x", "y", source=data, color=colour, size=16, fill_color=None, line_width=3)
            else:
                dash = {"line": [], "dashed": DASHED["line_dash"], "dotted": [2, 3]}[shape]
                plot.line("x", "y", source=data, color=colour, line_width=2.5, line_dash=dash)

    def through(self, **points: tuple[Any, Any]) -> Changes:
        """Each named part, through these x and y."""
        return {self.parts[name]: columns(x=x, y=y) for name, (x, y) in points.items()}
