"""Rehearse: simulate a population, and watch the answer fill in."""

from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui

from fastdash.design import Design
from fastdash.diagnostics.expectation import planned_trials
from fastdash.errors import InputError
from fastdash.simulation import measuring
from fastdash.simulation.rehearsal import CURRENT, OBSERVERS, Rehearsal, sd_quantiles
from fastdash.views import markup, shell, theme
from fastdash.views.markup import tag
from fastdash.views.plots.base import draw
from fastdash.views.tune import outcomes
from fastdash.views.tune.state import Tuning
from fastdash.views.upload import SHOWN_PLACEHOLDER

MAX_OBSERVERS, MAX_TRIALS = 2_000, 10_000
_PERIOD = 400  # milliseconds between looks
_CURVE = "Threshold curve"
_HELP = {
    "Observers": "Drawn from the prior. Each wrong case gets a quarter as many.",
    "Trials": "For each observer.",
    "Wrong prior": "Where the truth lies when the prior is wrong by 1, 2 and 3 SD.",
    "Lapses (%)": "The trials that a lapsing observer answers at random.",
    "Precision of": "The threshold curve, averaged over x, or one parameter.",
    "SD wanted": "On that scale. A 95% interval is about 4 SDs wide.",
}


class Rehearse(pn.viewable.Viewer):
    def __init__(self, tuning: Tuning) -> None:
        super().__init__()
        self._tuning, self._shown, self._planned = tuning, -1, 0
        self._rehearsal: Rehearsal | None = None
        self._pinned: Design | None = None  # as it was when the rehearsal began
        self._ticker: Any = None
        self._observers = _field(pmui.IntInput, "Observers", value=OBSERVERS, start=2, end=MAX_OBSERVERS, step=50)
        self._trials = _field(pmui.IntInput, "Trials", value=1, start=1, end=MAX_TRIALS, step=50)
        self._wrong = _field(pmui.Select, "Wrong prior", width=220)
        self._lapse = _field(pmui.FloatInput, "Lapses (%)", value=10, start=0, end=90, step=5)
        self._quantity, self._goal = _field(pmui.Select, "Precision of", width=190), _field(pmui.TextInput, "SD wanted")
        self._goal.theme_config = SHOWN_PLACEHOLDER
        self._button = pmui.Button(label="Rehearse", on_click=self._press, width=110, margin=(8, 5))
        self._progress = pmui.LinearProgress(
            value=0, variant="determinate", visible=False, sizing_mode="stretch_width", margin=(4, 5)
        )
        self._notice, self._answer, self._stress = shell.html(margin=(0, 5)), shell.html(align="center"), shell.html()
        self._plots: list[Any] = [outcomes.Precision(), outcomes.Recovery(), outcomes.Coverage()]
        self._legends = [shell.html() for _ in self._plots]
        self._results = shell.column()
        self._quantity.param.watch(self._choose, "value")
        self._goal.param.watch(lambda _: self._show(), "value")
        tuning.param.watch(lambda *_: self._follow(), ["design", "pinned", "track"])
        pn.state.on_session_destroyed(lambda _: self._rehearsal and self._rehearsal.cancel())
        self._follow()

    def __panel__(self) -> pn.Column:
        settings = (self._button, self._observers, self._trials, self._wrong, self._lapse)
        top = shell.card(pn.FlexBox(*settings, sizing_mode="stretch_width"), self._progress, self._notice)
        return shell.column(top, self._results)

    def begin(self) -> None:
        """Start the first rehearsal unasked, so that there is something to see."""
        if self._rehearsal is None:
            self._press(None)

    def _follow(self) -> None:
        design = self._tuning.part(self._tuning.design)
        if (planned := min(planned_trials(design), MAX_TRIALS)) != self._planned:
            self._trials.value = self._planned = planned
        groups = {name: [name] for name in design.model.free}
        groups |= {"All": list(groups)} if len(groups) > 1 else {}
        ways = {"higher": 1.0, "lower": -1.0}
        self._ways = {
            f"{title} {way}": dict.fromkeys(names, sign)
            for title, names in groups.items()
            for way, sign in ways.items()
        }
        _offer(self._wrong, list(self._ways))
        self._say()

    def _choose(self, _: Any) -> None:
        self._goal.value = ""  # it was in the units of something else
        self._show()

    def _say(self) -> None:
        rehearsal, tuning = self._rehearsal, self._tuning
        if rehearsal is None:
            self._notice.object = ""
        elif rehearsal.error:
            self._notice.object = markup.notice(f"The rehearsal stopped: {rehearsal.error}", "error")
        elif not (rehearsal.done or rehearsal.finished):
            self._notice.object = tag("small", "Testing observers drawn from the prior…")
        elif (rehearsal.design, self._pinned) != (tuning.part(tuning.design), tuning.other):
            self._notice.object = markup.notice("These results are from before your last change. Rehearse again.")
        else:
            self._notice.object = ""

    def _press(self, _: Any) -> None:
        if self._ticker and self._rehearsal:
            self._rehearsal.cancel()
            return
        design, pinned = self._tuning.part(self._tuning.design), self._tuning.other
        size = self._observers.value, self._trials.value
        wrong, lapse = self._ways.get(self._wrong.value, {}), (self._lapse.value or 0) / 100
        try:
            rehearsal = Rehearsal(design, *size, pinned=pinned, wrong=wrong, lapse=lapse)
        except InputError as error:
            self._notice.object = markup.notice(f"Cannot rehearse: {error}", "error")
            return
        self._rehearsal, self._pinned, self._shown = rehearsal.start(), pinned, -1
        self._ticker = pn.state.add_periodic_callback(self._tick, _PERIOD)
        self._results.styles = {"opacity": "0.4"}
        self._tick()

    def _tick(self) -> None:
        rehearsal = self._rehearsal
        assert rehearsal
        finished, done = rehearsal.finished, rehearsal.done
        if finished and self._ticker:
            self._ticker.stop()
            self._ticker = None
        with pn.io.hold():
            self._button.param.update(
                label="Rehearse" if finished else "Stop", variant="contained" if finished else "outlined"
            )
            self._progress.param.update(visible=not finished, value=100 * done // rehearsal.planned)
            self._say()
            if done != self._shown:
                self._shown = done
                self._show()

    def _show(self) -> None:
        rehearsal = self._rehearsal
        if rehearsal is None or not (results := rehearsal.results()).observers:
            return
        _offer(self._quantity, [_CURVE if q == measuring.CURVE else q for q in results.quantities(CURRENT)])
        quantity = measuring.CURVE if self._quantity.value == _CURVE else self._quantity.value
        goal = self._read_goal(rehearsal, quantity)
        with pn.io.hold():
            for plot, legend in zip(self._plots, self._legends, strict=True):
                draw(plot.changes(results, quantity, goal))
                pinned = outcomes.compared(results, quantity) and not isinstance(plot, outcomes.Recovery)
                legend.object = markup.legend(*plot.keys(), *[("dashed", theme.TRUTH, "Pinned")] * pinned)
            self._answer.object = outcomes.answer(rehearsal, quantity, goal)
            self._stress.object = outcomes.stress(rehearsal, quantity)
            self._results.param.update(objects=self._results.objects or self._cards(), styles={"opacity": "1"})

    def _read_goal(self, rehearsal: Rehearsal, quantity: str) -> float:
        """What was typed. Failing that, the stopping rule's, or a round number that the rehearsal reaches."""
        design, text = rehearsal.design, self._goal.value.strip().replace(",", ".")
        name = next((n for n, p in design.model.free.items() if measuring.quantity(n, p.log) == quantity), "")
        try:
            typed = float(text or "nan")
        except ValueError:
            typed = np.nan
        valid = 1e-12 < typed < 1e12
        self._goal.param.update(
            error_state=bool(text) and not valid, helper_text="Type a number above 0." * (bool(text) and not valid)
        )
        self._tuning.wanted = {name: typed} if name and valid else {}
        if valid:
            return typed
        results = rehearsal.results()
        ends = [sd_quantiles(results, CURRENT, quantity, (0.5,))[0, -1], results.series(CURRENT, quantity).value[-1], 1]
        reached = next(end for end in ends if end > 0)
        unit = 10 ** np.floor(np.log10(reached))
        goal = (design.stop.sd or {}).get(name) or float(
            unit * next(n for n in (2, 3, 5, 7, 10, 15) if n * unit > 1.15 * reached)
        )
        self._goal.placeholder = f"{goal:g}"
        return goal

    def _cards(self) -> list[Any]:
        plots = (
            shell.card(
                pn.pane.Bokeh(plot.figure, margin=0, sizing_mode="stretch_both"),
                legend,
                title=plot.title,
                sizing_mode="stretch_both",
            )
            for plot, legend in zip(self._plots, self._legends, strict=True)
        )
        return [
            shell.card(shell.row(self._answer, self._quantity, self._goal)),
            shell.row(*plots, height=255, styles={"min-height": "min(100vh - 510px, 30vw)"}),
            shell.card(self._stress, title="When the design is wrong", help="After the last trial"),
        ]


def _field(kind: type, label: str, width: int = 125, **options: Any) -> Any:
    return kind(label=label, description=_HELP[label], size="small", width=width, margin=(7, 5), **options)


def _offer(select: pmui.Select, options: list[str]) -> None:
    select.param.update(options=options, value=select.value if select.value in options else next(iter(options), None))
