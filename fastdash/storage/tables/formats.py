"""From the bytes of a text file, a workbook or a MAT-file to rows of text."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from fastdash.design.tables import MAX_TRIALS
from fastdash.errors import InputError, brief, suggest
from fastdash.storage.tables.cells import number

MAX_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_ROWS = MAX_TRIALS + 1_000
MAX_COLUMNS = 2_000
MAX_NESTING = 8

_SEPARATORS = "\t;,|"  # a tie goes to the first, because commas may also be decimal marks


class Rows(NamedTuple):
    """The rows that are not empty."""

    cells: list[list[str]]
    lines: list[int]  # as an editor or a spreadsheet numbers them
    separator: str = ""


def read_rows(content: bytes, sheet: str | None) -> Rows:
    """The format is told from the content, so a wrong extension does no harm."""
    if len(content) > MAX_BYTES:
        raise InputError(f"the table is over the limit of {MAX_BYTES // 10**6} MB. Split it, or drop unused columns.")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _chosen(_worksheets(content), sheet, "sheets")
    if content.startswith(b"MATLAB "):
        return _chosen(_matrices(content), sheet, "N × 3 arrays")
    return _text(content)


def _check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise InputError(f"the table is over the limit of {MAX_TRIALS:,} rows or {MAX_COLUMNS:,} columns. Split it.")


def _text(content: bytes) -> Rows:
    from charset_normalizer import from_bytes

    _check_size(max(content.count(b"\n"), content.count(b"\r") // 2), 0)
    text = str(from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best() or "")
    text = text.rstrip("\0")  # as a power cut leaves a file
    if content and (not text or text[:1000].count("\0") > 3):
        raise InputError("the file is not a table. Save it as CSV (in UTF-8), TSV, xlsx or a MAT-file.")
    if text.startswith("# Created by Octave") and text.count("# name:") > 1:
        raise InputError("the file is in Octave's own text format. Save it again with save('-v7', ...).")
    if text.lstrip().startswith(("{", "[{")):
        raise InputError("the file is JSON, not a table. Save it as CSV; `fastdash export` does so for a session.")
    separator = _separator(text[:100_000])
    lines = io.StringIO(text, newline=None)
    csv.field_size_limit(MAX_BYTES)
    spaced = (" ".join(line.split()) for line in lines)
    reader = csv.reader(spaced if separator == " " else lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = Rows([], [], separator), 1
    try:
        for row in reader:
            _check_size(len(rows.lines), len(row))
            if "".join(row).strip():
                rows.cells.append(row)
                rows.lines.append(line)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {line} has a quotation mark that is not closed properly. Mend it.") from None
    return rows


def _separator(sample: str) -> str:
    """The one that lays bare the most numbers."""
    lines = re.sub(r'"[^"]*"', "0", sample).splitlines()[:200]

    def merit(separator: str) -> tuple[int, int]:
        cells = [cell for line in lines if separator in line for cell in line.split(separator)]
        return sum(number(cell) is not None for cell in cells), len(cells)

    best = max(_SEPARATORS, key=merit)
    spaced = sum(sum(number(cell) is not None for cell in line.split()) > 1 for line in lines if best not in line)
    return " " if spaced > sum(best in line for line in lines) else best


def _chosen(tables: Mapping[str, Rows], name: str | None, kind: str) -> Rows:
    if name is not None:
        if name not in tables:
            raise InputError(f"--sheet {brief(name)} is not one of the file's {kind}. {suggest(name, tables)}")
        return tables[name]
    if not tables:
        raise InputError(f"the file has no {kind} with trials in them.")
    if len(tables) > 1:
        raise InputError(f"the file has several {kind}: {', '.join(list(tables)[:12])}. Set --sheet to one of them.")
    return next(iter(tables.values()))


def _worksheets(content: bytes) -> dict[str, Rows]:
    from python_calamine import CalamineError, load_workbook

    sheets = {}
    try:
        if content.startswith(b"PK"):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
            if unpacked > MAX_UNPACKED_BYTES:
                raise InputError(f"the workbook unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB. Save it as CSV.")
        book = load_workbook(io.BytesIO(content))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            _check_size(sheet.height, sheet.width)
            sheets[name] = _as_text(sheet.to_python(), 1 + (sheet.start or (0,))[0])
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"the workbook cannot be read ({error}). Save it again as xlsx or CSV.") from None
    return {name: rows for name, rows in sheets.items() if _has_trials(rows)}


def _has_trials(rows: Rows) -> bool:
    """False for a sheet of notes."""
    numbers = (sum(number(cell) is not None for cell in row) for row in rows.cells[:200] if len(row) > 1)
    return sum(numbers) > 1


def _matrices(content: bytes) -> dict[str, Rows]:
    from scipy.io import loadmat

    try:
        variables = loadmat(io.BytesIO(content), struct_as_record=False)
    except Exception:  # SciPy raises a dozen kinds, for damage and for version 7.3 alike
        raise InputError("the MAT-file is damaged, or of version 7.3. Save it again with save(..., '-v7').") from None
    found = dict(pair for name, variable in variables.items() for pair in _arrays(name, variable, 0))
    toolbox = {name: array for name, array in found.items() if name.endswith(".data")}
    for array in found.values():
        _check_size(len(array), 3)
    return {name: _as_text(array.tolist(), 1) for name, array in (toolbox or found).items()}


def _arrays(name: str, variable: Any, depth: int) -> Iterator[tuple[str, Any]]:
    """Every N × 3 array in a variable, named as Matlab would name it."""
    if depth > 2 * MAX_NESTING:
        return
    for field in getattr(variable, "_fieldnames", ()):
        yield from _arrays(f"{name}.{field}", getattr(variable, field), depth + 1)
    if not isinstance(variable, np.ndarray):
        return
    if variable.dtype == object:
        for i, item in enumerate(variable.ravel("F"), 1):
            yield from _arrays(f"{name}({i})" if variable.size > 1 else name, item, depth + 1)
    elif variable.dtype.kind in "fiu" and variable.ndim == 2 and variable.size and 3 in variable.shape:
        yield name, variable if variable.shape[1] == 3 else variable.T


def _as_text(values: list[list[Any]], first_line: int) -> Rows:
    kept = [(line, row) for line, row in enumerate(values, first_line) if any(cell != "" for cell in row)]
    cells = [[repr(v).removesuffix(".0") if isinstance(v, float) else str(v) for v in row] for _, row in kept]
    return Rows(cells, [line for line, _ in kept])
