"""`fastdash report`: a session as one HTML file."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("session", metavar="SESSION", help="A session file. It may still be running.")
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="The HTML file to write.")


def run(arguments: Namespace) -> None:
    from fastdash.session import Session

    session = Session.read(arguments.session)  # a wrong name should not wait for Bokeh to load

    from fastdash.storage.export import save
    from fastdash.views.report import report

    save(arguments.output, report(session), encoding="utf-8")
    print(f"Wrote a report on {session.count:,} trials to {arguments.output}.")
