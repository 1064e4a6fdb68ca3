"""The participant's page and its calls, all below /p/{key}. They give out stimuli and progress, and no estimates."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from tornado.web import StaticFileHandler

from fastdash import schema
from fastdash.design import participant
from fastdash.errors import InputError
from fastdash.paths import ASSETS
from fastdash.schema import option
from fastdash.server import calls
from fastdash.server.calls import Fields
from fastdash.server.handler import JsonHandler
from fastdash.session import Session
from fastdash.storage.lab import Conflict, Lab

PRACTICE = 4  # trials, where the design does not say
CYCLES_PER_PIXEL = 0.45  # short of Nyquist's 0.5, because a patch's envelope spreads its frequency
FILES = ASSETS / "participant"

_ANSWER = ("trial_id", "response", "x", "y", "choice", "input", "reaction_time_ms", "duration_ms")
_SHOWN = {
    "discounting": ("amount_today", "amount_later", "today_side"),
    "grating": ("orientation", "sigma_deg", "pixels_per_degree", "gamma", "calibrated"),
    "muller_lyer": ("plain_line", "finned_length_px"),
}


@dataclass(frozen=True)
class Screen:
    display: str = option(schema.text, "The screen's size and zoom.")
    calibrated: bool = option(schema.flag, "Whether the next three were measured.")
    pixels_per_degree: float = option(schema.positive, "In the screen's own pixels.")
    gamma: float = option(schema.positive, "The exponent from pixel level to luminance.")
    distance_cm: float = option(schema.positive, "From the eyes to the screen.")


def setup(session: Session, fields: Fields) -> Fields:
    design = session.design
    table, ((lowest, highest), y_span) = participant.check(design), participant.spans(design)
    return asdict(table) | {
        "finished": session.finished,
        "x_is_level": bool(design.x.levels),
        "y_span": y_span,
        "frequencies": {"lowest": lowest, "highest": highest, "per_pixel": CYCLES_PER_PIXEL},
    }


def ask(session: Session, fields: Fields) -> Fields:
    if session.finished:
        return {"finished": True}
    if participant.check(session.design).task == "grating":
        _fit_to_screen(session, schema.parse(Screen, fields.get("screen"), "screen"))
    if not session.answered and "practice" not in session.design.to_dict().get("schedule", {}):
        session.redesign(session.design.replace(schedule={"practice": PRACTICE}))
    trial, design = session.ask(), session.design
    return {
        "finished": False,
        "trial_id": trial.id,
        "x": trial.x,
        "y": trial.y,
        "practice": trial.practice,
        "done": len(session.answered) if trial.practice else session.count,
        "total": design.schedule.practice if trial.practice else _most_trials(session),
        "demonstration": bool(session.info.get("demonstration")),
    }


def tell(session: Session, fields: Fields) -> Fields:
    """Not `stored` if the trial was settled otherwise, as in a second tab: sending it again would not help."""
    schema.refuse_unknown(fields, (*_ANSWER, *_SHOWN[participant.check(session.design).task]), "")
    trial_id = schema.whole(1)(fields.get("trial_id"), "trial_id")
    if not (session.pending or session.finished or any(trial.id >= trial_id for trial in session.answered[-1:])):
        session.ask()  # a power cut may lose a proposal, but asking again makes the same one
    try:
        calls.tell(session, fields)
    except Conflict:
        return {"stored": False}
    return {"stored": True}


def skip(session: Session, fields: Fields) -> Fields:
    trial_id = schema.whole(1)(fields.get("trial_id"), "trial_id")
    with suppress(Conflict):  # answered in a second tab
        calls.skip(session, {"trial_id": trial_id, "reason": "the page was hidden"})
    return {}


def _fit_to_screen(session: Session, screen: Screen) -> None:
    """Record the calibration, and take out of the design whatever this screen cannot draw."""
    limit, info = math.floor(100 * CYCLES_PER_PIXEL * screen.pixels_per_degree) / 100, session.info
    if participant.finest(session.design) > limit:
        session.redesign(participant.below(session.design, limit))
        session.note(omitted_x=f"Frequencies above {limit:g} c/deg were left out, as too fine for the screen.")
    if session.pending and session.pending.x > limit:  # asked for by another program
        session.skip("too fine for the screen")
    if info.get("screen") != asdict(screen):
        spoiled = bool(session.count and info.get("demonstration"))  # calibrating late does not mend earlier trials
        session.note(screen=asdict(screen), demonstration=spoiled or not screen.calibrated)


def _most_trials(session: Session) -> int | None:
    stop = session.design.stop
    return min(filter(None, (stop.trials, (stop.trials_per_track or 0) * len(session.tracks))), default=None)


_CALLS: dict[str, Callable[[Session, Fields], Fields]] = {f.__name__: f for f in (setup, ask, tell, skip)}


class _Page(JsonHandler):
    def get(self, key: str) -> None:
        try:
            self.lab.participant_session(key)
        except InputError:
            self.set_status(404)  # the page itself says so, in words
        self.set_header("Content-Security-Policy", "default-src 'self'; img-src data:")
        self.render(str(FILES / "index.html"), key=key)


class _Call(JsonHandler):
    async def post(self, key: str, name: str) -> None:
        def call() -> Fields:
            with self.lab.open(self.lab.participant_session(key)) as session:
                return _CALLS[name](session, self.fields())

        self.finish(await self.work(call))


class _File(StaticFileHandler):
    def get_content_type(self) -> str:
        """Windows may call a script plain text, which browsers then refuse to run."""
        return "text/javascript" if self.path.endswith(".js") else "text/css"

    def set_extra_headers(self, path: str) -> None:
        self.set_header("Cache-Control", "no-cache")


def routes(lab: Lab) -> list[Any]:
    return [
        (r"/p/([^/]+)/?", _Page, {"lab": lab}),
        (rf"/p/([^/]+)/({'|'.join(_CALLS)})", _Call, {"lab": lab}),
        (r"/p/[^/]+/(\w+\.(?:js|css))", _File, {"path": FILES}),
    ]
