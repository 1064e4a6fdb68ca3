"""Mistakes in a design that is valid, found before anyone's time is spent on it."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from fastdash.design import Design, participant
from fastdash.diagnostics.checks import coverage, lattice, units
from fastdash.diagnostics.checks.finding import Finding, Mend
from fastdash.diagnostics.expectation import Expectation
from fastdash.errors import InputError

__all__ = ["ALL_CLEAR", "Finding", "Mend", "check"]

Check = Callable[[Expectation], Iterable[Finding]]

CHECKS: list[Check] = [
    units.axes,
    units.priors,
    coverage.undefined,
    coverage.unreachable,
    coverage.unidentified,
    lattice.outside,
    lattice.coarse,
]
ALL_CLEAR = "The checks found nothing to mend."
_MOST_MENDS = 2


def check(design: Design | str, wanted: Mapping[str, float] | None = None) -> list[Finding]:
    """`wanted` is the SD to be reached for some parameters, beside any that `[stop]` names."""
    design = Design.load(design)
    if not design.runnable:
        raise InputError("model.threshold only names a Python function. Check the design that has it, from Python.")
    if wanted:
        design = design.replace(stop={"sd": {**(design.stop.sd or {}), **wanted}})
    if not design.tracks:
        return _findings(design)
    by_track = {name: _findings(track) for name, track in design.tracks.items()}
    shared = [found for found in _findings(design) if all(found in own for own in by_track.values())]
    return shared + [_in_track(f, design, name) for name, own in by_track.items() for f in own if f not in shared]


def _findings(design: Design) -> list[Finding]:
    expectation = Expectation(design)
    return [_with_working_mends(found, look, design) for look in CHECKS for found in look(expectation)]


def _with_working_mends(found: Finding, look: Check, design: Design) -> Finding:
    """A check may offer guesses. Only those that make it pass are kept."""
    working: list[Mend] = []
    for mend in found.mends:
        try:
            mended = mend.apply(design)
            cleared = all(other.key != found.key for other in look(Expectation(mended)))
            if cleared and _showable(mended) >= _showable(design):
                working.append(mend)
        except InputError:
            continue
        if len(working) == _MOST_MENDS:
            break
    return replace(found, mends=tuple(working))


def _showable(design: Design) -> bool:
    """Whether a built-in task can show it. A grating has no contrast above 1, however much one would help."""
    try:
        return bool(participant.check(design))
    except InputError:
        return False


def _in_track(found: Finding, design: Design, name: str) -> Finding:
    own = design.to_dict(functions=True)["tracks"][name]
    mends = []
    for mend in found.mends:
        tables = {table: own.get(table, {}) | changes for table, changes in mend.changes.items()}
        placed = replace(mend, changes={"tracks": {name: own | tables}})
        with suppress(InputError):  # a track cannot remove a key that it inherits
            placed.apply(design)
            mends.append(placed)
    return Finding(found.code, f"tracks.{name}.{found.key}", f"Track {name}: {found.message}", tuple(mends))
