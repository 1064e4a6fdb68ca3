"""The bar above the plots: run, step, go back; and in manual mode, the responses."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from fastdash import schema
from fastdash.views import shell
from fastdash.views.editor.fields import read_value
from fastdash.views.live.runner import Moment, Runner
from fastdash.views.markup import tag
from fastdash.views.plots.scene import one_x

SPEEDS = {"1 a second": 1.0, "3 a second": 3.0, "10 a second": 10.0, "30 a second": 30.0, "Top speed": math.inf}
_BUTTON = {"margin": (0, 3), "align": "center", "description_delay": 700, "icon_size": "18px"}
_FIELD = {"size": "small", "margin": (0, 4), "align": "center"}
Act = Callable[[Callable[[], Any]], None]  # runs a change on the runner's thread


class Transport(pn.viewable.Viewer):
    def __init__(self, runner: Runner, act: Act, reset: Callable[[], None]) -> None:
        super().__init__()
        self._runner, self._act, self._showing = runner, act, False
        self._moment: Moment | None = None
        self._run = pmui.Button(label="Run", icon="play_arrow", width=96, on_click=self._toggle, **_BUTTON)
        self._step = _button("Step", "skip_next", "Show one more trial.", lambda: act(self._one))
        self._reset = _button("Reset", "replay", "Start again from the first trial.", reset)
        self._status = shell.html(sizing_mode=None, width=160, margin=(0, 4, 0, 14), align="center")
        unlabelled = {"& .MuiFormLabel-root": {"display": "none"}}
        self._slider = pmui.IntSlider(label="Go back to a trial", start=0, end=1, show_value=False, sx=unlabelled)
        self._slider.param.update(**_FIELD, sizing_mode="stretch_width", tooltips="auto")
        self._slider.param.watch(self._seek, "value")
        self._speed = pmui.Select(label="Speed", options=SPEEDS, value=runner.speed, width=132, **_FIELD)
        self._speed.description = "How many trials are run or replayed."
        self._speed.param.watch(partial(self._set, "speed"), "value")
        self._track = pmui.Select(label="Track", description="The one to show.", visible=False, width=130, **_FIELD)
        self._track.param.watch(partial(self._set, "track"), "value")
        parts = self._run, self._step, self._reset, self._status, self._slider, self._track, self._speed
        self._answers: Answers | None = None
        self._view = shell.card(shell.row(*parts), styles={"padding": "9px 8px 7px"})

    def __panel__(self) -> pn.Column:
        return self._view

    def show(self, moment: Moment, settled: bool) -> None:
        """The slider is dear to move, so it waits for a `settled` frame."""
        before, self._moment, self._showing = self._moment, moment, True
        self._status.object = _status(moment)
        planned = min(moment.design.stop.trials or 0, 1_000) if moment.mode == "Simulated" else 0
        position = {} if moment.sought and moment.trial < moment.total else {"value": moment.trial}
        if settled:
            self._slider.param.update(end=max(moment.total, planned, 1), **position)
        tracks = list(moment.design.tracks)
        if tracks != self._track.options:
            self._track.param.update(options=tracks, value=moment.track, visible=bool(tracks))
        self._showing = False
        if moment.mode == "Manual":
            self._answers = self._answers or Answers(self._runner, self._act)
            self._answers.show(moment)
        if before and (before.mode, before.playing, before.design) == (moment.mode, moment.playing, moment.design):
            return
        start = "Replay" if moment.mode in ("Watching", "Manual") else "Run"
        label, icon = ("Pause", "pause") if moment.playing else (start, "play_arrow")
        self._run.param.update(label=label, icon=icon, variant="outlined" if start == "Replay" else "contained")
        for widget in (self._run, self._step, self._reset, self._slider, self._speed):
            widget.disabled = not moment.design.runnable  # its past cannot be refitted without its Python function
        if not before or before.mode != moment.mode:
            self._view[1:] = [self._answers] * (moment.mode == "Manual")

    def wait(self) -> None:
        share = self._runner.feed.fitted
        remark = "fitting…" if share is None else f"fitting {share:.0%}"
        self._status.object = _status(self._moment, remark) if self._moment else tag("small", remark.capitalize())

    def _toggle(self, _: Any) -> None:
        self._act(self._runner.pause if self._moment and self._moment.playing else self._runner.play)

    def _one(self) -> None:
        self._runner.pause()
        self._runner.step()

    def _set(self, name: str, event: Any) -> None:
        if not self._showing:
            self._act(lambda: setattr(self._runner, name, event.new))

    def _seek(self, event: Any) -> None:
        if not self._showing:
            self._act(lambda: self._runner.seek(event.new, by_slider=True))


class Answers(pn.viewable.Viewer):
    """The next stimulus, which may be typed over, and the buttons that answer it."""

    def __init__(self, runner: Runner, act: Act) -> None:
        super().__init__()
        self._runner, self._act, self._showing = runner, act, False
        self._x, self._y = (pmui.TextInput(label=f"Next {name}", width=100, **_FIELD) for name in "xy")
        for box in (self._x, self._y):
            box.param.watch(self._type, "value")
        self._yes = _button("Yes", "radio_button_unchecked", None, lambda: self._call("answer", 1))
        self._no = _button("No", "close", None, lambda: self._call("answer", 0))
        self._yes.param.update(variant="contained", color="success")
        self._no.param.update(variant="contained", color="warning")
        self._undo = _button("Undo", "undo", "Take back the last response.", lambda: self._call("undo"))
        hint = shell.html(
            tag("small", "Answer the ringed stimulus. Click the surface, or type, to move it."),
            align="center",
            margin=(0, 8),
        )
        self._view = shell.row(self._x, self._y, self._yes, self._no, self._undo, hint, margin=(12, 0, 0, 0))

    def __panel__(self) -> pn.Row:
        return self._view

    def show(self, moment: Moment) -> None:
        trial, design, self._showing = moment.upcoming, moment.design, True
        self._x.param.update(value=f"{trial.x:.5g}" if trial else "", visible=not one_x(design))
        self._y.value = f"{trial.y:.5g}" if trial else ""
        self._yes.label, self._no.label = ("Correct", "Wrong") if design.task.kind == "afc" else ("Yes", "No")
        for widget in (self._x, self._y, self._yes, self._no):
            widget.disabled = trial is None or moment.trial < moment.total
        self._undo.disabled, self._showing = not moment.total, False

    def _call(self, method: str, *arguments: Any) -> None:
        self._act(lambda: getattr(self._runner.feed, method)(*arguments))

    def _type(self, _: Any) -> None:
        typed = {"x": self._x.value, "y": self._y.value}

        def place() -> None:
            x, y = (schema.number(read_value(text, name), name) for name, text in typed.items())
            self._runner.feed.place(x, y)  # type: ignore[attr-defined]

        if not self._showing:
            self._act(place)


def _button(label: str, icon: str, about: str | None, press: Callable[[], None]) -> pmui.Button:
    return pmui.Button(
        label=label, icon=icon, description=about, variant="outlined", on_click=lambda _: press(), **_BUTTON
    )


def _status(moment: Moment, remark: str = "") -> str:
    planned, latest = moment.design.stop.trials or 0, moment.trial == moment.total
    if moment.mode == "Table":  # its length owes nothing to the design's stopping rules
        planned = moment.total
    elif latest and moment.stop_reason:
        remark = remark or "finished"
    remark = remark or f"of {max(planned, moment.total)}" * bool(planned or not latest)
    return tag("h1", tag("span", f"Trial {moment.trial}"), " ", tag("small", remark, title=moment.stop_reason))
