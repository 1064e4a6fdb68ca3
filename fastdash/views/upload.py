"""Upload a trial table, say which column is which, and see what will be read."""

import asyncio
import dataclasses
import re
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param
from markupsafe import Markup

from fastdash.design import Design
from fastdash.errors import InputError
from fastdash.storage.tables import MAX_BYTES, Columns, Sheet, TrialTable, read_trials
from fastdash.views import markup, shell
from fastdash.views.markup import tag

# A field's label stays above it, so that the value that stands in for an empty one can be seen.
SHOWN_PLACEHOLDER = {
    "components": {
        "MuiInputLabel": {"defaultProps": {"shrink": True}},
        "MuiOutlinedInput": {"defaultProps": {"notched": True}},
    }
}
_LABELS = {
    "x": "x column",
    "y": "y column",
    "response": "Response column",
    "total": "Trials per block",
    "positive": "Positive response",
    "where": "Keep rows",
    "by": "Participant column",
    "pool": "Pool participants",
    "sheet": "Sheet",
    "decimal": "Decimal mark",
}
_MAIN, _MORE = ("x", "y", "response"), "More options"
_ROWS, _COLUMNS = 5, 60  # of the preview
_PAUSE = 0.25  # seconds, so that a name is not read while it is being typed
_OPTION = re.compile(rf"--({'|'.join(_LABELS)})\b")


class TableUpload(pn.viewable.Viewer):
    """Watch `table`, which is set when the user confirms the preview."""

    design = param.ClassSelector(class_=Design)
    table = param.ClassSelector(class_=TrialTable)
    filename = param.String()

    def __init__(self, design: Design, *, confirm: str = "Use these trials", several: bool = False) -> None:
        """With `several`, the table may hold many participants. Otherwise the user picks one."""
        super().__init__(design=design)
        self._several, self._asked = several, 0
        self._sheet: tuple[bytes, str | None, Sheet] | None = None
        self._ready: TrialTable | None = None
        look = {"size": "small", "margin": 4}
        self._file = pmui.FileInput(label="Upload trials", variant="outlined", max_file_size=MAX_BYTES, **look)
        self._fields = {field.name: _widget(field) for field in dataclasses.fields(Columns)}
        self._who = pmui.Select(label="Participant", description="Whose trials to use.", visible=False, **shell.FIELD)
        self._confirm = pmui.Button(label=confirm, disabled=True, **look)
        self._raw, self._read, self._notes = (shell.html(margin=4, styles={"overflow-x": "auto"}) for _ in range(3))
        more = [widget for name, widget in self._fields.items() if name not in _MAIN]
        self._folds = shell.Folds({_MORE: lambda: [_wrapped(*more)]})
        main = _wrapped(*(self._fields[name] for name in _MAIN), self._who)
        self._form = shell.column(self._raw, main, self._folds, self._notes, self._read, self._confirm, visible=False)
        hint = tag("small", "CSV, TSV, xlsx or a MAT-file, with a row for each trial or block.")
        self._view = shell.column(self._file, shell.html(hint, margin=(0, 4)), self._form)

        self._file.param.watch(self._uploaded, "value")
        for widget in (*self._fields.values(), self._who):
            widget.param.watch(self._changed, _entry(widget))
        self.param.watch(self._changed, "design")
        self._confirm.on_click(self._confirmed)

    def __panel__(self) -> pn.Column:
        return self._view

    def _confirmed(self, _: Any) -> None:
        self.param.update(filename=self._file.filename or "", table=self._ready)
        if self._several:  # make way for the next file
            self._file.value, self._form.visible = None, False

    async def _uploaded(self, _: Any) -> None:
        self._fields["sheet"].value = ""  # the other choices are likely to suit the lab's next file too
        await self._changed(None)

    async def _changed(self, _: Any) -> None:
        if self._file.value is None:
            return
        self._asked += 1
        asked, self._confirm.disabled = self._asked, True
        await asyncio.sleep(_PAUSE)
        if asked != self._asked:
            return
        given = {name: value for name, widget in self._fields.items() if (value := getattr(widget, _entry(widget)))}
        if "where" in given:
            given["where"] = tuple(part.strip() for part in given["where"].split(";") if part.strip())
        sheet, outcome = await asyncio.to_thread(self._attempt, self._file.value, Columns(**given))
        if asked == self._asked:  # or a newer choice is on its way
            with pn.io.hold():
                self._show(sheet, outcome)

    def _attempt(self, content: bytes, columns: Columns) -> tuple[Sheet | None, TrialTable | InputError]:
        sheet = None
        try:
            if not self._sheet or self._sheet[:2] != (content, columns.sheet):
                self._sheet = content, columns.sheet, Sheet.load(content, columns.sheet)
            sheet = self._sheet[2]
            table = read_trials(sheet, columns)
            table.data(self.design), table.by_participant()  # either may refuse it
        except InputError as error:
            return sheet, error
        return sheet, table

    def _show(self, sheet: Sheet | None, outcome: TrialTable | InputError) -> None:
        self._form.visible, self._read.object, self._ready = True, "", None
        self._raw.object = sheet and _first_rows(sheet)
        for name in (*_MAIN, "total", "by"):
            self._fields[name].options = list(dict.fromkeys(sheet.names)) if sheet else []
        if isinstance(outcome, InputError):
            message = str(outcome)
            if set(_OPTION.findall(message)) - set(_MAIN):
                self._folds.open(_MORE)
            message = _OPTION.sub(lambda option: f"“{_LABELS[option[1]]}”", message)
            self._notes.object = markup.notice(message[0].upper() + message[1:], "error")
            return
        for name in (*_MAIN, "total"):
            self._fields[name].placeholder = getattr(outcome.columns, name) or ""
        parts = {"": outcome} if self._several else outcome.by_participant()
        who = self._who.value if self._who.value in parts else next(iter(parts))
        self._who.param.update(options=list(parts), value=who, visible=len(parts) > 1)
        table = parts[who]
        count = markup.notice(f"{len(table):,} trials can be read.", "success" if len(table) else "error")
        self._notes.object = count + Markup().join(map(markup.notice, table.notes(self.design)))
        if len(table):
            self._read.object, self._ready, self._confirm.disabled = self._first_trials(table), table, False

    def _first_trials(self, table: TrialTable) -> Markup:
        data = ([markup.number(value, 6) for value in column[:_ROWS]] for column in table.data(self.design))
        header = ("Line", *(f"{name} = {getattr(table.columns, name) or 'the design’s'}" for name in _MAIN))
        return tag("h3", "As read") + markup.table(header, zip(map(str, table.lines), *data, strict=False))


def _widget(field: dataclasses.Field[Any]) -> Any:
    label, help = _LABELS[field.name], field.metadata["help"]
    common = {**shell.FIELD, "label": label, "description": help, "sizing_mode": None, "styles": {"flex": "1 1 170px"}}
    if field.name == "pool":
        return pmui.Checkbox(**common)
    if field.name == "decimal":
        return pmui.Select(options={"automatic": "", "point": "point", "comma": "comma"}, **common)
    if field.name in ("positive", "where", "sheet"):
        return pmui.TextInput(**common)
    return pmui.AutocompleteInput(
        restrict=False,
        min_characters=0,
        case_sensitive=False,
        search_strategy="includes",
        theme_config=SHOWN_PLACEHOLDER,
        **common,
    )


def _entry(widget: Any) -> str:
    """A box that suggests names takes its `value` only on Enter, and not when it is left."""
    return "value_input" if isinstance(widget, pmui.AutocompleteInput) else "value"


def _wrapped(*widgets: Any) -> pn.FlexBox:
    return pn.FlexBox(*widgets, sizing_mode="stretch_width")


def _first_rows(sheet: Sheet) -> Markup:
    names = sheet.names[:_COLUMNS]
    rows = ([cell[:24] for cell in [*row, *[""] * len(names)][: len(names)]] for row in sheet.rows[:_ROWS])
    return tag("h3", "The file") + markup.table([name[:40] for name in names], rows)
