"""Keeping a session in step with a table of trials that another program is appending to."""

import json
import logging
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

import numpy as np

from fastdash.design import Design
from fastdash.errors import FileError, InputError, brief, suggest
from fastdash.session import Session
from fastdash.storage.lab import Lab, NotFound
from fastdash.storage.tables import MAX_BYTES, Columns, read_trials

SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
MAX_FOLLOWED = 50
PERIOD = 0.5  # seconds between looks at a table
_BATCH = 200  # trials in one step, so that a long table does not hold up the others

Row = tuple[float, float, float, str | None, int]  # x, y, response, track, line


class Follower:
    """The table is only read. A row counts once its line has ended, so half of one is never taken for a trial."""

    def __init__(self, table: Path, columns: Columns) -> None:
        self.table, self.columns = table, columns
        self.notes: list[str] = []  # on the rows that were skipped
        self._done: tuple[int, int] | None = None  # the file's size and time of change, when last in step

    @property
    def behind(self) -> bool:
        return self._stamp() != self._done

    def rows(self, design: Design) -> list[Row]:
        """Empty until the file has two lines: one alone cannot show what is a header."""
        try:
            with self.table.open("rb") as file:
                content = file.read(MAX_BYTES + 2)
        except FileNotFoundError:
            return []
        except OSError as error:
            raise FileError(f"cannot read {self.table.name}: {error.strerror}.") from None
        if len(content) <= MAX_BYTES:
            end = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
            content = content[: end + (end % 2 and content.startswith(b"\xff\xfe"))]  # UTF-16 ends a line in two bytes
        if len(content[:100_000].strip(b"\r\n\0").splitlines()) < 2:
            return []
        table = read_trials(content, self.columns)
        if len(table.by_participant()) > 1:
            raise InputError("the table has several participants. Follow one of them, with --where.")
        self.notes = table.notes(design)
        tracks = table.track if design.tracks and table.track is not None else np.full(len(table), None)
        return list(zip(*(column.tolist() for column in (*table.data(design), tracks, table.lines)), strict=True))

    def step(self, session: Session) -> int:
        """Tell the session what is new, and say how many trials. A fault stays in its `info` until it is mended."""
        stamp: tuple[int, int] | None = self._stamp()
        problem, before = None, len(session.answered)
        try:
            if not self._tell(session):
                stamp = None
        except FileError as error:  # as when another program has it locked: try again, changed or not
            stamp, problem = None, str(error)
        except InputError as error:
            problem = f"{self.table.name} cannot be followed: {error}"
        said = {"table_problem": problem, "table_notes": " ".join(self.notes) or None}
        if news := {key: text for key, text in said.items() if text != session.info.get(key)}:
            session.note(**news)
        self._done = stamp
        return len(session.answered) - before

    def _tell(self, session: Session) -> bool:
        """False if there is more for the next step."""
        rows, told = self.rows(session.design), session.answered
        for trial, row in zip(told, rows, strict=False):
            if trial[1:4] != row[:3]:
                raise InputError(
                    f"line {row[4]} has changed since it was read. Follow the table again, under a new name."
                )
        for x, y, response, track, line in rows[len(told) : len(told) + _BATCH]:
            try:
                session.tell(response, x=x, y=y, table_line=line, **({"track": track} if track else {}))
            except InputError as error:
                raise type(error)(f"line {line}: {error}") from None
        return len(rows) <= len(told) + _BATCH

    def _stamp(self) -> tuple[int, int]:
        with suppress(OSError):
            stat = self.table.stat()
            return stat.st_size, stat.st_mtime_ns
        return 0, 0


def tables(lab: Lab) -> list[str]:
    """Those that a page may follow: only the data folder's own."""
    return sorted(p.name for p in lab.folder.glob("[!.]*") if p.suffix.lower() in SUFFIXES and p.is_file())


def start(lab: Lab, design: Design, table: str, columns: Columns, name: str | None = None) -> str:
    """A new session, which the server keeps in step from now on, also after a restart."""
    if table not in tables(lab):
        raise InputError(f"the data folder has no table {brief(table)}. {suggest(table, tables(lab))}")
    if len(followed(lab)) >= MAX_FOLLOWED:
        raise InputError(f"{MAX_FOLLOWED} tables are being followed, which is the limit. Stop following one.")
    Follower(lab.folder / table, columns).rows(design)
    id = lab.create(design, name or Path(table).stem, info={"follows": table})
    _orders(lab).mkdir(exist_ok=True)
    draft = _orders(lab) / f".{id}"
    draft.write_text(json.dumps({"table": table, "columns": asdict(columns)}))
    draft.replace(_orders(lab) / id)
    return id


def stop(lab: Lab, id: str) -> None:
    if id in followed(lab):
        with lab.open(id) as session:
            (_orders(lab) / id).unlink(missing_ok=True)
            session.end("no longer followed")


def followed(lab: Lab) -> list[str]:
    return [order.name for order in _orders(lab).glob("[!.]*")]


class Followers:
    """Carries out what `start` ordered. The server calls `step` every so often."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._each: dict[str, Follower] = {}

    def step(self) -> None:
        earlier, self._each = self._each, {}
        for id in followed(self._lab):
            order = _orders(self._lab) / id
            try:
                self._lab.path(id)
                follower = self._each[id] = earlier.get(id) or self._follower(order)
                if follower.behind:
                    with self._lab.open(id) as session:
                        follower.step(session)
            except NotFound:
                order.unlink(missing_ok=True)
            except (ValueError, OSError) as error:
                _warn_once(f"{id} is not in step with its table: {error}")

    def _follower(self, order: Path) -> Follower:
        fields = json.loads(order.read_text())
        return Follower(self._lab.folder / fields["table"], Columns(**fields["columns"]))


@lru_cache(MAX_FOLLOWED)
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


def _orders(lab: Lab) -> Path:
    return lab.folder / ".follow"
