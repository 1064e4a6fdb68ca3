"""Trials as read from a table, and their fit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from fastdash.design import Design
from fastdash.errors import InputError
from fastdash.lattice.nodes import Data
from fastdash.models.arrays import Array
from fastdash.procedures.base import Progress
from fastdash.session import Session
from fastdash.storage.tables.columns import Columns

MAX_PARTICIPANTS = 2_000


@dataclass(frozen=True, eq=False)
class TrialTable:
    """It may be empty, as a followed file is at first."""

    x: Array | None  # None where the table has no such column
    y: Array
    response: Array
    lines: Array  # where each trial stands in the file
    participant: Array | None  # only with `by`
    track: Array | None
    columns: Columns  # as used, with the usual names filled in
    skipped: Mapping[str, list[int]]  # the lines, by reason
    above: int  # lines above the table, such as a title

    def __len__(self) -> int:
        return len(self.y)

    def notes(self, design: Design | None = None) -> list[str]:
        """Sentences on what was skipped, and on anything that suggests a wrong column."""
        notes = [f"Passed over {_count(self.above, 'line')} above the table."] if self.above else []
        for reason, lines in self.skipped.items():
            where = ", ".join(map(str, lines[:8])) + (", ..." if len(lines) > 8 else "")
            notes.append(f"Skipped {_count(len(lines), 'row')} ({reason}): line{'s' * (len(lines) > 1)} {where}.")
        if self.columns.total:
            notes.append(f"Read as block counts: {self.columns.response} out of {self.columns.total}.")
        if (self.response % 1).any():
            notes.append("Each graded response counts as one trial. If they are proportions of blocks, set --total.")
        if design and len(self):
            low, high = design.y.span
            if np.mean((self.y < low) | (self.y > high)) > 0.5:
                notes.append(
                    f"Most of {self.columns.y} ({self.y.min():g} to {self.y.max():g}) lies outside the design's y "
                    f"({low:g} to {high:g}). Check the column and its units."
                )
        return notes

    def by_participant(self) -> dict[str, "TrialTable"]:
        """In order of appearance. Without `by`, the whole table under the name ""."""
        if self.participant is None or not len(self):
            return {"": self}
        rows: dict[str, list[int]] = {}
        for row, name in enumerate(self.participant):
            rows.setdefault(name, []).append(row)
        if len(rows) > MAX_PARTICIPANTS:
            raise InputError(
                f"{self.columns.by} has {len(rows):,} values; the limit is {MAX_PARTICIPANTS:,}. Change --by."
            )
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return {who: replace(self, **{name: a[own] for name, a in arrays.items()}) for who, own in rows.items()}  # type: ignore[arg-type]

    def data(self, design: Design) -> Data:
        """x, y and the responses. A design with only one x needs no column for it."""
        if self.x is not None:
            return Data(self.x, self.y, self.response)
        if len(design.x.probes) > 1:
            raise InputError("the table has no column 'x', and the design has several x. Set --x to its column.")
        return Data(np.full(len(self), design.x.span[0]), self.y, self.response)

    def fit(self, design: Design | str, progress: Progress | None = None) -> Session:
        """A session in memory that has been told these trials."""
        design = Design.load(design)
        if not len(self):
            raise InputError(" ".join(["the table has no trials.", *self.notes()]))
        if not design.tracks:
            return Session.fit(design, *self.data(design), progress)
        if self.track is None:
            raise InputError("the design has tracks, so the table needs a column named track.")
        session = Session(design, seed=0)
        for line, track, x, y, response in zip(self.lines, self.track, *self.data(design), strict=True):
            try:  # an export puts ' before a name that a spreadsheet would run
                session.tell(response, x=x, y=y, track=track if track in design.tracks else track.removeprefix("'"))
            except InputError as error:
                raise InputError(f"line {line}: {error}") from None
            if progress:
                progress(1)
        return session


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
