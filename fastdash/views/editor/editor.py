"""The design, as widgets. A wrong entry is explained beside its field, and the last good design stays."""

import io
from collections.abc import Callable, Iterable
from functools import partial
from operator import attrgetter
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param

from fastdash.design import Design, presets
from fastdash.design.design import MAX_BYTES
from fastdash.design.tables import Functions
from fastdash.errors import InputError
from fastdash.procedures import PROCEDURES
from fastdash.views import markup, shell
from fastdash.views.editor import edits
from fastdash.views.editor.fields import Adder, Choice, Entry, Field, FunctionChoice, Read, Remover, from_schema
from fastdash.views.editor.priors import PriorField
from fastdash.views.markup import tag

_OWN = "Your own design"


class DesignEditor(pn.viewable.Viewer):
    """Watch `design` for edits, or set it to show another."""

    design = param.ClassSelector(class_=Design)
    replaced = param.Boolean(False, doc="Whether `design` came whole (a preset, a file), rather than by an edit.")

    def __init__(self, design: Design | str = "csf", *, opened: Iterable[str] = (), continuous: bool = False) -> None:
        """`opened` names sections, such as "Priors". With `continuous`, sliders report while they are dragged."""
        super().__init__(design=Design.load(design))
        self._continuous, self._showing = continuous, False
        self._fields: dict[str, list[Field]] = {}
        self._refused: dict[Field, Read] = {}
        self._presets = {d.name: d for d in map(Design.load, presets())}
        self._preset = pmui.Select(label="Preset", description="A ready design to start from.", **shell.FIELD)
        self._preset.param.watch(lambda event: self._load(lambda: self._presets.get(event.new, self.design)), "value")
        self._about, self._problem = shell.html(margin=(0, 6, 4, 6)), shell.html(margin=(0, 4))
        self._text = pmui.TextAreaInput(label="TOML", rows=18, max_length=MAX_BYTES, **shell.FIELD)
        self._text.sx = {"& textarea": {"font": "12px/1.4 monospace"}}
        self._text.param.watch(lambda event: self._load(lambda: Design.from_toml(event.new), typed=True), "value")
        sections = {
            "Task": self._task,
            "Functions": self._functions,
            "Priors": self._priors,
            "Lattice": self._lattice,
            "Procedure and placement": self._procedure,
            "Stimuli": self._stimuli,
            "Schedule and stopping": self._stopping,
            "Candidate functions": self._candidates,
            "Design file": self._file,
        }
        self._shape = self._shapes()
        self.folds = shell.Folds({t: partial(self._make, t, make) for t, make in sections.items()}, opened)
        top = shell.column(self._preset, self._about, self._files(), self._problem, margin=(8, 6))
        self._view = shell.column(top, self.folds)
        self._show()

    def __panel__(self) -> pn.Column:
        return self._view

    # Sections

    def _task(self) -> list[Any]:
        unused = ("guess",) if self.design.task.kind == "afc" else ("alternatives",)
        name = Entry(("name",), "Name", "What the design is called.", None, attrgetter("name"))
        return [name, *self._table("task", "task", but=unused)]

    def _functions(self) -> list[Any]:
        def table(design: Design) -> Functions:
            model, given = design.model, design.to_dict().get("model", {})
            return Functions(**given | {"threshold": model.threshold.name, "psychometric": model.psychometric.name})

        if self.design.model.threshold.name == "piecewise":
            return [FunctionChoice(), *from_schema("model", table, self.design, but=("threshold",))]
        about = "Type your own in x, with any names for parameters. Each gets a prior."
        formula = Entry(("model", "threshold"), "Formula", about, None, attrgetter("model.threshold.formula"))
        return [FunctionChoice(), formula, *from_schema("model", table, self.design, "psychometric")]

    def _priors(self) -> list[Any]:
        names = self.design.model.priors
        return [PriorField(("parameters", name), attrgetter("model"), self._continuous) for name in names]

    def _lattice(self) -> list[Any]:
        def setting(name: str, key: str, design: Design) -> Any:
            return getattr(design.model.priors[name], key)

        made: list[Any] = self._table("procedure", "options", "roving")
        for name in self.design.model.free:
            for key, brackets, help in (
                ("range", "[]", "The lowest and highest value on the starting lattice, in natural units."),
                ("points", "  ", "How many values the starting lattice has. Leave it empty for the default."),
            ):
                path = ("parameters", name, key)
                made.append(Entry(path, f"{name}: {key}", help, brackets, partial(setting, name, key)))
        return made

    def _procedure(self) -> list[Any]:
        kinds = {procedure.title: kind for kind, procedure in PROCEDURES.items()}
        kind = Choice(("procedure", "kind"), "Procedure", "FAST, or a classic procedure.", kinds, attrgetter("kind"))
        return [kind, *self._table("procedure", "options", but=("roving",))]

    def _stimuli(self) -> list[Any]:
        x, y = (shell.html(tag("h3", text), margin=4) for text in ("x: the condition", "y: the strength"))
        return [x, *self._table("x", "x"), y, *self._table("y", "y")]

    def _stopping(self) -> list[Any]:
        return [*self._table("stop", "stop"), *self._table("schedule", "schedule")]

    def _candidates(self) -> list[Any]:
        made: list[Any] = []
        for name in self.design.setup.rivals:
            remover = Remover(("candidates", name))
            own = self.design.to_dict()["candidates"][name].get("parameters", {})
            of = partial(lambda key, design: design.setup.rivals[key], name)
            made += [remover, *(PriorField((*remover.path, "parameters", p), of, self._continuous) for p in own)]
        return [Adder(), *made]

    def _file(self) -> list[Any]:
        hint = tag("small", "Every key, tracks too. Leave the box to apply.")
        return [shell.html(hint, margin=4), self._text]

    def _table(self, table: str, attribute: str, *only: str, but: edits.Path = ()) -> list[Field]:
        return from_schema(table, attrgetter(attribute), self.design, *only, but=but)

    def _shapes(self) -> dict[str, Any]:
        """What decides which widgets a section has."""
        design, model, rivals = self.design, self.design.model, self.design.to_dict().get("candidates", {})
        return {
            "Task": design.task.kind,
            "Functions": model.threshold.name == "piecewise",
            "Priors": list(model.priors),
            "Lattice": (design.kind, list(model.free)),
            "Procedure and placement": design.kind,
            "Candidate functions": {name: list(table.get("parameters", ())) for name, table in rivals.items()},
        }

    def _files(self) -> pn.Row:
        look = {"size": "small", "variant": "outlined", "sizing_mode": "stretch_width", "margin": 4}
        upload = pmui.FileInput(
            label="Upload design",
            icon="upload",
            icon_size="1.1em",
            accept=".toml,.txt",
            max_file_size=MAX_BYTES,
            **look,
        )
        upload.param.watch(self._upload, "value", onlychanged=False)
        download = pmui.FileDownload(
            callback=lambda: io.BytesIO(self.design.to_toml().encode()), filename="design.toml", **look
        )
        download.label = "Download design"
        return shell.row(upload, download)

    # Keeping the widgets and the design in step

    def _make(self, title: str, make: Callable[[], list[Any]]) -> list[Any]:
        parts = make()
        self._fields[title] = [part for part in parts if isinstance(part, Field)]
        for field in self._fields[title]:
            field.report = self._edit
        self._quietly(self._fields[title])
        return [part.view if isinstance(part, Field) else part for part in parts]

    def _quietly(self, fields: Iterable[Field]) -> None:
        was, self._showing = self._showing, True
        try:
            for field in fields:
                field.show(self.design)
                field.complain("")
        finally:
            self._showing = was

    @param.depends("design", watch=True)
    def _show(self) -> None:
        old, self._shape = self._shape, self._shapes()
        changed = [title for title in old if old[title] != self._shape[title]]
        for title in changed:
            for field in self._fields.pop(title, ()):
                self._refused.pop(field, None)
        with pn.io.hold():
            self._showing = True
            name = next((name for name, design in self._presets.items() if design == self.design), None)
            self._preset.param.update(options=[*self._presets, *[_OWN] * (name is None)], value=name or _OWN)
            self._about.object, self._problem.object = tag("small", self.design.description), ""
            self._text.param.update(value=self.design.to_toml(), error_state=False, helper_text="")
            self._showing = False
            self._quietly(f for fields in self._fields.values() for f in fields if f not in self._refused)
            self.folds.remake(*changed)

    def _upload(self, event: Any) -> None:
        if event.new is not None:
            self._load(lambda: Design.from_toml(event.new))

    def _load(self, read: Callable[[], Design], typed: bool = False) -> None:
        if self._showing:
            return
        try:
            design = read()
            if not design.runnable:
                raise InputError("model.threshold names a Python function. Write it as a formula to use it here.")
        except InputError as error:
            if typed:
                self._text.param.update(error_state=True, helper_text=str(error))
            else:
                self._problem.object = markup.notice(error, "error")
            return
        self._refused.clear()
        self._adopt(design, replaced=not typed)

    def _edit(self, field: Field, read: Read) -> None:
        """An entry that was refused is tried again with the next, which may be what it lacked."""
        if self._showing:
            return
        self._refused.pop(field, None)
        for attempt in [self._refused | {field: read}] * bool(self._refused) + [{field: read}]:
            try:
                tables = self.design.to_dict(functions=True)
                for edited, value in attempt.items():
                    edited.apply(tables, value(), self.design)
                design = Design.from_dict(tables)
            except InputError as error:
                problem = str(error)
            else:
                self._refused = {f: value for f, value in self._refused.items() if f not in attempt}
                self._adopt(design, replaced=False)
                return
        self._refused[field] = read
        field.complain(problem)

    def _adopt(self, design: Design, replaced: bool) -> None:
        if design == self.design:
            self._show()
        else:
            self.param.update(replaced=replaced, design=design)
