"""Widgets for the simulated observer, whose functions and parameters need not be the model's."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel_material_ui as pmui

from fastdash.design import Design
from fastdash.errors import InputError
from fastdash.models import thresholds
from fastdash.models.psychometric import PSYCHOMETRICS
from fastdash.simulation.observer import Observer
from fastdash.views import shell
from fastdash.views.editor import edits
from fastdash.views.editor.fields import read_value
from fastdash.views.live.feeds import Setting
from fastdash.views.markup import tag

_DECISIVE = ("task", "model", "x", "y")  # the tables that say what kind of observer a design is for


class ObserverForm:
    """`on_change` is told when the observer changed; `on_layout`, when the widgets should be made again."""

    def __init__(self, setting: Setting, seed: int, on_change: Callable[[], None], on_layout: Callable[[], None]):
        self.design, self.truth, self.seed = setting.observer, dict(setting.truth), seed
        self._on_change, self._on_layout = on_change, on_layout
        self._own = _part(setting.observer, "model") != _part(setting.design, "model")  # functions of its own

    def follow(self, design: Design, replaced: bool = False, redraw: bool = False) -> None:
        """Before any trial, become an observer for this design. An edited prior alone leaves the truth as it is."""
        if replaced:
            self.truth, self._own = {}, False
        if not self._own and (replaced or redraw or _part(design, *_DECISIVE) != _part(self.design, *_DECISIVE)):
            self.design, self.truth = design, self._truth_for(design)
        elif not redraw:
            return
        self._on_layout()

    def widgets(self) -> list[Any]:
        model, truth = self.design.model, Observer(self.design, self.truth, self.seed).truth
        function = pmui.AutocompleteInput(
            label="Observer's threshold function",
            description="A built-in function or a formula. Choose another than the model's to see a wrong fit.",
            value=model.threshold.name,
            options=list(thresholds.NAMES),
            restrict=False,
            min_characters=0,
            **shell.FIELD,
        )
        shape = pmui.Select(
            label="Observer's psychometric function",
            description="The shape by which it really responds.",
            options=list(PSYCHOMETRICS),
            value=model.psychometric.name,
            **shell.FIELD,
        )
        function.param.watch(partial(self._edit, partial(self._with_function, "threshold")), "value")
        shape.param.watch(partial(self._edit, partial(self._with_function, "psychometric")), "value")
        boxes = []
        for name in dict.fromkeys([*model.priors, "guess", "lapse"]):
            box = pmui.TextInput(label=f"True {name}", value=f"{truth[name]:.4g}", **shell.FIELD)
            box.description = model.meaning(name)
            box.param.watch(partial(self._edit, partial(self._with_value, name)), "value")
            boxes.append(box)
        hint = tag("small", "The seed draws these from the priors. A value that you type stays until you clear it.")
        return [function, shape, shell.html(hint, margin=4), *boxes]

    def _edit(self, changed: Callable[[str], tuple[Design, dict[str, float]]], event: Any) -> None:
        try:
            design, truth = changed(event.new or "")
            Observer(design, truth, self.seed)
        except InputError as error:
            event.obj.param.update(error_state=True, helper_text=str(error))
            return
        event.obj.param.update(error_state=False, helper_text="")
        other = design is not self.design
        self._own |= other
        self.design, self.truth = design, truth
        if other or not event.new:
            self._on_layout()
        self._on_change()

    def _with_function(self, key: str, name: str) -> tuple[Design, dict[str, float]]:
        tables = self.design.to_dict() | {"procedure": {"kind": self.design.kind}}
        edits.put(tables, ("model", key), name, self.design)
        design = Design.from_dict({table: tables.get(table) for table in (*_DECISIVE, "parameters")})
        return design, self._truth_for(design)

    def _with_value(self, name: str, text: str) -> tuple[Design, dict[str, float]]:
        truth = self.truth | {name: read_value(text, name)}
        return self.design, {key: value for key, value in truth.items() if value is not None}

    def _truth_for(self, design: Design) -> dict[str, float]:
        """The typed values that still mean the same."""
        same_slope = design.model.priors["slope"] == self.design.model.priors["slope"]
        known = [*design.model.threshold.meanings, "guess", "lapse", *["slope"] * same_slope]
        return {name: value for name, value in self.truth.items() if name in known}


def _part(design: Design, *names: str) -> list[Any]:
    tables = design.to_dict()
    return [tables.get(name) for name in names]
