"""One tab of Live. It asks the runner for a frame only when the browser has drawn the last, so it never lags."""

import time
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import panel as pn
import param
from panel.custom import JSComponent

from fastdash.design import Design
from fastdash.design.tables import MAX_TRIALS
from fastdash.errors import InputError
from fastdash.storage.lab import Lab
from fastdash.views import links, markup, shell
from fastdash.views.live import address, board
from fastdash.views.live.feeds import Manual, Watched
from fastdash.views.live.runner import Moment, Runner, explain
from fastdash.views.live.sidebar import About, Controls
from fastdash.views.live.transport import Transport
from fastdash.views.plots.base import Changes, draw

FRAME_MS = 100
FIRST = 0.25  # seconds that opening waits, so that the page may arrive with its plots in place
POLL = 0.4  # seconds between looks at a watched file
SLOW = 0.6  # seconds, after which the page says that it is fitting
LOST = 5  # seconds, after which an acknowledgement is taken to have been lost in a reconnection
ALERTS_EVERY, SETTLE_EVERY = 1, 0.35  # seconds, while playing


class Receipt(JSComponent):
    """Says when the browser has painted a frame, and keeps the address bar on what it shows."""

    sent = param.Integer(0)
    seen = param.Integer(-1)
    address = param.String()

    _esm = """
    export function render({model}) {
      const acknowledge = () => requestAnimationFrame(() => setTimeout(() => { model.seen = model.sent }))
      let resting = false
      function locate() {  // browsers limit how often the address may change
        if (resting || !model.address || location.pathname + location.search === model.address) return
        history.replaceState(null, "", model.address)
        resting = true
        setTimeout(() => { resting = false; locate() }, model.address.endsWith("play=1") ? 350 : 0)
      }
      model.on("sent", acknowledge)
      model.on("address", locate)
      acknowledge()
    }
    """


class Frame(NamedTuple):
    version: int  # of the runner
    moment: Moment
    design: Design  # of the track that is shown
    changes: Changes
    captions: dict[shell.html, Any]


class LivePage:
    def __init__(self, lab: Lab) -> None:
        self._runner = runner = _start(lab)
        self._document, self._loaded = pn.state.curdoc, False
        self._pending: Future[Frame] | None = None
        self._version, self._stale, self._told = 0, True, ""
        self._asked = self._sent = self._polled = self._alerted = self._settled = 0.0
        feed = runner.feed
        side = About(feed, runner, self._act) if isinstance(feed, Watched) else Controls(lab, runner, self._act)
        self._side, self._transport = side, Transport(runner, self._act, side.reset)
        self._board = board.Board(next(iter(feed.design.tracks.values()), feed.design), self._redraw, self._place)
        self._problem = shell.html(margin=(0, 5))
        self._alerts = shell.html(margin=(0, 5), styles={"max-height": "96px", "overflow-y": "auto"})
        self._receipt = Receipt(margin=0)
        if wait([first := self._ask()], timeout=FIRST).done:
            self._draw(first)
        else:
            self._pending, self._stale = None, True
        pn.state.onload(self._begin)

    def view(self) -> Any:
        main = [self._transport, self._problem, self._alerts, self._board, self._receipt]
        return shell.frame("Live", [shell.column(*main, sizing_mode="stretch_both", scroll="y-auto")], [self._side])

    def _begin(self) -> None:
        """Not before the page has loaded: Panel drops the changes that are made while it does."""
        self._loaded = True
        self._document.add_periodic_callback(self._tick, FRAME_MS)  # Bokeh's own: Panel's costs more when idle

    def _act(self, change: Any) -> None:
        self._runner.do(change)
        self._redraw()

    def _redraw(self) -> None:
        self._stale = True
        if self._loaded:
            self._tick()

    def _place(self, x: float | None, y: float | None) -> None:
        if isinstance(feed := self._runner.feed, Manual) and y is not None:
            self._act(partial(feed.place, x, y))

    def _tick(self) -> None:
        now, runner = time.monotonic(), self._runner
        if self._pending:
            if now > self._asked + SLOW:
                self._transport.wait()
        elif self._stale or self._version != runner.version:
            if self._receipt.seen == self._receipt.sent or now > self._sent + LOST:
                self._ask().add_done_callback(self._deliver)
        elif isinstance(runner.feed, Watched) and now > self._polled + POLL:
            self._polled = now
            runner.look(runner.poll)

    def _ask(self) -> Future[Frame]:
        self._asked, self._version, self._stale = time.monotonic(), self._runner.version, False
        self._pending = self._runner.look(partial(self._measure, self._board.groups, self._board.outline))
        return self._pending

    def _measure(self, groups: list[board.Group], outline: Any) -> Frame:
        """On the runner's thread."""
        runner = self._runner
        moment, scene = runner.see()
        if board.outline(scene.design) != outline:
            return Frame(runner.version, moment, scene.design, {}, {})
        changes, captions = board.measure(groups, scene, moment.playing)
        if not moment.playing or time.monotonic() > self._alerted + ALERTS_EVERY:
            self._alerted, captions[self._alerts] = time.monotonic(), markup.alerts(runner.alerts(scene))
        return Frame(runner.version, moment, scene.design, changes, captions)

    def _deliver(self, future: Future[Frame]) -> None:
        with suppress(AttributeError, RuntimeError):  # the tab has gone
            self._document.add_next_tick_callback(partial(self._draw, future))

    def _draw(self, future: Future[Frame]) -> None:
        self._pending, self._sent, problem = None, time.monotonic(), self._runner.problem
        with pn.io.hold():
            if error := future.exception():
                problem, self._runner.playing = explain(error), False
            else:
                self._show(future.result(), refused=bool(problem) and problem != self._told)
            self._told = problem
            self._problem.object = problem and markup.notice(problem, "error")
            self._receipt.sent += 1

    def _show(self, frame: Frame, refused: bool) -> None:
        self._version = frame.version
        if settled := not frame.moment.playing or self._sent > self._settled + SETTLE_EVERY:
            self._settled, self._receipt.address = self._sent, frame.moment.address
        self._transport.show(frame.moment, settled)
        self._side.show(frame.moment, refused)
        if board.outline(frame.design) != self._board.outline:
            self._board.adopt(frame.design)
            self._stale = True
        draw(frame.changes)
        for pane, caption in frame.captions.items():
            pane.object = caption


def _start(lab: Lab) -> Runner:
    try:
        runner = Runner(address.open_feed(lab, links.argument), address.whole(links.argument, "at", MAX_TRIALS))
        runner.playing = bool(links.argument("play"))
    except InputError as error:
        runner = Runner(address.open_feed(lab, lambda _: None))
        runner.problem = f"{explain(error)} Here is a simulation instead."
    return runner
