"""One change to a design's tables, with the changes that must follow for the design to stay valid."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

from fastdash.design import Design
from fastdash.design.modelling import threshold_function
from fastdash.design.tables import Functions
from fastdash.models.model import SHAPE_PARAMETERS
from fastdash.models.priors import Prior
from fastdash.models.psychometric import PSYCHOMETRICS
from fastdash.models.stimuli import XAxis
from fastdash.procedures import PROCEDURES

Path = tuple[str, ...]
Tables = dict[str, Any]

_SOME_X = (1, 2, 4, 8, 16)
_DISPLACES = {
    ("x", "levels"): ("range",),
    ("x", "range"): ("levels",),
    ("y", "levels"): ("range", "step"),
    ("y", "range"): ("levels",),
    ("procedure", "placement"): ("p", "weights", "target"),
    ("model", "threshold"): ("knots", "roughness"),
}


def get(tables: Tables, path: Path) -> Any:
    return reduce(lambda table, key: (table or {}).get(key), path, tables)


def put(tables: Tables, path: Path, value: Any, design: Design) -> None:
    """Set a key, or remove it with None. `design` is what the tables were, and lends its units to any guess."""
    if path[0] == "x":
        tables.setdefault("x", {"levels": [0]})
    if path[0] in ("task", "model", "parameters", "candidates") or path == ("procedure", "kind"):
        _spell_out(tables, design)
    table = reduce(lambda table, key: table.setdefault(key, {}), path[:-1], tables)
    table[path[-1]] = value
    if value is not None:
        table |= dict.fromkeys(_DISPLACES.get(path, ()))
        if path[0] == "candidates" and len(path) == 2:
            value["parameters"] = _priors_for(value["threshold"], {}, tables, design, shared=tables["parameters"])
        elif follow := _FOLLOWS.get(path):
            follow(tables, value, design)


def as_kind(prior: Prior, kind: str) -> Tables:
    """A prior of another kind that covers much the same values."""
    middle = float(prior.to_natural(prior.mean))
    if kind == "fixed":
        return {kind: _rounded(middle)}
    ends = prior.support if prior.bounded else (prior.a - 2 * prior.b, prior.a + 2 * prior.b)
    low, high = (float(prior.to_natural(end)) for end in ends)
    if prior.fixed:
        low, high = middle - (abs(middle) or 1) / 2, middle + (abs(middle) or 1) / 2
    if kind.startswith("log") and low <= 0:
        high = high if high > 0 else abs(low)
        low = high / 100
    if kind == "log10_normal":
        low, high = math.log10(low), math.log10(high)
    numbers = (low, high) if kind.endswith("uniform") else ((low + high) / 2, (high - low) / 4)
    return {kind: [_rounded(number, 4) for number in numbers]}


def _spell_out(tables: Tables, design: Design) -> None:
    """Write down what a staircase's design may leave unsaid, so that it can be edited."""
    tables.setdefault("task", {"kind": design.task.kind})
    tables.setdefault("model", {"threshold": design.model.threshold.name})
    given = tables.setdefault("parameters", {})
    if not PROCEDURES[design.kind].needs_priors:
        given |= {name: written(prior) for name, prior in design.model.priors.items() if name not in given}


def written(prior: Prior) -> Tables:
    """As a design file has it."""
    if prior.fixed:
        return {"fixed": prior.a}
    numbers = prior.to_natural(prior.support) if prior.kind == "log_uniform" else (prior.a, prior.b)
    return {prior.kind: [_rounded(n, 12) for n in numbers], "range": prior.range, "points": prior.points}


def _task(tables: Tables, kind: str, design: Design) -> None:
    tables["task"] |= {"alternatives": 2, "guess": None} if kind == "afc" else {"alternatives": None}
    tables["participant"] = None  # its stimuli were made for the other task


def _threshold(tables: Tables, name: str, design: Design) -> None:
    tables["parameters"] = priors = _priors_for(name, tables["parameters"], tables, design)
    for rule in ("sd", "interval"):
        if limits := get(tables, ("stop", rule)):
            tables["stop"][rule] = {key: limit for key, limit in limits.items() if key in priors} or None
    if get(tables, ("procedure", "target")):
        tables["procedure"]["target"] = None
    for key, rival in design.setup.rivals.items():  # they may have leant on priors that are now gone
        lost = {name: written(prior) for name, prior in rival.priors.items() if name not in priors}
        tables["candidates"][key].setdefault("parameters", {}).update(lost)


def _psychometric(tables: Tables, name: str, design: Design) -> None:
    """The slope means something else in each family of functions."""
    old, new = design.model.psychometric, PSYCHOMETRICS[name]
    if (old.log, old.slope_is_width) != (new.log, new.slope_is_width):
        width = 0.35 if new.log else _width(design.y.span) / 40
        slope = width if new.slope_is_width else 1 / width
        fixed = design.model.priors["slope"].fixed
        tables["parameters"]["slope"] = {"fixed": _rounded(slope)} if fixed else _about(slope, 0.3)


def _procedure(tables: Tables, kind: str, design: Design) -> None:
    tables |= {"procedure": {"kind": kind}, "candidates": None}
    if not PROCEDURES[kind].counts_reversals and "stop" in tables:
        tables["stop"]["reversals"] = None


_FOLLOWS: dict[Path, Callable[[Tables, Any, Design], None]] = {
    ("task", "kind"): _task,
    ("model", "threshold"): _threshold,
    ("model", "psychometric"): _psychometric,
    ("procedure", "kind"): _procedure,
}


def _priors_for(name: str, given: Tables, tables: Tables, design: Design, shared: Tables | None = None) -> Tables:
    """The given priors that this function has a use for, and a guess for each that is still missing."""
    x = design.x
    if "x" not in tables and name != "constant":
        tables["x"], x = {"levels": list(_SOME_X)}, XAxis(levels=_SOME_X)
    kept = {key: prior for key, prior in given.items() if key in SHAPE_PARAMETERS}
    if name == "piecewise":
        return kept  # it brings its own
    wanted = threshold_function(Functions(name), given if "c0" in given else {"c2": None}, x).meanings
    own = {key: given.get(key) or _guess(key, x, design) for key in wanted if key not in (shared or ())}
    return own | kept


def _guess(name: str, x: XAxis, design: Design) -> Tables:
    """A prior that puts the curve among the stimuli: a place to start from, and no more."""
    (low, high), height = design.y.span, _width(design.y.span)
    middle_x, reach = abs(float(x.at(0.5))) or 1.0, max(map(abs, x.span)) or 1.0
    small = math.sqrt(max(low, high / 100) * high) if high > 0 else 1.0
    level = _about(small, 0.5) if design.model.psychometric.log else _normal((low + high) / 2, height / 5)
    if name[0] == "c" and name[1:].isdigit() and name != "c0":
        return _normal(0, height / 5 / reach ** int(name[1:]))
    guesses = {
        **dict.fromkeys(("threshold", "intercept", "initial", "asymptote", "c0", "log_threshold"), level),
        **dict.fromkeys(("foveal", "base"), _about(small, 0.5) if low >= 0 else level),
        **dict.fromkeys(("knee", "tau"), _about(middle_x, 0.5)),
        **dict.fromkeys(("rate", "growth"), _about(1 / middle_x, 0.7)),
        "gradient": _normal(0, height / 3 / reach),
        "log_frequency": _normal(math.log10(middle_x), 0.3),
        "log_curvature": _normal(math.log10(height / 4), 0.25),
        "bandwidth": _about(3, 0.2),
        "truncation": {"uniform": [0, 1.5]},
        "exponent": {"uniform": [0.2, 1.2]},
    }
    return guesses.get(name, _normal(1, 0.5))


def _normal(mean: float, sd: float) -> Tables:
    return {"normal": [_rounded(mean), _rounded(sd, 2)]}


def _about(value: float, sd: float) -> Tables:
    return {"log10_normal": [round(math.log10(value), 1), sd]}


def _width(span: tuple[float, float]) -> float:
    return span[1] - span[0] or 1.0


def _rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")
