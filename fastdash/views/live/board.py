"""Live's plots, laid out to fit a laptop's screen. Only those in sight are measured."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import panel as pn
import panel_material_ui as pmui
from bokeh.events import Tap

from fastdash.design import Design
from fastdash.procedures import PROCEDURES
from fastdash.views import markup, plots, shell, summary
from fastdash.views.markup import tag
from fastdash.views.plots import Plot, Scene
from fastdash.views.plots.base import Changes
from fastdash.views.plots.scene import log_y, one_x

_FILL = {"sizing_mode": "stretch_both"}
_SCROLL = {"overflow": "hidden auto", "contain": "size"}
_HINTS = {
    "Roving": "Each parameter over trials. The lattice moves to stay around the posterior.",
    "Candidates": "How probable each threshold function is, given the trials.",
    "Track": "Each stimulus in turn, joined to the others at its x.",
}


@dataclass(eq=False)
class Group:
    """Plots and captions that are brought up to date together."""

    every: float = 0  # the least seconds between updates while playing, for what is dear or hard to read in motion
    plots: list[Plot] = field(default_factory=list)
    captions: dict[shell.html, Callable[[Scene], Any]] = field(default_factory=dict)
    due: float = 0

    def plot(self, plot: Plot, **layout: Any) -> pn.pane.Bokeh:
        self.plots.append(plot)
        plot.figure.update(**_FILL | layout)
        plot.figure.styles = {**plot.figure.styles, "contain": "size"}  # or it would grow, but never shrink again
        return pn.pane.Bokeh(plot.figure, margin=0, **_FILL | layout)

    def caption(self, write: Callable[[Scene], Any], **layout: Any) -> shell.html:
        self.captions[pane := shell.html(**layout)] = write
        return pane


def measure(groups: Iterable[Group], scene: Scene, playing: bool) -> tuple[Changes, dict[shell.html, Any]]:
    changes: Changes = {}
    captions: dict[shell.html, Any] = {}
    now = time.monotonic()
    for group in groups:
        if not playing or now >= group.due:
            group.due = now + group.every
            for plot in group.plots:
                changes |= plot.measure(scene)
            captions |= {pane: write(scene) for pane, write in group.captions.items()}
    return changes, captions


def outline(design: Design) -> tuple[Any, ...]:
    """Designs with the same outline can share their figures, so that editing a prior does not make them blink."""
    x, scales = design.x, [(name, prior.log) for name, prior in design.model.free.items()]
    axes = x.label, x.log, x.levels, x.range, design.y.label, log_y(design), design.model.psychometric.log
    return *axes, scales, design.kind, design.model.threshold.uses_x, list(design.setup.rivals)


class Board(pn.viewable.Viewer):
    def __init__(self, design: Design, on_change: Callable[[], None], on_tap: Callable[[Any, float], None]) -> None:
        """`on_change` is told when other plots come into sight."""
        super().__init__()
        self._on_change, self._on_tap = on_change, on_tap
        about = "Shade each stimulus by how much its response is expected to teach, to see why the next was chosen."
        self._why = pmui.Switch(label="Information map", size="small", description=about, margin=0)
        self._why.param.watch(self._toggle, "value")
        self._views: dict[str, Callable[[], list[Any]]] = {
            "Estimates": self._estimates,
            "Roving": self._roving,
            "Joint": self._joint,
            "Track": self._track,
            "Model check": self._check,
            "Candidates": self._candidates,
        }
        small = {
            "minHeight": 32,
            "& .MuiTab-root": {"minHeight": 32, "minWidth": 0, "p": "4px 9px"},
        }
        self._menu = pmui.TabMenu(items=list(self._views), active=0, margin=(0, 0, 6, 0), sx=small)
        self._menu.param.watch(self._turn, "active")
        self._plane, self._side = shell.column(**_FILL), shell.column(styles=_SCROLL, **_FILL)
        self._strip, self._key = shell.column(**_FILL), shell.row()
        top = shell.row(shell.heading("Probability surface"), self._why)
        self._view = shell.column(
            shell.row(
                shell.card(top, self._plane, styles={"flex": "10 1 0"}, **_FILL),
                shell.card(self._menu, self._side, styles={"flex": "9 1 0", "padding-top": "4px"}, **_FILL),
                min_height=380,
                styles={"flex": "8 1 0"},
                **_FILL,
            ),
            shell.card(self._key, self._strip, styles={"flex": "3 1 0", "padding-bottom": "2px"}, **_FILL),
            **_FILL,
        )
        self.adopt(design)

    def __panel__(self) -> pn.Column:
        return self._view

    @property
    def groups(self) -> list[Group]:
        return [self._main, self._bars, self._keys, *self._beside]

    def adopt(self, design: Design) -> None:
        self._design, self.outline = design, outline(design)
        self._main, self._bars, self._keys = main, bars, keys = Group(), Group(every=0.15), Group(every=1)
        self._surface = surface = plots.Surface(design, self._why.value)
        surface.figure.on_event(Tap, lambda tap: self._on_tap(None if one_x(design) else tap.x, tap.y))
        self._plane.objects = [main.plot(surface), keys.caption(surface.legend, min_height=18)]
        stepping = PROCEDURES[design.kind].counts_reversals and not design.model.threshold.uses_x
        marginals = [plots.Marginal(design, name) for name in design.model.free if name == "threshold" or not stepping]
        title = keys.caption(_parameters_title)
        self._key.objects = [title, *(keys.caption(m.legend, sizing_mode=None) for m in marginals[:1])]
        self._strip.objects = _rows(bars, marginals, 8, 120)
        if design.kind != "fast" and not one_x(design) and self._menu.active == 0:
            self._menu.active = list(self._views).index("Track")
        self._fill_side()

    def _toggle(self, event: Any) -> None:
        self._surface.information, self._keys.due = event.new, 0
        self._on_change()

    def _turn(self, _: Any) -> None:
        self._fill_side()
        self._on_change()

    def _fill_side(self) -> None:
        self._beside: list[Group] = []
        title, make = list(self._views.items())[self._menu.active]
        hint = [shell.html(tag("small", _HINTS[title]))] if title in _HINTS else []
        self._side.objects = [*hint, *make()]

    def _group(self, every: float) -> Group:
        self._beside.append(group := Group(every))
        return group

    def _with_legend(self, plot: Plot, every: float, least: int = 150) -> list[Any]:
        group = self._group(every)
        return [group.plot(plot, min_height=least), group.caption(plot.legend, min_height=18)]

    def _estimates(self) -> list[Any]:
        table = self._group(1).caption(summary.estimates, styles={"overflow-x": "auto"}, margin=(0, 0, 6, 0))
        return [table, *self._with_legend(plots.Psychometric(self._design), 0.4)]

    def _roving(self) -> list[Any]:
        group, free = self._group(0.4), list(self._design.model.free)
        ribbons = [plots.Roving(self._design, name, labelled=False) for name in free]
        rows = _rows(group, ribbons, 1 + (len(free) > 2) + (len(free) > 6), 100)
        return [group.caption(_without_lattice), *rows, *(group.caption(r.legend, min_height=18) for r in ribbons[:1])]

    def _joint(self) -> list[Any]:
        if len(free := list(self._design.model.free)) < 2:
            return [shell.html(markup.notice("A joint view needs two free parameters.", "info"))]
        selects = [
            pmui.Select(label=label, options=free, value=name, description="A parameter.", **shell.FIELD)
            for label, name in zip(("Across", "Up"), free, strict=False)
        ]
        holder = shell.column(**_FILL)

        def pick(event: Any = None) -> None:
            self._beside = []
            joint = plots.Joint(self._design, *(select.value for select in selects))
            holder.objects = [self._group(1).caption(_without_lattice), *self._with_legend(joint, 0.4)]
            if event:
                self._on_change()

        for select in selects:
            select.param.watch(pick, "value")
        pick()
        return [shell.row(*selects), holder]

    def _track(self) -> list[Any]:
        return self._with_legend(plots.Sequence(self._design), 0.2)

    def _check(self) -> list[Any]:
        design, group = self._design, self._group(1)
        made = [group.caption(summary.verdict)]
        if not one_x(design):
            residuals, thresholds = plots.Residuals(design), plots.Thresholds(design)
            residuals.figure.xaxis.visible, residuals.figure.yaxis.axis_label = False, "Residual"
            residuals.figure.min_border_left = thresholds.figure.min_border_left = 70
            made.append(group.plot(residuals, sizing_mode="stretch_width", height=64))
            made += self._with_legend(thresholds, 1, 150)
        return made

    def _candidates(self) -> list[Any]:
        if not self._design.setup.rivals:
            how = "This design has only one. Add others under “Candidate functions” when you edit it."
            return [shell.html(markup.notice(how, "info"))]
        return self._with_legend(plots.Candidates(self._design), 0.4)


def _rows(group: Group, some: Sequence[Plot], across: int, least_height: int) -> list[pn.Row]:
    rows = (some[i : i + across] for i in range(0, len(some), across))
    return [shell.row(*map(group.plot, row), min_height=least_height, **_FILL) for row in rows]


def _parameters_title(scene: Scene) -> str:
    about = "what the trials so far say of each"
    if scene.levels and scene.posterior is None:
        about = "of the least certain track" if len(scene.levels) > 1 else "the tracked point, by a fit to the trials"
    elif len(scene.levels) > 1:
        about = "of the function fitted afterwards to all the tracks"
    return tag("h2", "Parameters ", tag("small", about))


def _without_lattice(scene: Scene) -> str:
    if scene.posterior is not None:
        return ""
    why = "This procedure has no lattice" if scene.design.runnable else "A Python function's lattice is not in the file"
    return markup.notice(f"{why}.", "info")
