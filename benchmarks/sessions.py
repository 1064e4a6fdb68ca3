"""Start-up, and what a session costs besides its trials."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from timing import duration, seconds, table

from fastdash import Design, Observer, Session

Rows = Iterator[tuple[str, str, str, str]]
DESIGN = Design.load("csf").replace(stop=None)


def start_up() -> Rows:
    for name, arguments in {
        "Python alone": ["-c", "pass"],
        "`import fastdash`": ["-c", "import fastdash"],
        "`fastdash --help`": ["-m", "fastdash", "--help"],
        "From nothing to the first trial": ["-c", "import fastdash; fastdash.Session('csf').ask()"],
    }.items():
        yield name, "", duration(seconds(partial(subprocess.check_output, [sys.executable, *arguments]))), ""


def session(trials: int, folder: Path) -> Rows:
    size, path = f"{trials:,} trials", folder / f"{trials}.jsonl"
    with Session(DESIGN, path, seed=1) as running:
        yield (
            "A trial, saved to disk",
            size,
            duration(seconds(partial(Observer(DESIGN).run, running, trials), 1) / trials),
            "",
        )
        yield "`estimate()`, alerts included", size, duration(seconds(running.estimate)), ""
        yield "`threshold()`", size, duration(seconds(running.threshold)), ""
        yield (
            "`check_fit()`, with thresholds",
            size,
            duration(seconds(lambda: running.track().check_fit().threshold)),
            "",
        )
        yield "`undo()`", size, duration(seconds(running.undo)), ""

    def resume() -> None:
        with Session.resume(path) as resumed:
            resumed.threshold()

    yield "`Session.resume`, until it is refitted", size, duration(seconds(resume)), ""


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        table("Start-up and sessions", [*start_up(), *session(200, Path(folder)), *session(2_000, Path(folder))])
