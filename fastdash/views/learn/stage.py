"""A lesson on the page: its controls, its plots and what they say."""

import asyncio
from typing import Any
from urllib.parse import urlencode

import panel as pn
import panel_material_ui as pmui
import param
from bokeh.models import CustomJS

from fastdash.errors import InputError
from fastdash.paths import ASSETS
from fastdash.storage.lab import Lab
from fastdash.views import links, markup, shell
from fastdash.views.learn.be_the_observer import TRIALS, BeTheObserver
from fastdash.views.learn.lesson import Lesson, Outcome
from fastdash.views.markup import tag
from fastdash.views.plots import Plot
from fastdash.views.plots.base import draw

CSS = (ASSETS / "learn.css").read_text(encoding="utf-8")
POLL_MS = 500
_TEXT = "clamp(15px, 1.2vw, 24px)"
# The page's theme shrinks an axis's text in the browser, so it is put back there.
_AXIS_TEXT = "`${Math.round(Math.min(Math.max(innerWidth / 85, 13), 24))}px`"
_SLIDER = f"label.MuiFormLabel-root {{ color: inherit; font-size: {_TEXT}; line-height: 1.2; }}"
_FILL = {"sizing_mode": "stretch_both"}


def large(content: object = "", **options: Any) -> shell.html:
    """Text for the back of a lecture hall."""
    return shell.html(content, stylesheets=[markup.CSS, CSS], **options)


class Stage(pn.viewable.Viewer):
    def __init__(self, lesson: Lesson, number: str) -> None:
        super().__init__()
        self.lesson, self.number = lesson, number
        self._problem, self._legend, self._reading, self._links = large(), large(), large(), large()
        self._busy = self._stale = False
        for name in lesson.settings:
            if (text := links.argument(name)) is not None:
                self.attempt(lesson.set_from_text, name, text)
        self.controls = shell.row(*(_control(lesson.param[name]) for name in lesson.settings))
        rows = (shell.row(*(_titled(*item) for item in row.items()), **_FILL) for row in lesson.rows)
        self.plots = shell.column(*rows, self._legend, **_FILL)
        self.middle = shell.row(self.plots, **_FILL)
        lesson.param.watch(self.refresh, list(lesson.settings))

    def __panel__(self) -> pn.Column:
        self.show(*self._measure())
        return shell.card(
            self._problem, self.controls, self.middle, self._reading, self._links, min_height=560, **_FILL
        )

    def attempt(self, action: Any, *arguments: Any) -> None:
        try:
            action(*arguments)
        except InputError as error:
            self.complain(error)

    def complain(self, problem: object) -> None:
        self._problem.object = markup.notice(problem, "error")

    async def refresh(self, *_: Any) -> None:
        """The engine runs off the event loop. Of the settings that a dragged slider passes meanwhile, the last wins."""
        self._stale = True
        if self._busy:
            return
        self._busy = True
        try:
            while self._stale:
                self._stale = False
                self.show(*await asyncio.to_thread(self._measure))
        except InputError as error:  # such as a session's file that was deleted
            self.complain(error)
        finally:
            self._busy = False

    def _measure(self) -> tuple[Outcome, str]:
        settings = self.lesson.settings
        return self.lesson.measure(**settings), "/learn?" + urlencode({"lesson": self.number, **settings})

    def show(self, outcome: Outcome, here: str) -> None:
        anchors = [tag("a", label, href=url, target="_blank", class_="button") for label, url in outcome.links.items()]
        with pn.io.hold():
            draw(outcome.changes)
            self._legend.object = outcome.legend
            self._reading.object = tag("p", outcome.reading, role="status")
            self._links.object = tag("footer", *anchors, tag("a", "Link to these settings", href=here))


class Booth(Stage):
    """The stage of the lesson that the reader answers. It holds the participant's page in a frame."""

    lesson: BeTheObserver

    def __init__(self, lesson: BeTheObserver, number: str, lab: Lab) -> None:
        super().__init__(lesson, number)
        self._lab, self._task = lab, large(**_FILL)
        self._start = pmui.Button(height=40, width=190, margin=(4, 14), sx={"fontSize": 16}, on_click=self._begin)
        self._poll = pn.state.add_periodic_callback(self.refresh, POLL_MS, start=False)
        self.controls.insert(0, self._start)
        self.middle.insert(0, self._task)
        if id := links.argument("session"):
            self.attempt(lesson.resume, lab, id)

    def show(self, outcome: Outcome, here: str) -> None:
        lesson = self.lesson
        if lesson.answering:
            task = tag("iframe", src=self._lab.participant_link(lesson.id), title="The task")
        else:
            task = tag("div", f"{TRIALS} trials, with the ↑ and ↓ keys or by touch.", class_="vacant")
        self._task.param.update(object=task, visible=lesson.answering or not lesson.file)
        self._start.label = "Start again" if lesson.file else "Start my session"
        self.plots.visible = bool(outcome.changes)
        if self._poll.running != lesson.answering:
            self._poll.running = lesson.answering
        super().show(outcome, here)

    async def _begin(self, _: Any) -> None:
        self._problem.object = ""
        self.attempt(self.lesson.start, self._lab)
        pn.state.location.update_query(session=self.lesson.id)  # so that a reload carries on
        await self.refresh()


def _control(setting: param.Parameter) -> pn.Column:
    options = {"description": "", "margin": 0, "sizing_mode": "stretch_width", "height": 52}
    if isinstance(setting, param.Selector):
        text = {"& button": {"fontSize": _TEXT, "lineHeight": 1.1, "p": 1}}
        widget = pmui.RadioButtonGroup.from_param(
            setting, label="", sx=text, **options | {"height": 44, "margin": (4, 0)}
        )
    else:
        widget = pmui.IntSlider.from_param(setting, stylesheets=[_SLIDER], **options)
    return shell.column(widget, large(tag("small", setting.doc)), margin=(0, 14, 8, 14))


def _titled(title: str, plot: Plot) -> pn.Column:
    """With larger type and heavier lines than on a desk's screen."""
    for renderer in plot.figure.renderers:
        if hasattr(renderer.glyph, "line_width"):
            renderer.glyph.line_width *= 1.35
    for axis in plot.figure.axis:
        for size in ("axis_label_text_font_size", "major_label_text_font_size"):
            axis.js_on_change(size, CustomJS(code=f"cb_obj.{size} = {_AXIS_TEXT}"))
    pane = pn.pane.Bokeh(plot.figure, margin=0, **_FILL)
    return shell.column(large(tag("h3", title)), pane, margin=(3, 4), styles={"min-width": "0"}, **_FILL)
