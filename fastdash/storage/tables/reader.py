"""From a sheet's rows to trials. Every row becomes trials, is listed as skipped, or stops the reading."""

import re
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from fastdash.design.tables import MAX_TRIALS
from fastdash.errors import InputError, brief
from fastdash.models.arrays import Array
from fastdash.storage.tables import cells
from fastdash.storage.tables.columns import Columns, column, first, formula, participant_column
from fastdash.storage.tables.sheet import Sheet, Source
from fastdash.storage.tables.table import TrialTable


def read_trials(source: Source | Sheet, columns: Columns | None = None, **options: Any) -> TrialTable:
    """The trials in a path, a file's content or a loaded sheet. `options` are the fields of `Columns`."""
    columns = columns or Columns(**options)
    if not isinstance(source, Sheet):
        wanted = [name for name in (columns.x, columns.y, columns.response) if name]
        source = Sheet.load(source, columns.sheet, wanted)
    return _Reading(source, columns.completed(source)).table()


def _each(function: Callable[[str], Any], texts: Array, kind: type) -> Array:
    """Columns repeat their values, so each distinct one is read once."""
    known = {text: function(text) for text in set(texts)}
    return np.array([known[text] for text in texts], kind)


def _listed(texts: Any) -> str:
    distinct = sorted(set(texts))
    return ", ".join(text[:20] for text in distinct[:6]) + (", ..." if len(distinct) > 6 else "")


class _Reading:
    def __init__(self, sheet: Sheet, columns: Columns) -> None:
        self.sheet, self.columns = sheet, columns
        self.lines, self.kept = np.array(sheet.lines, int), np.ones(len(sheet.rows), bool)
        self.skipped: dict[str, list[int]] = {}
        for role in ("y", "response"):
            if not getattr(columns, role):
                known = ", ".join(sheet.names[:40])
                raise InputError(f"the table has no column {role!r}. Set --{role} to one of: {known}.")
        given = {role: text for role in ("x", "y", "response", "total") if (text := getattr(columns, role))}
        self.compared = "==" in given["response"]
        self.formulas = {r: None if "==" in text else formula(sheet, text, r) for r, text in given.items()}
        self.texts: dict[str, dict[str, Array]] = {}  # by role, the cells of each column that it uses
        for role, text in given.items():
            parsed = self.formulas[role]
            names = parsed.names if parsed else text.split("==", 1) if role == "response" else [text]
            self.texts[role] = {name.strip(): self.column(name.strip(), role) for name in names}

    def column(self, name: str, role: str) -> Array:
        return np.array(column(self.sheet, name, role), object)

    def skip(self, rows: Array, reason: str) -> None:
        if (rows := rows & self.kept).any():
            self.skipped.setdefault(reason, []).extend(self.lines[rows].tolist())
            self.kept &= ~rows

    def refuse(self, rows: Array, problem: Callable[[int], str]) -> None:
        for row in np.flatnonzero(rows & self.kept)[:1]:
            raise InputError(f"line {self.lines[row]}: {problem(row)}")

    def table(self) -> TrialTable:
        self.drop_other_rows()
        used = {cell for texts in self.texts.values() for own in texts.values() for cell in own[self.kept]}
        marks = {"point": ".", "comma": ","}
        self.decimal = marks.get(self.columns.decimal or "") or cells.decimal_mark(sorted(used), self.sheet.separator)
        values = {role: self.numbers(role) for role in self.texts if role != "response"}
        response = self.responses()
        for role, numbers in {**values, "response": response}.items():
            self.skip(~np.isfinite(numbers), f"{role} is not finite")
        if "total" in values:
            rows, response = self.expand(response, values["total"])
        else:
            if ((response < 0) | (response > 1))[self.kept].any():
                self.refuse_coding((response < 0) | (response > 1))
            rows = np.flatnonzero(self.kept)
            response = response[rows]
        if len(rows) > MAX_TRIALS:
            raise InputError(f"the table has {len(rows):,} trials; the limit is {MAX_TRIALS:,}. Split it.")
        track = first(self.sheet, "track")
        return TrialTable(
            values["x"][rows] if "x" in values else None,
            values["y"][rows],
            response,
            self.lines[rows],
            self.participants(rows),
            self.column(track, "where")[rows] if track else None,
            self.columns,
            self.skipped,
            self.sheet.above,
        )

    def drop_other_rows(self) -> None:
        used = {name: texts for own in self.texts.values() for name, texts in own.items()}
        wordy = np.ones_like(self.kept)
        for role, own in self.texts.items():
            read = cells.value if role == "response" else cells.number
            for texts in own.values():
                wordy &= np.isnan(_each(read, texts, float))
        header = self.sheet.names
        for row in np.flatnonzero(wordy):
            again = [cell.strip() for cell in self.sheet.rows[row]]
            if any(name in header and header.index(name) != i for i, name in enumerate(again) if name in used):
                raise InputError(f"line {self.lines[row]}: a second header has another order. Split the table there.")
        comment = np.array([row[0][:2].strip() in ("#", "%") for row in self.sheet.rows], bool)
        self.skip(wordy | comment, "not a trial")
        for condition in [self.columns.where] if isinstance(self.columns.where, str) else self.columns.where or ():
            self.skip(~self.meets(condition), f"not {condition}")
        for name, texts in used.items():
            self.skip(_each(cells.is_missing, texts, bool), f"no {name}")
        if practice := first(self.sheet, "practice", "is practice"):
            self.skip(_each(cells.value, self.column(practice, "where"), float) == 1, "practice")
        self.refuse(
            np.array([bool("".join(row[len(header) :]).strip()) for row in self.sheet.rows], bool),
            lambda _: f"it has more cells than the {len(header)} columns. With decimal commas, separate by semicolons.",
        )

    def meets(self, condition: str) -> Array:
        if not (match := re.fullmatch(r"(.+?)(!=|==?)(.*)", condition)):
            raise InputError(f"--where needs the form COLUMN=VALUE or COLUMN!=VALUE, not {brief(condition)}.")
        name, sign, wanted = match.groups()
        return _each(lambda cell: cells.same(cell, wanted), self.column(name, "where"), bool) != (sign == "!=")

    def numbers(self, role: str) -> Array:
        read = cells.value if role == "response" else cells.number
        values = {name: _each(lambda c: read(c, self.decimal), own, float) for name, own in self.texts[role].items()}
        parsed = self.formulas[role]
        for name, own in self.texts[role].items():
            for row in np.flatnonzero(np.isnan(values[name]) & self.kept)[:1]:
                if role == "response" and not parsed:
                    self.refuse_coding(np.isnan(values[name]))
                problem = f"{name} is {brief(own[row])}, which is not a number"
                raise InputError(f"line {self.lines[row]}: {problem}. Mend the cell, or empty it to skip the row.")
        return np.broadcast_to(parsed(**values) if parsed else next(iter(values.values())), self.kept.shape)

    def responses(self) -> Array:
        positive, own = self.columns.positive, list(self.texts["response"].values())
        if self.compared:
            return np.array([cells.same(a, b) for a, b in zip(own[0], own[-1], strict=True)], float)
        if positive is None:
            return self.numbers("response")
        if self.formulas["response"]:
            raise InputError("--positive needs a column of responses, not a formula. Leave out one of the two.")
        chosen = _each(lambda cell: cells.same(cell, str(positive)), own[0], bool)
        others = sorted(set(own[0][self.kept & ~chosen]))
        if not all(cells.same(other, others[0]) for other in others):
            raise InputError(
                f"besides {brief(positive)}, the responses are {_listed(others)}. Set --positive to one of just two "
                f"values, and leave out any others with --where {self.columns.response}!=VALUE."
            )
        return chosen.astype(float)

    def refuse_coding(self, wrong: Array) -> NoReturn:
        name, line = self.columns.response, self.lines[wrong & self.kept][0]
        if self.formulas["response"]:
            raise InputError(f"line {line}: {name} is not between 0 and 1. Change --response.")
        texts = next(iter(self.texts["response"].values()))
        seen, odd = set(texts[self.kept]), texts[wrong & self.kept][0]
        scored = first(self.sheet, "correct")
        if scored and scored != name:
            mend = f"Set --response to {scored}, or --positive to the value that counts as 1."
        elif len(seen) <= 2:
            mend = "Set --positive to the value that counts as 1."
        else:
            blocks = "" if self.sheet.headed else ", --y to column1 and --response to column2"
            mend = f"Leave it out with --where {name}!={odd[:20]}; for block counts, set --total{blocks}."
        coded = f"{name} is coded {_listed(seen)}"
        raise InputError(f"line {line}: {brief(odd)} is not a response such as 1/0 or yes/no ({coded}). {mend}")

    def expand(self, correct: Array, total: Array) -> tuple[Array, Array]:
        """Each block as its trials. Their order is not known, so they are spread evenly, which raises no alert."""
        if (correct[self.kept] <= 1).all() and (correct[self.kept] % 1).any():  # proportions
            correct = np.round(np.where(self.kept, correct, 0) * np.where(self.kept, total, 0))
        self.refuse(
            (correct != np.round(correct)) | (total != np.round(total)) | (correct < 0) | (correct > total),
            lambda row: f"{correct[row]:g} correct of {total[row]:g} is not a count. Check --response and --total.",
        )
        self.skip(total == 0, "a block of no trials")
        if (size := total[self.kept].sum()) > MAX_TRIALS:
            raise InputError(f"the blocks hold {size:,.0f} trials; the limit is {MAX_TRIALS:,}. Check --total.")
        counts = total[self.kept].astype(int)
        rows = np.repeat(np.flatnonzero(self.kept), counts)
        place = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
        order = np.argsort((place + 0.5) / total[rows], kind="stable")
        rows, place = rows[order], place[order]
        return rows, (place + 1) * correct[rows] // total[rows] - place * correct[rows] // total[rows]

    def participants(self, rows: Array) -> Array | None:
        if self.columns.by:
            who = self.column(self.columns.by, "by")
            self.refuse(who == "", lambda _: f"{self.columns.by} is empty. Fill it in, or change --by.")
            return who[rows]
        name = None if self.columns.pool else participant_column(self.sheet)
        if name and len(who_is := set(self.column(name, "by")[rows]) - {""}) > 1:
            raise InputError(
                f"the table has {len(who_is)} participants ({name}: {_listed(who_is)}). Set --by {name} to fit each, "
                f"--where {name}={min(who_is)[:20]} to fit one, or --pool to fit them as one."
            )
        return None
