"""The three ways to start a session from Monitor."""

import asyncio
from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from fastdash.design import Design, participant, presets
from fastdash.design.design import MAX_BYTES
from fastdash.errors import InputError
from fastdash.storage import follow
from fastdash.storage.lab import MAX_NAME, Lab
from fastdash.storage.tables import Columns
from fastdash.views import markup, shell
from fastdash.views.markup import tag

_BUTTON = {"sizing_mode": "stretch_width", "margin": (7, 4)}
_EXAMPLES = {
    "Python": "python_example.py",
    "PsychoPy": "psychopy_example.py",
    "Older Python": "http_example.py",
    "Matlab or Octave": "matlab_example.m",
    "jsPsych": "jspsych_example.html",
}


class _Form(pn.viewable.Viewer):
    """A design, a name, and a button that starts a session."""

    def __init__(self, lab: Lab, designs: list[Design], action: str, *fields: Any) -> None:
        super().__init__()
        self._lab, self._designs = lab, {design.name: design for design in designs}
        about = "A preset, or the design file that you upload."
        self._design = pmui.Select(label="Design", options=list(self._designs), description=about, **shell.FIELD)
        upload = pmui.FileInput(label="Upload design", accept=".toml,.txt", max_file_size=MAX_BYTES, **_BUTTON)
        upload.param.update(variant="text", size="small", margin=(0, 4))
        upload.param.watch(self._upload, "value")
        about = "A participant's code, say. It also names the file."
        self._name = pmui.TextInput(label="Name (optional)", max_length=MAX_NAME, description=about, **shell.FIELD)
        self._button = pmui.Button(label=action, on_click=self._press, **_BUTTON)
        self._outcome = shell.html(margin=(0, 4))
        self._view = shell.column(*fields, self._design, upload, self._name, self._button, self._outcome)

    def __panel__(self) -> Any:
        return self._view

    async def _start(self, design: Design, name: str | None) -> object:
        """Start the session, and give what there is to say of it."""
        raise NotImplementedError

    def _upload(self, event: Any) -> None:
        if event.new is None:
            return
        try:
            design = Design.from_toml(event.new)
        except InputError as error:
            self._outcome.object = markup.notice(error, "error")
            return
        self._designs[label := f"{design.name[:60]} (uploaded)"] = design
        self._design.param.update(options=list(self._designs), value=label)
        self._outcome.object = ""

    async def _press(self, _: object) -> None:
        with self._button.param.update(disabled=True):
            try:
                name = self._name.value_input.strip() or None
                self._outcome.object = await self._start(self._designs[self._design.value], name)
            except (InputError, OSError) as error:
                self._outcome.object = markup.notice(error, "error")


class ParticipantForm(_Form):
    def __init__(self, lab: Lab, started: Callable[[str], None]) -> None:
        tasks = [design for design in map(Design.load, presets()) if design.participant]
        tasks.sort(key=lambda design: getattr(design.participant, "task", "") != "discounting")  # needs no calibration
        super().__init__(lab, tasks, "Start session")
        self._started = started

    async def _start(self, design: Design, name: str | None) -> object:
        participant.check(design)
        self._started(await asyncio.to_thread(self._lab.create, design, name))
        return ""


class FollowForm(_Form):
    def __init__(self, lab: Lab) -> None:
        hint = shell.html(tag("small", "A CSV in the data folder, to which another program adds each trial."))
        hint.margin = (0, 4, 4, 4)
        self._table = pmui.Select(label="Table", description="The tables in the data folder.", **shell.FIELD)
        about = "The column's name, or a formula of columns."
        self._columns = [
            pmui.TextInput(label=f"Column of {role}", placeholder=role, description=about, **shell.FIELD)
            for role in ("x", "y", "response")
        ]
        designs = [Design.load(name) for name in presets()]
        super().__init__(lab, designs, "Follow", hint, self._table, *self._columns)
        self._list_tables()
        shell.every(2_000, self._list_tables)

    def _list_tables(self) -> None:
        if (tables := follow.tables(self._lab)) != self._table.options:
            chosen = self._table.value if self._table.value in tables else next(iter(tables), None)
            self._table.param.update(options=tables, value=chosen)

    async def _start(self, design: Design, name: str | None) -> object:
        if not self._table.value:
            raise InputError("the data folder has no table. Have your program write its CSV there.")
        x, y, response = (field.value_input.strip() or None for field in self._columns)
        await asyncio.to_thread(follow.start, self._lab, design, self._table.value, Columns(x, y, response), name)
        return markup.notice(f"Following {self._table.value}.", "success")


def connecting(lab: Lab) -> Any:
    examples = (
        tag("li", tag("a", name, href=f"/assets/examples/{file}", download="")) for name, file in _EXAMPLES.items()
    )
    clients = {"Python": "/fastdash_client.py", "JavaScript": "/assets/examples/fastdash_client.js"}
    python, script = (tag("a", name, href=url, download="") for name, url in clients.items())
    return shell.html(
        tag(
            "div",
            tag("p", "Every session file in the data folder is shown, whichever program writes it:"),
            tag("p", tag("code", lab.folder)),
            tag("p", "Examples to start from:"),
            tag("ul", *examples, style="margin: 4px 0 8px; padding-left: 20px"),
            tag("p", "One-file clients for ", python, " and ", script, "."),
        ),
        margin=(0, 4),
    )
