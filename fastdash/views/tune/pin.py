"""Pin a design, and see how an edit differs from it."""

from collections.abc import Iterator, Mapping
from typing import Any

import panel as pn
import panel_material_ui as pmui

from fastdash.views import shell
from fastdash.views.editor.fields import write_value
from fastdash.views.markup import tag
from fastdash.views.tune.state import Tuning

_MOST_SHOWN, _LONGEST = 10, 70
_HINT = "Pin the design, then edit it. Plots and rehearsals will show both."


class Pin(pn.viewable.Viewer):
    def __init__(self, tuning: Tuning) -> None:
        super().__init__()
        self._tuning, self._differences = tuning, shell.html()
        look = {"size": "small", "variant": "outlined", "margin": (6, 6, 0, 0)}
        self._pin = pmui.Button(label="Pin this design", on_click=lambda _: self._set(pinned=tuning.design), **look)
        self._back = pmui.Button(label="Go back", on_click=lambda _: self._set(design=tuning.pinned), **look)
        self._unpin = pmui.Button(label="Unpin", on_click=lambda _: self._set(pinned=None), **look)
        tuning.param.watch(lambda *_: self._show(), ["design", "pinned"])
        self._show()

    def __panel__(self) -> pn.Column:
        return shell.card(self._differences, shell.row(self._pin, self._back, self._unpin), title="Compare with a pin")

    def _set(self, **changes: Any) -> None:
        self._tuning.param.update(**changes)

    def _show(self) -> None:
        design, pinned = self._tuning.design, self._tuning.pinned
        self._pin.visible, self._unpin.visible = design != pinned, pinned is not None
        self._back.visible = self._tuning.other is not None
        if self._tuning.other is None:
            self._differences.object = tag("small", "Pinned. Now make an edit." if pinned else _HINT)
            return
        old, new = dict(_keys(pinned.to_dict())), dict(_keys(design.to_dict()))
        changed = [key for key in new | old if old.get(key) != new.get(key)]
        lines = [
            tag(
                "div",
                tag("div", tag("b", key)),
                tag("s", _short(old.get(key)), class_="muted"),
                " ",
                _short(new.get(key)),
            )
            for key in changed[:_MOST_SHOWN]
        ]
        more = len(changed) - len(lines)
        self._differences.object = tag("div", *lines, f"and {more} more" if more else "", style="font-size: 12px")


def _keys(tables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, table in tables.items():
        if isinstance(table, Mapping):
            yield from ((f"{name}.{key}", value) for key, value in table.items())
        else:
            yield name, table


def _short(value: Any) -> str:
    text = write_value(value) or "(none)"
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "…"
