"""Leave with the design file and a script, or start the design here."""

import asyncio
import io
from contextlib import suppress
from typing import Any

import panel as pn
import panel_material_ui as pmui

from fastdash.design import Design, participant
from fastdash.errors import InputError
from fastdash.storage import snippets
from fastdash.storage.lab import MAX_NAME, Lab
from fastdash.views import links, markup, shell
from fastdash.views.markup import tag
from fastdash.views.monitor.rows import Link
from fastdash.views.tune.state import Tuning

_BUTTON = {"margin": (8, 8, 4, 0)}
_CODE = {"max-height": "calc(100vh - 390px)", "min-height": "160px", "overflow": "auto", "margin-top": "6px"}
_LONGEST_SHOWN = 20_000


class Leave(pn.viewable.Viewer):
    def __init__(self, tuning: Tuning, lab: Lab) -> None:
        super().__init__()
        self._tuning, self._lab, self._url = tuning, lab, f"http://{pn.state.headers.get('Host', '127.0.0.1:5006')}"
        self._live = pmui.Button(label="Open in Live", **_BUTTON)
        about = "A participant's code, say. It also names the file."
        self._name = pmui.TextInput(
            label="Name (optional)", max_length=MAX_NAME, description=about, size="small", width=170, **_BUTTON
        )
        self._start = pmui.Button(label="Start session", on_click=self._begin, **_BUTTON)
        self._link = Link(margin=0, sizing_mode="stretch_width")
        self._live_note, self._start_note, self._toml, self._script = (
            shell.html(),
            shell.html(),
            shell.html(styles=_CODE),
            shell.html(styles=_CODE),
        )
        self._language = pmui.RadioButtonGroup(
            options=list(snippets.LANGUAGES), value="Python", size="small", **_BUTTON
        )
        self._language.param.watch(lambda _: self._show_script(), "value")
        tuning.when_at_rest(self._settled)
        self._show_script()
        self._show(tuning.design)

    def __panel__(self) -> pn.Column:
        def download(label: str, filename: str, content: Any) -> pmui.FileDownload:
            button = pmui.FileDownload(
                callback=lambda: io.BytesIO(content()), filename=filename, variant="outlined", size="small", **_BUTTON
            )
            button.label = label
            return button

        toml = download("Download design file", snippets.DESIGN_FILE, lambda: self._tuning.design.to_toml().encode())
        both = download(
            "Download script and design",
            "experiment.zip",
            lambda: snippets.bundle(self._tuning.design, self._language.value, self._snippet()),
        )
        live = _card(2, "With a simulated observer", self._live_note, self._live)
        person = _card(3, "With a participant", self._start_note, shell.row(self._name, self._start), self._link)
        script = _card(3, "From your own script, beside the design file", shell.row(self._language, both), self._script)
        return shell.column(shell.row(live, person), shell.row(_card(2, "The design file", toml, self._toml), script))

    def _snippet(self) -> str:
        return snippets.snippet(self._language.value, self._url, self._lab.folder)

    def _show_script(self) -> None:
        self._script.object = tag("pre", self._snippet(), tabindex=0)

    async def _settled(self, design: Design) -> None:
        self._show(design)
        with suppress(InputError):  # too large for an address
            pn.state.location.search = links.tune_link(design).removeprefix("/tune")  # so that a reload loses nothing

    def _show(self, design: Design) -> None:
        self._toml.object = tag("pre", design.to_toml()[:_LONGEST_SHOWN], tabindex=0)
        try:
            self._live.param.update(href=links.live_link(design), disabled=False)
            self._live_note.object = tag("small", "Watch it learn, trial by trial.")
        except InputError as error:
            self._live.disabled, self._live_note.object = True, markup.notice(error)
        try:
            task = participant.check(design).task
            self._start.disabled = False
            self._start_note.object = tag("small", f"Saves a session, and gives a link to the {task} task.")
        except InputError as error:
            self._start.disabled = True
            self._start_note.object = tag(
                "small", f"The built-in tasks cannot show this design. Under Design file, {error}"
            )

    async def _begin(self, _: Any) -> None:
        design = self._tuning.design
        with self._start.param.update(disabled=True):
            try:
                participant.check(design)
                id = await asyncio.to_thread(self._lab.create, design, self._name.value_input.strip() or None)
                self._link.param.update(session=id, path=self._lab.participant_link(id))
            except (InputError, OSError) as error:
                self._start_note.object = markup.notice(error, "error")


def _card(share: int, title: str, *objects: Any) -> pn.Column:
    return shell.card(*objects, title=title, styles={"flex": f"{share} 1 0", "align-self": "stretch"})
