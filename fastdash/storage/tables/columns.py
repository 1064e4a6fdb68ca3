"""Which columns hold what: the user's choices, and the usual names that stand in for them."""

import re
from dataclasses import dataclass, replace

from fastdash import schema
from fastdash.errors import InputError, brief, suggest
from fastdash.models.formula import Formula
from fastdash.schema import choice, option
from fastdash.storage.tables import cells
from fastdash.storage.tables.sheet import Sheet

_LEVELS = ("y", "level", "intensity", "stimulus level", "stim level")
_COUNTS = ("correct", "n correct", "num correct", "n yes", "num pos", "hits", "proportion correct", "p correct")
_TOTALS = ("total", "n total", "n trials", "num trials", "out of", "out of num", "trials", "n")
_PARTICIPANTS = [
    f"{who} {suffix}"
    for who in ("participant", "subject", "observer", "subj", "sub", "ppt")
    for suffix in ("", "id", "nr", "no", "number", "code", "name")
] + ["prolific pid", "pid", "worker id", "id"]


@dataclass(frozen=True)
class Columns:
    """How to read a table. Each is also an option of `fastdash fit`, and a field of the upload form."""

    x: str | None = option(schema.text, "The column of x, or a formula of columns. By default, x.", None)
    y: str | None = option(schema.text, "The column of y, or a formula such as A / B. By default, y.", None)
    response: str | None = option(
        schema.text, "The column of responses, a formula such as 1 - R, or key == answer. By default, response.", None
    )
    total: str | None = option(
        schema.text, "For block counts: the column of trials per block. The response is then the number correct.", None
    )
    positive: str | None = option(schema.text, "The response that counts as 1, such as 2 or left.", None)
    where: tuple[str, ...] | None = option(
        schema.one_or_many(schema.text), "Keep only some rows, as in subject=p01 or block!=warmup.", None
    )
    by: str | None = option(schema.text, "The column of participants, to fit each one separately.", None)
    pool: bool = option(schema.flag, "Fit several participants as if they were one.", False)
    sheet: str | None = option(schema.text, "The sheet of a workbook, or the variable of a MAT-file.", None)
    decimal: str | None = choice(("point", "comma"), "The decimal mark, where 1,250 could be read both ways.", None)

    def completed(self, sheet: Sheet) -> "Columns":
        """With the usual names for what was not chosen. What the sheet does not have stays None."""
        if not sheet.headed:
            roles = {2: ("y", "response"), 3: ("x", "y", "response")}.get(len(sheet.names), ())
            chosen = {self.x, self.y, self.response, self.total}
            free = {role: name for role, name in zip(roles, sheet.names, strict=False) if name not in chosen}
            return replace(self, **{role: getattr(self, role) or name for role, name in free.items()})  # type: ignore[arg-type]
        done = replace(
            self,
            x=self.x or first(sheet, "x"),
            y=self.y or first(sheet, *_LEVELS),
            response=self.response or first(sheet, "response", *_COUNTS),
        )
        return replace(done, total=done.total or done._usual_total(sheet))

    def _usual_total(self, sheet: Sheet) -> str | None:
        """A column named `n` or `total` may also number the trials, so there must be other signs of counts."""
        if cells.key(self.response or "") not in map(cells.key, _COUNTS) or self.positive:
            return None
        total, at = first(sheet, *_TOTALS), sheet.find(self.response or "")
        if total is None or at is None:
            return None
        bare = cells.key(total) == "total" and len(sheet.names) == 3 + bool(self.x)
        return total if bare or any(cells.number(cell) not in (0, 1, None) for cell in sheet.column(at)) else None


def first(sheet: Sheet, *names: str) -> str | None:
    """The first of these that the sheet has, as it spells it."""
    return next((sheet.names[at] for name in names if (at := sheet.find(name)) is not None), None)


def participant_column(sheet: Sheet) -> str | None:
    name = first(sheet, *_PARTICIPANTS)
    numbers_trials = name and cells.key(name) == "id" and 2 * len(set(column(sheet, name, "by"))) > len(sheet.rows)
    return None if numbers_trials else name


def column(sheet: Sheet, name: str, role: str) -> list[str]:
    if (at := sheet.find(name)) is None:
        hint = suggest(name, sheet.names[:40])
        raise InputError(f"the table has no column {brief(name)}. Set --{role} to another. {hint}")
    return sheet.column(at)


def formula(sheet: Sheet, text: str, role: str) -> Formula | None:
    """None where the text is simply a column's name."""
    named = text.strip() in sheet.names or cells.plain(text) in map(cells.plain, sheet.names)
    if named or re.fullmatch(r"\s*[^\W\d][\w. ]*", text):
        return None
    try:
        return Formula(text)
    except InputError as error:
        raise InputError(f"--{role} is neither a column nor a formula: {error}") from None
