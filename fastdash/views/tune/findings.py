"""The checks, each with its mends as buttons, and the cost."""

import asyncio
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from fastdash.design import Design
from fastdash.diagnostics.checks import ALL_CLEAR, Finding, Mend, check
from fastdash.errors import InputError
from fastdash.simulation.cost import measure_cost
from fastdash.views import markup, shell
from fastdash.views.markup import tag
from fastdash.views.tune.state import Tuning

_LARGEST = 2_000_000  # lattice points that a page may build in order to time them
_MOST_SHOWN = 8
_CHECKED = "They cover units, the limits of y, the x levels, the formula and the lattice."


class Findings(pn.viewable.Viewer):
    def __init__(self, tuning: Tuning) -> None:
        super().__init__()
        self._tuning, self._list = tuning, shell.column()
        self._slots: list[_Slot] = []
        self._summary, self._cost = shell.html(), shell.html(tag("small", "Measuring…"))
        tuning.param.watch(lambda *_: self._show(), ["design", "wanted"])
        pn.state.onload(tuning.when_at_rest(self._measure))
        self._show()

    def __panel__(self) -> pn.Column:
        return shell.column(shell.card(self._summary, self._list, title="Checks"), shell.card(self._cost, title="Cost"))

    def _show(self) -> None:
        design = self._tuning.design
        try:
            found = check(design, {name: sd for name, sd in self._tuning.wanted.items() if name in design.model.free})
            summary = markup.notice(ALL_CLEAR, "success") + tag("small", _CHECKED) if not found else ""
        except InputError as error:
            found, summary = [], markup.notice(error, "error")
        shown = found[:_MOST_SHOWN]
        with pn.io.hold():
            self._slots += [_Slot(self._mend) for _ in shown[len(self._slots) :]]
            for slot, finding in zip(self._slots, shown, strict=False):
                slot.show(finding)
            if len(shown) != len(self._list):
                self._list.objects = [slot.view for slot in self._slots[: len(shown)]]
            more = len(found) - len(shown)
            self._summary.object = tag("small", f"{more} more will show when these are mended.") if more else summary

    def _mend(self, mend: Mend) -> None:
        self._tuning.design = mend.apply(self._tuning.design)

    async def _measure(self, design: Design) -> None:
        try:
            cost = str(await asyncio.to_thread(measure_cost, design, _LARGEST))
        except InputError as error:
            cost = str(error)
        if design is self._tuning.design:
            self._cost.object = tag("p", cost)


class _Slot:
    """A place for one finding. It is reused, since a finding's numbers change with each step of a slider."""

    def __init__(self, mend: Any) -> None:
        self._message, self._mends = shell.html(), tuple[Mend, ...]()
        look = {"size": "small", "variant": "outlined", "sizing_mode": "stretch_width", "margin": (2, 0)}
        self._buttons = [pmui.Button(**look) for _ in range(2)]
        for i, button in enumerate(self._buttons):
            button.on_click(partial(lambda i, _: i < len(self._mends) and mend(self._mends[i]), i))
        self.view = shell.column(self._message, *self._buttons, margin=(0, 0, 6, 0))

    def show(self, finding: Finding) -> None:
        self._message.object, self._mends = markup.notice(finding.message), finding.mends
        for i, button in enumerate(self._buttons):
            button.param.update(
                visible=i < len(self._mends), label=self._mends[i].label if i < len(self._mends) else ""
            )
