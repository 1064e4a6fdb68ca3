"""Tune: see what a design's priors imply, check it, rehearse it, and leave with it."""

from typing import Any

import panel_material_ui as pmui

from fastdash.design import Design
from fastdash.errors import InputError
from fastdash.storage.lab import Lab
from fastdash.views import links, markup, shell
from fastdash.views.editor import DesignEditor
from fastdash.views.tune import Findings, Leave, Pilots, Pin, Preview, Rehearse, Tuning

_TABS = {"&, & .MuiTab-root": {"minHeight": 38}, "& .MuiTab-root": {"fontSize": 13.5, "py": 1}}


def page(lab: Lab) -> Any:
    problems = []
    try:
        design = links.linked_design()
    except InputError as error:
        design, problems = Design.load("csf"), [shell.html(markup.notice(error, "error"))]
    editor, tuning = DesignEditor(design, opened=["Priors"], continuous=True), Tuning(design=design)
    tuning.edit_with(editor)
    side = shell.column(Findings(tuning), Pin(tuning), sizing_mode=None, width=300)
    rehearse, pilots = Rehearse(tuning), Pilots(tuning, lab)
    sections = {
        "Priors and checks": shell.row(Preview(tuning), side),
        "Rehearse": rehearse,
        "Pilots": pilots,
        "Use it": Leave(tuning, lab),
    }
    tabs = pmui.Tabs(*sections.items(), sizing_mode="stretch_width", margin=0, sx=_TABS)
    on_opening = {1: rehearse.begin, 2: pilots.refresh}
    tabs.param.watch(lambda event: event.new in on_opening and on_opening[event.new](), "active")
    return shell.frame("Tune", [*problems, tabs], [editor])
