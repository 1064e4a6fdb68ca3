"""A session as HoloViews elements, to restyle, overlay and save for a paper. Call `hv.extension` first."""

import holoviews as hv
import numpy as np

from fastdash.session.results import Results
from fastdash.views import theme
from fastdash.views.plots.scene import log_y


def curve(results: Results, p: float | None = None, track: str | None = None) -> hv.Overlay:
    """The threshold over x with its 95% band, and every trial."""
    chosen = results.track(track)
    design, (xs, ys, responses) = chosen.design, chosen.data
    x, y = hv.Dimension("x", label=design.x.label), hv.Dimension("y", label=design.y.label)
    along = np.unique(design.x.at(np.linspace(0, 1, 80)))
    value, low, high = chosen.threshold(along, p)
    parts = [
        hv.Area((along, low, high), x, [y, "high"], label="95% band").opts(alpha=0.2, show_legend=True),
        hv.Curve((along, value), x, y, label="Threshold").opts(color=theme.ESTIMATE),
    ]
    for label, shown, colour, marker in (
        ("Positive", responses >= 0.5, theme.POSITIVE, "o"),
        ("Negative", responses < 0.5, theme.NEGATIVE, "^"),
    ):
        parts.append(hv.Scatter((xs[shown], ys[shown]), x, y, label=label).opts(color=colour, marker=marker))
    return hv.Overlay(parts).opts(logx=design.x.log, logy=log_y(design), padding=0.05)


def marginals(results: Results, track: str | None = None) -> hv.Layout:
    """Each parameter's posterior density, with its Gaussian fit."""
    chosen, panels = results.track(track), []
    for name, prior in chosen.design.model.free.items():
        if marginal := chosen.procedure.marginal(name):
            (values, mass), (mean, sd) = marginal.bars, marginal.gaussian
            axis, density = f"log10 {name}" if prior.log else name, f"Density of {name}"
            fit = np.exp(-0.5 * ((values - mean) / sd) ** 2) / (sd * np.sqrt(2 * np.pi))
            bars = hv.Histogram((values, mass / (values[1] - values[0])), kdims=axis, vdims=density)
            line = hv.Curve((values, fit), axis, density)
            panels.append((bars.opts(alpha=0.3) * line.opts(color=theme.ESTIMATE)).opts(xticks=4))
    return hv.Layout(panels)
