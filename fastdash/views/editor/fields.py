"""Widgets for the keys of a design. Each shows its key's value, reports an edit, and says what was wrong."""

import dataclasses
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from fastdash.design import Design
from fastdash.errors import DesignError, brief
from fastdash.models import thresholds
from fastdash.views import markup, shell
from fastdash.views.editor import edits
from fastdash.views.editor.edits import Path
from fastdash.views.markup import tag

AUTOMATIC, _TYPED = "automatic", "typed formula"
_ENCLOSED = {"  ": "%s", "[]": "[%s]", "[[": "[%s]", "{}": "{%s}"}
_BRACKETS = {"Mapping": "{}", "tuple[tuple": "[[", "tuple": "[]", "str": None, "": "  "}  # by a key's type
Read = Callable[[], Any]  # gives the value that the user meant, or raises DesignError


def read_value(text: str, key: str, brackets: str = "  ") -> Any:
    """What was typed, as TOML. The outer brackets of a list "[]", rows "[[" or a table "{}" may be left out."""
    text = text.strip().replace("−", "-")
    if not text:
        return None
    whole = text.replace(" ", "").startswith(brackets if brackets == "[[" else brackets[0])
    with suppress(ValueError, RecursionError):
        return tomllib.loads("v = " + (text if whole else _ENCLOSED[brackets] % text))["v"]
    if brackets == "[]":
        return [_number_or_word(word) for word in text.strip("[]").replace(",", " ").split()]
    if isinstance(value := _number_or_word(text), float):
        return value
    example = {"{}": "name = 0.1", "[[": "[1, 2], [3, 4]"}.get(brackets, "0.5")
    raise DesignError(key, f"cannot be read from {brief(text)}. Write it like {example}.")


def _number_or_word(word: str) -> float | str:
    try:
        return float(word)
    except ValueError:
        return word


def write_value(value: Any, outer: bool = True) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} = {write_value(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        items = ", ".join(write_value(item, outer=False) for item in value)
        return items if outer else f"[{items}]"
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


class Field:
    """The editor sets `report`, which is told of each edit."""

    view: Any
    _problem: shell.html | None = None  # where several widgets share one place for a message
    report: Callable[["Field", Read], None]

    def __init__(self, path: Path) -> None:
        self.path, self.key = path, ".".join(path)

    def on_edit(self, widget: Any, read: Read, parameter: str = "value") -> None:
        widget.param.watch(lambda _: self.report(self, read), parameter)

    def apply(self, tables: edits.Tables, value: Any, design: Design) -> None:
        edits.put(tables, self.path, value, design)

    def show(self, design: Design) -> None:
        """Bring the widgets into line with a design."""

    def complain(self, message: str) -> None:
        if self._problem is None:
            self.view.param.update(error_state=bool(message), helper_text=message)
        else:
            self._problem.object = message and markup.notice(message, "error")


class Choice(Field):
    def __init__(self, path: Path, label: str, help: str, options: Any, current: Callable[[Design], Any]) -> None:
        super().__init__(path)
        self._current = current
        self.view = pmui.Select(label=label, options=options, description=help, **shell.FIELD)
        self.on_edit(self.view, lambda: None if self.view.value == AUTOMATIC else self.view.value)

    def show(self, design: Design) -> None:
        value = self._current(design)
        self.view.value = AUTOMATIC if value is None else value


class FunctionChoice(Choice):
    """Choosing the typed formula turns the built-in one into it."""

    def __init__(self) -> None:
        about, names = "How the threshold depends on x.", [*thresholds.NAMES, _TYPED]
        super().__init__(("model", "threshold"), "Threshold function", about, names, self._name)

    def apply(self, tables: edits.Tables, value: Any, design: Design) -> None:
        super().apply(tables, design.model.threshold.formula if value == _TYPED else value, design)

    def _name(self, design: Design) -> str:
        return name if (name := design.model.threshold.name) in thresholds.NAMES else _TYPED


class Entry(Field):
    """`brackets` is None for text, and otherwise as `read_value` takes it."""

    def __init__(
        self, path: Path, label: str, help: str, brackets: str | None, current: Callable[[Design], Any]
    ) -> None:
        super().__init__(path)
        self._current, self._brackets = current, brackets
        self.view = pmui.TextInput(label=label, description=help, max_length=100_000, **shell.FIELD)
        self.on_edit(self.view, self._read)

    def show(self, design: Design) -> None:
        self.view.value = write_value(self._current(design))

    def _read(self) -> Any:
        text = self.view.value
        return (text.strip() or None) if self._brackets is None else read_value(text, self.key, self._brackets)


def from_schema(table: str, of: Callable[[Design], Any], design: Design, *only: str, but: Path = ()) -> list[Field]:
    """A field for each key of the dataclass that `of` finds in a design."""
    made: list[Field] = []
    for key in dataclasses.fields(of(design)):
        if not key.metadata or key.name in but or (only and key.name not in only):
            continue
        common = ((table, key.name), key.name.replace("_", " ").capitalize(), key.metadata["help"])
        current, kind = partial(lambda name, d: getattr(of(d), name), key.name), str(key.type)
        if choices := key.metadata.get("choices"):
            made.append(Choice(*common, [AUTOMATIC] * (key.default is None) + list(choices), current))
        elif key.type is bool:
            made.append(Choice(*common, {"yes": True, "no": False}, current))
        else:
            made.append(Entry(*common, next(b for word, b in _BRACKETS.items() if word in kind), current))
    return made


class Adder(Field):
    """Adds a candidate function."""

    def __init__(self) -> None:
        super().__init__(("candidates",))
        self.view = pmui.AutocompleteInput(
            label="Add a candidate",
            description="A built-in function or a formula, fitted to the same trials and weighed against the first.",
            options=list(thresholds.NAMES),
            restrict=False,
            min_characters=0,
            **shell.FIELD,
        )
        self.on_edit(self.view, lambda: (self.view.value or "").strip())

    def apply(self, tables: edits.Tables, value: Any, design: Design) -> None:
        if value:
            edits.put(tables, ("candidates", value), {"threshold": value}, design)

    def show(self, design: Design) -> None:
        with pn.util.edit_readonly(self.view):  # as `value_input` is from panel-material-ui 0.18
            self.view.param.update(value="", value_input="")


class Remover(Field):
    """Heads a candidate function, and removes it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        button, self._problem = pmui.Button(label="Remove", variant="text", size="small", margin=0), shell.html()
        title = shell.row(shell.html(tag("h2", path[-1]), align="center"), button)
        self.view = shell.column(title, self._problem, margin=(8, 4, 0, 4))
        self.on_edit(button, lambda: None, "clicks")
