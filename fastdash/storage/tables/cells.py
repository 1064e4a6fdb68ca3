"""What the text of one cell means."""

import re
import unicodedata
from collections.abc import Iterable

from fastdash.errors import InputError, brief

_MISSING = {
    "", "-", "--", ".", "?", "[]", "na", "n/a", "nan", "none", "null", "undefined", "<na>", "missing",
    "timeout", "time out", "no response",
}  # fmt: skip
_SPREADSHEET_ERROR = re.compile(r"#(n/a|[a-z/0]+[!?])")
_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "correct", "hit", "wahr", "vrai"), 1.0),
    **dict.fromkeys(("false", "no", "n", "incorrect", "wrong", "miss", "falsch", "faux"), 0.0),
}
_PLAIN = re.compile(r"[+-]?((\d+\.?\d*|[.,]\d+|\d+,\d+)(e[+-]?\d+)?|inf(inity)?)")
_GROUPED = {  # by the mark between the thousands
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"),
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?"),
}


def plain(cell: str) -> str:
    return (cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-")).strip().casefold()


def key(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", plain(name))


def is_missing(cell: str) -> bool:
    text = plain(cell)
    return text in _MISSING or bool(_SPREADSHEET_ERROR.fullmatch(text))


def number(cell: str, decimal: str = ".") -> float | None:
    """`decimal` only settles what could be read both ways, such as 1,250."""
    text, thousands = plain(cell), "," if decimal == "." else "."
    if thousands in text and _GROUPED[thousands].fullmatch(text):
        text = text.replace(thousands, "")
    return float(text.replace(",", ".")) if _PLAIN.fullmatch(text) else None


def value(cell: str, decimal: str = ".") -> float | None:
    """A number, or a word that stands for 1 or 0."""
    found = number(cell, decimal)
    return _WORDS.get(plain(cell)) if found is None else found


def same(cell: str, other: str) -> bool:
    return plain(cell) == plain(other) or (value(cell) is not None and value(cell) == value(other))


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The mark that these cells use, where they leave no doubt."""
    marked = [text for text in map(plain, cells) if "," in text or "." in text]
    if not any("," in text for text in marked):
        return "."
    readings = {text: (number(text, "."), number(text, ",")) for text in marked}
    numbers = [text for text, reading in readings.items() if reading != (None, None)]
    doubtful = [text for text in numbers if readings[text][0] != readings[text][1]]
    if not doubtful or not any("," in text for text in numbers):
        return "."
    if not any("." in text for text in numbers) and (separator == ";" or len(doubtful) < len(numbers)):
        return ","
    raise InputError(
        f"{brief(doubtful[0])} may have a decimal mark or a mark between thousands. Set --decimal to point or comma."
    )
