"""The prior at a glance. It follows a slider, so plots are only made anew when their axes change in kind."""

from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui
from markupsafe import Markup

from fastdash.design import Design
from fastdash.diagnostics.checks.lattice import roving
from fastdash.errors import InputError
from fastdash.models.arrays import quiet
from fastdash.models.thresholds import unexplained
from fastdash.views import markup, shell, theme
from fastdash.views.markup import number, tag
from fastdash.views.plots.base import draw
from fastdash.views.plots.scene import log_y, one_x
from fastdash.views.tune.plots import CONTOUR, Outlook, PriorCurves, PriorDensity, PriorSurface
from fastdash.views.tune.state import Tuning

_LIMITS, _PINNED = ("line", theme.NEGATIVE, "y limits"), ("dashed", theme.TRUTH, "Pinned")
_LEVELS = "square", theme.NEGATIVE, "x levels"
_LATTICES = {
    "auto": "Orange: a sample of the lattice, which covers the whole prior and follows the trials.",
    "paper": "Orange: the lattice's points, until it first roves.",
    "off": "Orange: the lattice's points, which never move.",
}


class Preview(pn.viewable.Viewer):
    def __init__(self, tuning: Tuning) -> None:
        super().__init__()
        self._tuning = tuning
        self._plane_kind: tuple[Any, ...] = ()
        self._plots: tuple[PriorCurves | PriorSurface, ...] = ()
        self._pinned: Outlook | None = None
        self._densities: dict[tuple[str, bool], tuple[PriorDensity, shell.html, Any]] = {}
        self._track = pmui.Select(label="Track", description="The track to preview and rehearse.", **shell.FIELD)
        self._track.param.watch(lambda event: tuning.param.update(track=event.new or ""), "value")
        self._legends = shell.html(), shell.html()
        self._problem, self._about = shell.html(margin=(0, 5)), shell.html()
        self._planes = shell.row(height=300, styles={"min-height": "calc(70vh - 235px)"})
        self._priors = shell.row(
            styles={"flex-wrap": "wrap", "gap": "4px 16px"}
        )  # a FlexBox's new plots miss the theme
        tuning.param.watch(lambda *_: self._show(), ["design", "pinned", "track"])
        self._show()

    def __panel__(self) -> pn.Column:
        priors = shell.card(self._about, self._priors)
        return shell.column(self._track, self._problem, self._planes, priors, min_width=0)

    def _show(self) -> None:
        tuning, tracks = self._tuning, list(self._tuning.design.tracks)
        design, other = tuning.part(tuning.design), tuning.other
        with pn.io.hold():
            self._track.param.update(options=tracks, visible=bool(tracks))
            try:
                if other is not (self._pinned and self._pinned.design):
                    self._pinned = Outlook(other) if other else None
                self._draw(Outlook(design))
                self._problem.object = ""
            except InputError as error:
                self._problem.object = markup.notice(error, "error")

    def _draw(self, outlook: Outlook) -> None:
        design = outlook.design
        self._make_planes(design)
        self._make_densities(design)
        for plot in self._plots:
            draw(plot.changes(outlook, self._pinned))
        for (name, _), (density, sentence, _) in self._densities.items():
            draw(density.changes(outlook, self._pinned))
            sentence.object = _sentence(outlook, name)
        curves = ("line", theme.ESTIMATE, "Median"), ("area", theme.ESTIMATE, "95%"), _LIMITS
        levels = ", ".join(f"{100 * p:.0f}" for p in PriorSurface.levels(outlook)) + "%"
        self._legends[0].object = markup.legend(*curves, *[_PINNED] * bool(self._pinned))
        self._legends[1].object = markup.legend(
            ("area", theme.POSITIVE, "P(positive)"),
            ("dotted", CONTOUR, levels),
            *[_LEVELS] * (bool(design.x.levels) and not one_x(design)),
        )
        fixed = [f"{name} is fixed at {number(p.a)}." for name, p in design.model.priors.items() if p.fixed]
        earlier = ["These are the priors before the design's earlier trials."] * (design.setup.earlier is not None)
        self._about.object = tag("h2", "Priors ", tag("small", " ".join([_LATTICES[roving(design)], *fixed, *earlier])))

    def _make_planes(self, design: Design) -> None:
        kind = design.x.label, design.y.label, design.x.log, log_y(design), one_x(design)
        if kind == self._plane_kind:
            return
        self._plane_kind, self._plots = kind, (PriorCurves(design), PriorSurface(design))
        titles = "Curves drawn from the prior", "Prior-predictive surface"
        self._planes.objects = [
            shell.card(_pane(plot), legend, title=title, sizing_mode="stretch_both")
            for plot, legend, title in zip(self._plots, self._legends, titles, strict=True)
        ]

    def _make_densities(self, design: Design) -> None:
        keys = [(name, prior.log) for name, prior in design.model.free.items()]
        if keys == list(self._densities):
            return

        def make(name: str) -> tuple[PriorDensity, shell.html, Any]:
            plot, sentence = PriorDensity(design, name), shell.html()
            view = pn.Column(
                _pane(plot, height=112, styles={"min-height": "14.5vh"}),
                sentence,
                styles={"flex": "1 1 280px", "min-width": "0"},
            )
            return plot, sentence, view

        self._densities = {key: self._densities.get(key) or make(key[0]) for key in keys}
        self._priors.objects = [view for *_, view in self._densities.values()]


def _pane(plot: Any, **size: Any) -> pn.Column:
    pane = pn.pane.Bokeh(plot.figure, margin=0, sizing_mode="stretch_both")
    return pn.Column(pane, sizing_mode="stretch_width" if size else "stretch_both", **size)


def _sentence(outlook: Outlook, name: str) -> Markup:
    """What the parameter means, in the design's own units, and the values that its prior expects."""
    design, prior = outlook.design, outlook.model.free[name]
    meaning = (
        _effect(outlook, name)
        if design.model.meaning(name) in unexplained([name]).values()
        else design.model.meaning(name)
    )
    for axis, label in (("x", design.x.label), ("y", design.y.label)):
        if label != axis:
            meaning = meaning.replace(f"units of {axis}", f"“{label}”").replace(f"unit of {axis}", f"unit of “{label}”")
            meaning = meaning.replace(f"the {axis} at which", f"the “{label}” at which")
    low, high = prior.to_natural(prior.from_score(np.array([-1.96, 1.96])))
    return tag("small", tag("b", name), f": {meaning} 95% between {number(low)} and {number(high)}.")


@quiet
def _effect(outlook: Outlook, name: str) -> str:
    """A typed formula's parameters come with no meaning, so say what each does."""
    shifts = np.nan_to_num((outlook.effect(name, outlook.typical, 1) - outlook.effect(name, outlook.typical, 0))[:, 0])
    at = int(np.abs(shifts).argmax())
    if not shifts[at]:
        return "It does not move the typical threshold at these x."
    where = "at every x" if np.allclose(shifts, shifts[at]) else f"most at x = {number(outlook.xs[at])}"
    verb = "raises" if shifts[at] > 0 else "lowers"
    return f"One SD more {verb} the threshold {where}, by {number(abs(shifts[at]), 2)} in units of y."
