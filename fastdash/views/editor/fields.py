"""Widgets for the keys of a design. Each shows its key's value, reports an edit, and says what was wrong."""

import dataclasses
import math
import tomllib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import panel_material_ui as pmui

from fastdash.design import Design
from fastdash.errors import DesignError, brief
from fastdash.models import thresholds
from fastdash.models.model import Model
from fastdash.models.priors import KINDS, Prior
from fastdash.views import markup, shell
from fastdash.views.editor import edits
from fastdash.views.editor.edits import Path
from fastdash.views.markup import tag

AUTOMATIC = "automatic"
Read = Callable[[], Any]  # gives the value that the user meant, or raises DesignError


def read_value(text: str, key: str, brackets: str = "  ") -> Any:
    """What was typed, as TOML. The outer brackets of a list or a table may be left out."""
    text = text.strip().replace("−", "-")
    if not text:
        return None
    for attempt in (f"{brackets[0]}{text}{brackets[1]}", text)[:: -1 if text[0] == "{" else 1]:
        try:
            return tomllib.loads(f"v = {attempt}")["v"]
        except (ValueError, RecursionError):
            continue
    if brackets == "[]":
        return [_number_or_word(word) for word in text.replace(",", " ").split()]
    if isinstance(value := _number_or_word(text), float):
        return value
    example = "name = 0.1" if brackets == "{}" else "0.5"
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
            brackets = "{}" if "Mapping" in kind else "[]" if "tuple" in kind else None if "str" in kind else "  "
            made.append(Entry(*common, brackets, current))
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
        self.view.param.update(value="", value_input="")


class Remover(Field):
    """Heads a candidate function, and removes it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        button, self._problem = pmui.Button(label="Remove", variant="text", size="small", margin=0), shell.html()
        title = shell.row(shell.html(tag("h2", path[-1]), align="center"), button)
        self.view = shell.column(title, self._problem, margin=(8, 4, 0, 4))
        self.on_edit(button, lambda: None, "clicks")


class PriorField(Field):
    """A prior's kind and its two numbers, to type or to slide."""

    def __init__(self, path: Path, of: Callable[[Design], Model], continuous: bool) -> None:
        super().__init__(path)
        self._of, self._sliding = of, False
        self._title, self._problem = shell.html(margin=(8, 4, 0, 4)), shell.html(margin=(0, 4))
        narrow = shell.FIELD | {"margin": (8, 3, 0, 3)}
        self._kind = pmui.Select(label="Prior", options=list(KINDS), **narrow | {"sizing_mode": None, "width": 128})
        self._boxes = [pmui.TextInput(**narrow) for _ in range(2)]
        thin = {"show_value": False, "margin": (0, 3), "sx": {"& .MuiFormLabel-root": {"display": "none"}}}
        self._sliders = [pmui.FloatSlider(**narrow | thin) for _ in range(2)]
        self.on_edit(self._kind, lambda: edits.as_kind(self._prior, self._kind.value))
        for i, (box, slider) in enumerate(zip(self._boxes, self._sliders, strict=True)):
            self.on_edit(box, self._typed)
            self.on_edit(slider, partial(self._slid, i), "value" if continuous else "value_throttled")
        columns = (shell.column(*pair, min_width=0) for pair in zip(self._boxes, self._sliders, strict=True))
        self.view = shell.column(self._title, shell.row(self._kind, *columns), self._problem)

    def show(self, design: Design) -> None:
        model, name = self._of(design), self.path[-1]
        self._prior = prior = model.priors[name]
        self._title.object = tag("h3", name) + tag("small", model.meaning(name))
        self._kind.value = prior.kind
        labels = ["Value"] if prior.fixed else ["Low", "High"] if prior.bounded else ["Mean", "SD"]
        numbers = self._numbers()
        self._boxes[1].visible = self._sliders[1].visible = not prior.fixed
        for i, (label, value) in enumerate(zip(labels, numbers, strict=True)):
            self._boxes[i].param.update(label=label, value=write_value(value))
            if not self._sliding:  # its scale must hold still under the hand
                self._sliders[i].param.update(label=f"{name} {label}", value=value, **_scale(prior, numbers, i))
        self._sliding = False

    def _numbers(self) -> list[float]:
        return [self._prior.a] if self._prior.fixed else edits.written(self._prior)[self._prior.kind]

    def _with(self, numbers: list[Any]) -> dict[str, Any]:
        if None in numbers:
            raise DesignError(self.key, "has an empty box. Fill in a number.")
        return edits.written(self._prior) | {self._prior.kind: numbers[0] if self._prior.fixed else numbers}

    def _typed(self) -> dict[str, Any]:
        return self._with([read_value(box.value, self.key) for box in self._boxes if box.visible])

    def _slid(self, i: int) -> dict[str, Any]:
        numbers, self._sliding = self._numbers(), True
        numbers[i] = float(f"{self._sliders[i].value:.6g}")
        return self._with(numbers)


def _scale(prior: Prior, numbers: list[float], i: int) -> dict[str, float]:
    """A slider's ends and step, in round numbers about the value."""
    value = numbers[i]
    reach = abs(value) or 1 if prior.fixed else numbers[1] - numbers[0] if prior.bounded else 4 * numbers[1]
    if prior.kind == "log_uniform":
        reach = 3 * value
    step = 10.0 ** math.floor(math.log10(reach / 30))
    positive = prior.kind == "log_uniform" or (i == 1 and not prior.bounded)
    start = step if positive else math.floor((value - reach) / step) * step
    return {"start": start, "end": math.ceil((reach if positive else value + reach) / step) * step, "step": step}
