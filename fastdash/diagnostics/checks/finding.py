"""What a check reports."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fastdash.design import Design
from fastdash.models.arrays import rounded


@dataclass(frozen=True)
class Mend:
    label: str
    changes: Mapping[str, Any]  # for `Design.replace`

    def apply(self, design: Design) -> Design:
        return design.replace(**self.changes)


@dataclass(frozen=True)
class Finding:
    code: str
    key: str  # of the design, where the mistake probably is
    message: str
    mends: tuple[Mend, ...] = ()  # each removes the finding


def outwards(low: float, high: float) -> list[float]:
    """Round numbers a little outside these. An end that is above 0 stays so."""
    unit = 10.0 ** math.floor(math.log10((high - low) / 5)) if high > low else 1.0
    lower = unit if low <= 0 or low >= unit else 10.0 ** math.floor(math.log10(low))
    return [rounded(math.floor(low / lower) * lower, 12), rounded(math.ceil(high / unit) * unit, 12)]


def new_prior(name: str, kind: str, numbers: Any) -> Mend:
    return Mend(f"Set {name} to {kind} = {_written(numbers)}", {"parameters": {name: {kind: numbers}}})


def new_range(axis: str, ends: list[float]) -> Mend:
    changes = {"range": ends, "levels": None} | ({"step": None} if axis == "y" else {})
    return Mend(f"Set the range of {axis} to {_written(ends)}", {axis: changes})


def new_levels(axis: str, levels: list[float]) -> Mend:
    shown = _written(levels) if len(levels) <= 10 else f"[{levels[0]:g}, ..., {levels[-1]:g}]"
    return Mend(f"Set the levels of {axis} to {shown}", {axis: {"levels": levels, "range": None}})


def _written(numbers: Any) -> str:
    return f"[{', '.join(f'{n:g}' for n in numbers)}]" if isinstance(numbers, list) else f"{numbers:g}"
