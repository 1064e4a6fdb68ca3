"""Where Live's trials come from: a simulated observer, you, a table, or a session that runs elsewhere."""

import secrets
import time
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from fastdash.design import Design
from fastdash.errors import InputError
from fastdash.session import Session
from fastdash.session.results import Results
from fastdash.session.trial import Trial
from fastdash.simulation.observer import Observer
from fastdash.storage.lab import Lab
from fastdash.storage.tables import TrialTable
from fastdash.views import links

MAX_SIMULATED = 10_000  # trials
MAX_CHANGES = 200  # of design or observer, in one address
MAX_KEPT = 8
_QUIET_CHECK = 20  # seconds between fresh looks at a silent session, which may have earned an alert
MANUAL = {"responses": "given by hand in Live"}

KEPT: OrderedDict[str, Any] = OrderedDict()  # how to reopen the latest things that an address cannot hold


class Feed:
    """Only one thread may use it."""

    mode: str
    design: Design
    observer: Observer | None = None
    notes: Sequence[str] = ()
    fitted: float | None = None  # the share of a long fit that is done; any thread may read it
    _key = ""

    def results(self) -> AbstractContextManager[Results]:
        raise NotImplementedError

    def address(self) -> str:
        """What reopens it."""
        raise NotImplementedError

    def upcoming(self, results: Results) -> Trial | None:
        return results.ask() if isinstance(results, Session) and not results.finished else results.pending

    def advance(self) -> bool:
        """Make one more trial, if it can."""
        return False

    def poll(self) -> bool:
        """Take in what has happened elsewhere, and say whether the page should look again."""
        return False

    def _keep(self, reopen: Any) -> str:
        self._key = key = self._key or secrets.token_hex(8)
        KEPT.pop(key, None)
        KEPT[key] = reopen
        while len(KEPT) > MAX_KEPT:
            KEPT.popitem(last=False)
        return f"/?kept={key}"


class Setting(NamedTuple):
    design: Design
    observer: Design  # whose functions and priors the observer has
    truth: Mapping[str, float]  # the rest are drawn from those priors


class Simulated(Feed):
    """A function of its seed and settings alone, so that an address can hold it."""

    mode = "Simulated"
    observer: Observer

    def __init__(self, seed: int, settings: Mapping[int, Setting], goal: int = 0) -> None:
        """`settings` are keyed by the trial after which each applies, from 0. A link's `goal` is run at once."""
        self.seed, self.settings, self.goal = seed, dict(sorted(settings.items())), goal
        self.session = Session(settings[0].design, seed=seed, info={"responses": "simulated"})
        self._head: str | None = None
        self._adopt(settings[0])

    @property
    def setting(self) -> Setting:
        return self.settings[max(self.settings)]

    @property
    def design(self) -> Design:  # type: ignore[override]
        return self.setting.design

    def results(self) -> AbstractContextManager[Session]:
        return nullcontext(self.session)

    def advance(self) -> bool:
        session = self.session
        if session.finished:
            return False
        if session.count >= MAX_SIMULATED:
            raise InputError(f"Live simulates {MAX_SIMULATED:,} trials at most. Reset, or use Python for more.")
        self.observer.run(session, 1)
        if session.count in self.settings:
            self._adopt(self.settings[session.count])
        return True

    def change(self, setting: Setting) -> None:
        """From now on. The trials so far are refitted."""
        self._adopt(setting)
        count = self.session.count
        self.settings = {at: old for at, old in self.settings.items() if at < count} | {count: setting}
        self._head, self.goal = None, 0

    def address(self) -> str:
        count = max(self.session.count, self.goal)
        try:
            self._head = self._head or self._link()
        except InputError:  # too long for an address
            seed, settings = self.seed, self.settings
            return self._keep(lambda: Simulated(seed, settings, count))
        return f"{self._head}&trial={count}"

    def _link(self) -> str:
        (_, (design, observer, truth)), *later = self.settings.items()
        if len(later) > MAX_CHANGES:
            raise InputError("there are too many changes for an address.")
        changes = [[at, s.design.to_dict(), s.observer.to_dict(), s.truth] for at, s in later]
        return links.live_link(
            design, truth, self.seed, observer=None if observer == design else observer, changes=changes
        )

    def _adopt(self, setting: Setting) -> None:
        observer = Observer(setting.observer, setting.truth, self.seed)
        for trial in self.session.answered:  # so that its luck goes on from where it was
            observer.respond(trial.x, trial.y)
        if setting.design != self.session.design:
            self.session.redesign(setting.design)
        self.observer = observer


class Manual(Feed):
    """A person's responses. The session goes to the data folder with the first of them."""

    mode = "Manual"

    def __init__(self, lab: Lab, design: Design, id: str | None = None) -> None:
        self._lab, self.design, self.id = lab, design, id
        self._unsaved = Session(design)
        self._placed: Trial | None = None

    @property
    def notes(self) -> list[str]:  # type: ignore[override]
        return [f"Saved as {self.id} in the data folder." if self.id else "Your responses will be saved as you go."]

    def results(self) -> AbstractContextManager[Session]:
        return self._lab.open(self.id) if self.id else nullcontext(self._unsaved)

    def upcoming(self, results: Results) -> Trial | None:
        proposed = super().upcoming(results)
        return proposed and (self._placed or proposed)

    def place(self, x: float | None, y: float) -> None:
        """Put the next stimulus as near to here as the design allows."""
        with self.results() as session:
            if trial := self.upcoming(session):
                design = session.track(trial.track).design
                x = trial.x if x is None else min(max(x, design.x.span[0]), design.x.span[1])
                if levels := design.x.levels:
                    x = levels[
                        np.abs(np.log(np.divide(levels, x)) if design.x.log else np.subtract(levels, x)).argmin()
                    ]
                session.track(trial.track).procedure.check(x, None, None)
                self._placed = trial._replace(x=x, y=design.y.nearest(x, y))

    def answer(self, response: int) -> None:
        self.id = self.id or self._lab.create(self.design, seed=self._unsaved.seed, info=MANUAL)
        with self.results() as session:
            if trial := self.upcoming(session):
                session.tell(response, x=trial.x, y=trial.y)
        self._placed = None

    def undo(self) -> None:
        with self.results() as session:
            session.undo()
        self._placed = None

    def redesign(self, design: Design) -> None:
        with self.results() as session:
            session.redesign(design)
        self.design, self._placed = design, None

    def address(self) -> str:
        if self.id:
            return f"{links.watch_link(self.id)}&manual=1"
        lab, design = self._lab, self.design
        try:
            return f"{links.live_link(design, seed=0)}&manual=1"
        except InputError:  # too long for an address
            return self._keep(lambda: Manual(lab, design))


class Replayed(Feed):
    mode = "Table"

    def __init__(self, table: TrialTable, name: str, design: Design) -> None:
        self._table, self._name, self.design = table, name, design
        self._session: Session | None = None

    @contextmanager
    def results(self) -> Iterator[Session]:
        if self._session is None:
            self.redesign(self.design)
        assert self._session
        yield self._session

    def upcoming(self, results: Results) -> None:
        return None

    def redesign(self, design: Design) -> None:
        def progress(trials: int) -> None:
            self.fitted = (self.fitted or 0) + trials / len(self._table)

        try:
            self._session, self.design = self._table.fit(design, progress), design
        finally:
            self.fitted = None
        self._session.note(table=self._name)
        self.notes = [f"{len(self._table):,} trials from {self._name}.", *self._table.notes(design)]

    def address(self) -> str:
        table, name, design = self._table, self._name, self.design
        return self._keep(lambda: Replayed(table, name, design))


class Watched(Feed):
    """It holds only a reader, so it cannot change the session."""

    mode = "Watching"

    def __init__(self, lab: Lab, id: str) -> None:
        self.id, self.file = id, lab.read(id)
        self._looked = time.monotonic()

    @property
    def design(self) -> Design:  # type: ignore[override]
        return self.file.design

    def results(self) -> AbstractContextManager[Results]:
        return nullcontext(self.file)

    def poll(self) -> bool:
        if due := self.file.refresh() or (time.monotonic() > self._looked + _QUIET_CHECK and not self.file.finished):
            self._looked = time.monotonic()
        return due

    def address(self) -> str:
        return links.watch_link(self.id)
