"""`fastdash follow`: keep a session in step with a table that another program is writing."""

import argparse
import sys
import time
from contextlib import closing
from pathlib import Path

from fastdash import schema
from fastdash.cli.fit import add_columns
from fastdash.cli.serve import add_data_dir
from fastdash.design import Design
from fastdash.storage.follow import PERIOD, Follower
from fastdash.storage.lab import Lab
from fastdash.storage.tables import Columns

_OPTIONS = ("x", "y", "response", "positive", "where", "decimal")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("design", metavar="DESIGN", help="A preset's name, or a design file.")
    parser.add_argument("table", metavar="TABLE", help="The CSV or TSV. It need not exist yet.")
    parser.add_argument("--name", help="The session's name. By default, the table's.")
    add_data_dir(parser)
    add_columns(parser, *_OPTIONS)


def run(arguments: argparse.Namespace) -> None:
    design, table = Design.load(arguments.design), Path(arguments.table).resolve()
    chosen = {name: value for name in _OPTIONS if (value := getattr(arguments, name)) is not None}
    follower = Follower(table, schema.parse(Columns, chosen, "options"))
    follower.rows(design)  # a wrong column is refused before a session is made
    info = {"name": arguments.name or table.stem, "follows": str(table)}
    with closing(Lab(arguments.data_dir)) as lab:
        id = _earlier(lab, design, info) or lab.create(design, info["name"], info=info)
        print(f"Following {table} into {lab.path(id)}. Press Ctrl+C to stop.", flush=True)
        said: set[str] = set()
        with lab.open(id) as session:
            while True:
                while follower.behind and follower.step(session):
                    print(f"Trial {session.count}", flush=True)
                news = [*follower.notes, *filter(None, [session.info.get("table_problem")])]
                for line in (line for line in news if line not in said):
                    print(line, file=sys.stderr, flush=True)
                said = set(news)
                time.sleep(PERIOD)


def _earlier(lab: Lab, design: Design, info: dict[str, str]) -> str | None:
    """The same command again carries on where it was stopped."""
    for session in lab.catalogue.look().sessions:
        if session.follows and session.title == info["name"]:
            stored = lab.read(session.id)
            if stored.info["follows"] == info["follows"] and stored.design == design:
                return session.id
    return None
