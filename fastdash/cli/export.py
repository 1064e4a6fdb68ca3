"""`fastdash export`: a session as a tidy CSV."""

from argparse import ArgumentParser, Namespace

from fastdash.cli.progress import progress_bar
from fastdash.session import Session
from fastdash.storage.export import save, session_csv


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("session", metavar="SESSION", help="A session file. It may still be running.")
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="The CSV to write.")


def run(arguments: Namespace) -> None:
    session = Session.read(arguments.session)
    trials = len(session.answered)
    with progress_bar(trials) as bar:
        save(arguments.output, session_csv(session, bar.update))
    print(f"Wrote {trials:,} trials to {arguments.output}.")
