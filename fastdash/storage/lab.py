"""The data folder and the sessions that are open in it. Any thread may call any method."""

import math
import os
import re
import secrets
import threading
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from fastdash.design import Design
from fastdash.errors import FileError, InputError, brief
from fastdash.lattice import grid
from fastdash.models.model import SHAPE_PARAMETERS
from fastdash.session import Session
from fastdash.session.results import SessionFile
from fastdash.storage.catalogue import Catalogue

SUFFIX = ".jsonl"
MAX_OPEN = 500
MAX_POINTS = 2 * grid.MAX_NODES  # in the lattices of all open sessions together
MAX_NAME = 200
IDLE = 30  # seconds, after which an open session gives way to a new one

_THRESHOLD_POINTS = 200  # roughly, where a design does not say
_FILE_NAME = re.compile(r"(?!\.)[^/\\:\x00-\x1f\ud800-\udfff]{1,240}")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_KEY = re.compile(r"[0-9a-f]{32}")


class NotFound(InputError):
    """No such session."""


class Conflict(InputError):
    """The session is not in a state to do that."""


class Busy(InputError):
    """A limit is reached for now. The same call may work later."""


@dataclass
class _Open:
    session: Session
    points: int
    used: float = field(default_factory=time.monotonic)


class Lab:
    """A session's id is its file's name without the suffix. A session that was put away reopens on demand."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser().resolve()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FileError(f"cannot use {folder} as the data folder: {error.strerror}. Choose another.") from None
        self.catalogue = Catalogue(self._files)
        self._links = self.folder / ".links"
        self._open: dict[str, _Open] = {}
        self._locks: WeakValueDictionary[str, Any] = WeakValueDictionary()
        self._guard = threading.Lock()
        self._admitting = threading.RLock()

    def create(
        self, design: Design, name: str | None = None, seed: int | None = None, info: dict[str, Any] | None = None
    ) -> str:
        """Start a saved session and give its id: a safe form of `name`, numbered if that is taken."""
        if name is not None and (not isinstance(name, str) or len(name) > MAX_NAME):
            raise InputError(f"name must be text of {MAX_NAME} characters at most, not {brief(name)}.")
        stem = _slug(name or "") or f"{_slug(design.name.lower()) or 'session'}-{time.strftime('%Y%m%d-%H%M%S')}"
        with self._admitting:
            points = self._make_room(design)
            ids = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
            id = next(id for id in ids if id not in self._open and not os.path.lexists(self._file(id)))
            (self._links / f"{id}.key").unlink(missing_ok=True)  # a deleted namesake's link must not reach this one
            with self._lock(id):
                session = Session(design, self._file(id), seed, info=({"name": name} if name else {}) | (info or {}))
                self._open[id] = _Open(session, points)
        return id

    @contextmanager
    def open(self, id: str) -> Iterator[Session]:
        """The session, for this thread alone until the block ends. Do not keep it afterwards."""
        path = self.path(id)
        with self._lock(id):
            held = self._open.get(id) or self._resume(id, path)
            try:
                yield held.session
            finally:
                held.used = time.monotonic()

    def read(self, id: str) -> SessionFile:
        """A reader of the caller's own, which cannot change the session. Follow it with `refresh`."""
        return SessionFile(self.path(id))

    @contextmanager
    def results(self, id: str) -> Iterator[Session | SessionFile]:
        """As `read`, but spares the refit if the session is open here."""
        with self._lock(id):
            if held := self._open.get(id):
                yield held.session
                return
        yield self.read(id)

    def path(self, id: str) -> Path:
        if not (_FILE_NAME.fullmatch(id) and os.path.isfile(self._file(id))):  # noqa: PTH113  (never raises)
            raise NotFound(f"there is no session {brief(id)} in the data folder. Monitor lists those there are.")
        return self._file(id)

    def ids(self) -> list[str]:
        return [path.stem for path in self._files()]

    def participant_link(self, id: str) -> str:
        """The path of the session's participant page. It is the same each time, and after a restart."""
        self.path(id)
        with self._guard:
            record = self._links / f"{id}.key"
            if not (record.exists() and _KEY.fullmatch(key := record.read_text())):
                key = secrets.token_hex(16)
                self._links.mkdir(mode=0o700, exist_ok=True)
                (self._links / key).write_text(id, encoding="utf-8")
                record.write_text(key)
        return f"/p/{key}"

    def participant_session(self, key: str) -> str:
        """The id of the one session that a link's key reaches."""
        with suppress(OSError, NotFound):
            if _KEY.fullmatch(key):
                id = self.path((self._links / key).read_text(encoding="utf-8")).stem
                if (self._links / f"{id}.key").read_text() == key:
                    return id
        raise NotFound("this link is not valid. Ask the experimenter for a new one.")

    def put_away(self, idle: float = IDLE) -> None:
        """Close the sessions that are finished or have been left this long, so that other programs may open them."""
        for id in list(self._open):
            if (lock := self._lock(id)).acquire(blocking=False):
                try:
                    held = self._open.get(id)
                    if held and (time.monotonic() - held.used >= idle or held.session.finished):
                        self._open.pop(id).session.close()
                finally:
                    lock.release()

    def close(self) -> None:
        self.put_away(idle=0)

    def _file(self, id: str) -> Path:
        return self.folder / f"{id}{SUFFIX}"

    def _files(self) -> list[Path]:
        return [path for path in self.folder.glob(f"*{SUFFIX}") if _FILE_NAME.fullmatch(path.stem)]

    def _lock(self, id: str) -> Any:
        with self._guard:
            return self._locks.setdefault(id, threading.RLock())

    def _resume(self, id: str, path: Path) -> _Open:
        try:
            session = Session.resume(path)  # fits nothing yet
        except InputError as error:
            raise Conflict(str(error)) from None
        with self._admitting:
            try:
                self._open[id] = _Open(session, self._make_room(session.design))
            except InputError:
                session.close()
                raise
        return self._open[id]

    def _make_room(self, design: Design) -> int:
        def full() -> bool:
            held = list(self._open.values())
            return len(held) >= MAX_OPEN or points + sum(each.points for each in held) > MAX_POINTS

        if (points := _lattice_points(design)) > MAX_POINTS:
            raise InputError(
                f"the lattices have {points:,} points in all; the limit is {MAX_POINTS:,}. Lower `points`."
            )
        if full():
            self.put_away()
        if full():
            raise Busy(
                f"the limit of {MAX_OPEN} open sessions, or of {MAX_POINTS:,} lattice points among them, is reached. "
                f"End one, or try again when one has been idle for {IDLE} seconds."
            )
        return points


def _lattice_points(design: Design) -> int:
    if design.tracks:
        return sum(map(_lattice_points, design.tracks.values()))
    axes = [grid.points(model) for model in (design.model, *design.setup.rivals.values())]
    points = sum(math.prod(each.values()) for each in axes)
    if design.kind != "fast":  # a lattice more at each x, over one threshold and the psychometric function
        shapes = math.prod(axes[0].get(name, 1) for name in SHAPE_PARAMETERS)
        points += len(design.x.probes) * shapes * axes[0].get("threshold", _THRESHOLD_POINTS)
    return points


def _slug(name: str) -> str:
    """Safe as a file's name on every system, and in an address."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    slug = re.sub(r"[^A-Za-z0-9_]+", "-", letters)[:60].strip("-")
    return f"{slug}_" if _WINDOWS_DEVICE.fullmatch(slug) else slug
