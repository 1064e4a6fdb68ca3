"""From the page's address to what it shows. Live keeps its address up to date, so a reload carries on."""

from collections.abc import Callable

from fastdash import schema
from fastdash.design import Design
from fastdash.errors import InputError, brief
from fastdash.storage.lab import Lab
from fastdash.views import links
from fastdash.views.live.feeds import (
    KEPT,
    MANUAL,
    MAX_CHANGES,
    MAX_SIMULATED,
    Feed,
    Manual,
    Setting,
    Simulated,
    Watched,
)

Argument = Callable[[str], str | None]
DEFAULT_SEED = 5
MAX_SEED = 2**32 - 1


def open_feed(lab: Lab, argument: Argument) -> Feed:
    """Raises InputError if the address is damaged, or names what is gone."""
    if id := argument("session"):
        watched = Watched(lab, id)
        by_hand = argument("manual") and MANUAL.items() <= watched.file.info.items()
        return Manual(lab, watched.design, id) if by_hand else watched
    if key := argument("kept"):
        if (reopen := KEPT.get(key)) is None:
            raise InputError("the table or design behind this address is no longer held. Upload it again.")
        return reopen()
    design = links.read_design(argument("design") or "csf")
    observer = links.read_design(word) if (word := argument("observer")) else design
    if not (design.runnable and observer.runnable):
        raise InputError("a link cannot hold a Python threshold function. Write it as a formula.")
    if argument("manual"):
        return Manual(lab, design)
    try:
        pairs = (pair.split(":") for pair in (argument("truth") or "").split(",") if pair)
        settings = {0: Setting(design, observer, {name: float(value) for name, value in pairs})}
        changes = links.unpack(word) if (word := argument("changes")) else []
        if len(changes) > MAX_CHANGES:
            raise InputError(f"the link holds more than {MAX_CHANGES} changes of design.")
        for at, model, theirs, truth in changes:
            setting = Setting(Design.from_dict(model), Design.from_dict(theirs), dict(truth))
            settings[schema.whole(1)(at, "changes")] = setting
    except InputError:
        raise
    except (ValueError, TypeError):
        raise InputError("the link's truth or changes are damaged. Copy the whole link again.") from None
    seed, goal = whole(argument, "seed", MAX_SEED), whole(argument, "trial", MAX_SIMULATED)
    return Simulated(DEFAULT_SEED if seed is None else seed, settings, goal or 0)


def whole(argument: Argument, name: str, most: int) -> int | None:
    if (text := argument(name)) is None:
        return None
    if not (text.isdecimal() and len(text) < 20 and int(text) <= most):
        raise InputError(f"the link's {name} must be a whole number from 0 to {most:,}, not {brief(text)}.")
    return int(text)
