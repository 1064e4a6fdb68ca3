"""Every session in a data folder, whichever program writes it."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fastdash.storage.overview import Overview, Tally


class Listing(NamedTuple):
    sessions: list[Overview]  # the most recently changed first
    unread: int  # older files for which there was no time yet


class Catalogue:
    """All tabs share one, so a file is read once however many are watching."""

    def __init__(self, files: Callable[[], Iterable[Path]]) -> None:
        self._files = files
        self._tallies: dict[Path, Tally] = {}
        self._settled: dict[Path, Overview] = {}  # those that time alone will not change
        self._lock = threading.Lock()

    def look(self, seconds: float = math.inf) -> Listing:
        """Read what has changed, newest first, for about this long at most."""
        with self._lock:
            stamps = {}
            for path in self._files():
                with suppress(OSError):  # deleted meanwhile
                    stat = path.stat()
                    if stat.st_size:  # or it is only just being made
                        stamps[path] = stat.st_size, stat.st_mtime_ns
            newest = sorted(stamps, key=lambda path: -stamps[path][1])
            self._tallies = {path: self._tallies.get(path) or Tally(path) for path in newest}
            deadline, sessions, settled = time.monotonic() + seconds, [], {}
            for path, tally in self._tallies.items():
                if tally.stamp != stamps[path] and time.monotonic() < deadline:
                    tally.read(stamps[path])
                    self._settled.pop(path, None)
                if tally.stamp:
                    sessions.append(self._settled.get(path) or tally.overview())
                    if sessions[-1].state != "running":
                        settled[path] = sessions[-1]
            self._settled = settled
            return Listing(sessions, len(newest) - len(sessions))
