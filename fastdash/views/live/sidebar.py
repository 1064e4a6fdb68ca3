"""The column beside the plots: what is being run, and by whom; or for a watched session, what it is."""

import time
from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui
from markupsafe import Markup

from fastdash.design import Design
from fastdash.storage.lab import Lab
from fastdash.views import markup, shell
from fastdash.views.editor import DesignEditor
from fastdash.views.live import sharing
from fastdash.views.live.address import DEFAULT_SEED, MAX_SEED
from fastdash.views.live.feeds import Manual, Replayed, Setting, Simulated, Watched
from fastdash.views.live.observer import ObserverForm
from fastdash.views.live.runner import Moment, Runner
from fastdash.views.live.transport import Act
from fastdash.views.markup import tag
from fastdash.views.upload import TableUpload

_OBSERVER = "Simulated observer"


class Controls(pn.viewable.Viewer):
    def __init__(self, lab: Lab, runner: Runner, act: Act) -> None:
        super().__init__()
        self._lab, self._runner, self._act, self._showing = lab, runner, act, False
        feed = runner.feed
        self._mode, self._begun = feed.mode, False
        setting, seed = Setting(feed.design, feed.design, {}), DEFAULT_SEED
        if isinstance(feed, Simulated):
            setting, seed = feed.setting, feed.seed
        self.editor = editor = DesignEditor(feed.design)
        editor.param.watch(self._redesign, "design")
        self._observer = ObserverForm(setting, seed, self._resettle, lambda: self._folds.remake(_OBSERVER))
        modes = [kind.mode for kind in (Simulated, Manual, Replayed)]
        self._modes = pmui.RadioButtonGroup(options=modes, value=feed.mode, **shell.FIELD)
        self._modes.param.watch(self._switch, "value")
        about = "The same seed gives the same observer and the same luck."
        self._seed = pmui.IntInput(label="Seed", value=seed, start=0, end=MAX_SEED, description=about, **shell.FIELD)
        self._seed.param.watch(self._reseed, "value")
        self._another = pmui.Button(label="Open another table", variant="text", size="small", on_click=self._ask)
        self._notes, self._tune = shell.html(margin=(0, 4)), shell.html(sharing.elsewhere(feed.design), margin=(10, 16))
        self._upload: TableUpload | None = None
        self._dialog = pmui.Dialog(title="Open a trial table", show_close_button=True, close_on_click=True, margin=0)
        self._dialog.param.update(width_option="md")
        self._dialog.param.watch(lambda event: None if event.new else self._show_mode(), "open")
        self._folds = shell.Folds(
            {
                _OBSERVER: self._observer.widgets,
                "With a participant": lambda: sharing.for_participant(lab, lambda: editor.design),
            }
        )
        top = shell.column(self._modes, self._seed, self._notes, self._another, margin=(6, 6, 0, 6))
        self._view = shell.column(top, editor, self._folds, *sharing.downloads(runner), self._tune, self._dialog)
        self._show_mode()

    def __panel__(self) -> pn.Column:
        return self._view

    def show(self, moment: Moment, refused: bool) -> None:
        self._begun = moment.total > 0
        self._notes.object = Markup().join(tag("p", note, class_="muted") for note in moment.notes)
        if refused:  # so the widgets go back to what is really in use
            self._mode, self._showing = moment.mode, True
            self.editor.design, self._showing = moment.design, False
            self._show_mode()

    def reset(self) -> None:
        if self._mode == Replayed.mode:
            self._act(lambda: self._runner.seek(0))
        else:
            self._start()

    def _start(self) -> None:
        setting, seed, manual = self._setting(), self._observer.seed, self._mode == Manual.mode
        self._open(lambda: Manual(self._lab, setting.design) if manual else Simulated(seed, {0: setting}))

    def _open(self, make: Callable[[], Any]) -> None:
        def opened() -> None:
            with (feed := make()).results():  # it may refuse, and the last feed then stays
                self._runner.open(feed)

        self._begun = False
        self._act(opened)

    def _setting(self) -> Setting:
        return Setting(self.editor.design, self._observer.design, self._observer.truth)

    def _resettle(self) -> None:
        setting = self._setting()
        if self._mode == Simulated.mode:
            self._act(lambda: self._runner.feed.change(setting))  # type: ignore[attr-defined]

    def _redesign(self, event: Any) -> None:
        """An edit refits the same trials. A preset or a file starts afresh, unless the trials are a table's."""
        design, replaced = event.new, self.editor.replaced
        self._tune.object = sharing.elsewhere(design)
        if self._showing:
            return
        if replaced or not self._begun or self._mode != Simulated.mode:
            self._observer.follow(design, replaced)
        if replaced and self._mode != Replayed.mode:
            self._start()
        elif self._mode == Simulated.mode:
            self._resettle()
        else:
            self._act(lambda: self._runner.feed.redesign(design))  # type: ignore[attr-defined]

    def _reseed(self, event: Any) -> None:
        if event.new is not None:
            self._observer.seed = event.new
            self._observer.follow(self.editor.design, redraw=True)
            self._start()

    def _switch(self, event: Any) -> None:
        if event.new == self._mode:
            return
        if event.new == Replayed.mode:
            self._ask()
        else:
            self._mode = event.new
            self._show_mode()
            self._start()

    def _show_mode(self) -> None:
        self._modes.value = self._mode
        self._seed.visible, self._another.visible = self._mode == Simulated.mode, self._mode == Replayed.mode

    def _ask(self, _: Any = None) -> None:
        if self._upload is None:
            self._upload = TableUpload(self.editor.design, confirm="Replay these trials")
            self._upload.param.watch(self._replay, "table", onlychanged=False)
            self._dialog.objects = [shell.column(self._upload, sizing_mode=None, width=640)]
        self._upload.design, self._dialog.open = self.editor.design, True

    def _replay(self, event: Any) -> None:
        table, name, design = event.new, event.obj.filename, self.editor.design
        self._mode, self._dialog.open = Replayed.mode, False
        self._open(lambda: Replayed(table, name, design))


class About(pn.viewable.Viewer):
    """There is nothing here that could change the session."""

    def __init__(self, feed: Watched, runner: Runner, act: Act) -> None:
        super().__init__()
        self._feed, self._runner, self._act = feed, runner, act
        self._facts, self._design = shell.html(margin=(12, 12)), shell.html(margin=(6, 12))
        self._shown: Design | None = None
        self._view = shell.column(self._facts, *sharing.downloads(runner), self._design)

    def __panel__(self) -> pn.Column:
        return self._view

    def show(self, moment: Moment, refused: bool) -> None:
        file = self._feed.file
        info, started = file.info, time.strftime("%Y-%m-%d %H:%M", time.localtime(file.started))
        state = f"Finished: {moment.stop_reason}." if moment.stop_reason else "The plots follow it as it runs."
        self._facts.object = (
            tag("h1", info.get("name") or self._feed.id)
            + tag("p", f"{moment.design.name} · started {started}", class_="muted")
            + markup.notice(f"You are watching, and cannot change it. {state}", "info")
        )
        if moment.design is not self._shown:
            self._shown = design = moment.design
            self._design.object = sharing.elsewhere(design, simulate=True) + tag("pre", design.to_toml()[:20_000])

    def reset(self) -> None:
        self._act(lambda: self._runner.seek(0))
