"""`fastdash fit`: a design and a table of trials give estimates."""

import dataclasses
import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from fastdash.cli.progress import progress_bar
from fastdash.design import Design
from fastdash.errors import InputError
from fastdash.storage.export import results_csv, save
from fastdash.storage.tables import Columns, read_trials

_FORMS: dict[str, dict[str, Any]] = {
    "positive": {"metavar": "VALUE"},
    "where": {"metavar": "COL=VALUE", "action": "append"},
    "pool": {"action": "store_true"},
    "sheet": {"metavar": "NAME"},
    "decimal": {"choices": ("point", "comma")},
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("design", metavar="DESIGN", help="A preset's name, or a design file.")
    parser.add_argument("data", metavar="DATA", help="The trials, as CSV, TSV, xlsx or a MAT-file.")
    add_columns(parser)
    parser.add_argument("--json", action="store_true", help="Print the summary as JSON; with --by, one for each.")
    parser.add_argument("-o", "--output", metavar="FILE", help="Also write a CSV with one row of results for each fit.")


def add_columns(parser: ArgumentParser, *only: str) -> None:
    """An option for each field of `Columns`, or for these only."""
    for field in dataclasses.fields(Columns):
        if field.name in only or not only:
            form = _FORMS.get(field.name, {"metavar": "COL"})
            parser.add_argument(f"--{field.name}", help=field.metadata["help"], **form)


def run(arguments: Namespace) -> None:
    design = Design.load(arguments.design)
    columns = Columns(**{field.name: getattr(arguments, field.name) for field in dataclasses.fields(Columns)})
    table = read_trials(arguments.data, columns)
    output = arguments.output and Path(arguments.output)
    if (
        output
        and output.exists()
        and any(Path(p).exists() and output.samefile(p) for p in (arguments.data, arguments.design))
    ):
        raise InputError(f"{output} is an input of this fit. Choose another name for the results.")
    with progress_bar(len(table)) as bar:
        estimates = {who: part.fit(design, bar.update).estimate() for who, part in table.by_participant().items()}
    if output:
        save(output, results_csv(estimates, columns.by or "participant"))
    for note in table.notes(design):
        print(note, file=sys.stderr)
    if arguments.json:
        summaries = [{"participant": who, **estimate.to_dict()} for who, estimate in estimates.items()]
        print(json.dumps(summaries if columns.by else estimates[""].to_dict(), indent=2))
    else:
        print("\n".join(results_csv(estimates, columns.by).split("\r\n")[:-1]) if columns.by else estimates[""])
