"""The widgets of one prior."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import panel_material_ui as pmui

from fastdash.design import Design
from fastdash.errors import DesignError
from fastdash.models.model import Model
from fastdash.models.priors import KINDS, Prior
from fastdash.views import shell
from fastdash.views.editor import edits
from fastdash.views.editor.edits import Path
from fastdash.views.editor.fields import Field, read_value, write_value
from fastdash.views.markup import tag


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
