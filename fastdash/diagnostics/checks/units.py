"""Signs that a number was typed in the wrong units."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fastdash.diagnostics.checks.finding import Finding, Mend, new_levels, new_prior, new_range, outwards
from fastdash.diagnostics.expectation import Expectation
from fastdash.models.arrays import quiet, rounded

_MOST_DECADES = 15  # no stimulus spans, or lies, further on a log10 axis
_SLIVER = 0.03  # of the range of y
_MOST_LAPSE = 0.2


def _log(ys: Any) -> Any:
    return np.log10(np.where(ys > 0, ys, ys.max() / 1e4))


_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "percentages, where the model has logarithms": lambda ys: _log(ys / 100),
    "plain values, where the model has logarithms": _log,
    "logarithms, where the model has plain values": lambda ys: 10.0**ys,
    "percentages, where the model has proportions": lambda ys: ys / 100,
    "proportions, where the model has percentages": lambda ys: ys * 100,
    "1,000 times the model's units": lambda ys: ys / 1000,
    "thousandths of the model's units": lambda ys: ys * 1000,
}


def axes(expectation: Expectation) -> Iterator[Finding]:
    design = expectation.design
    if found := y_against_prior(expectation):
        yield found
    for name, axis in (("x", design.x), ("y", design.y)):
        low, high = axis.span
        if re.search(r"\blog(10|₁₀)?\b", axis.label, re.I) and high > _MOST_DECADES and not (name == "y" and found):
            message = f"{name} is labelled as a logarithm, but reaches {high:g}. Were plain values typed?"
            yield Finding("units", name, message, (_converted(expectation, name, _log),) if low >= 0 else ())


@quiet
def y_against_prior(expectation: Expectation) -> Finding | None:
    needed, span = expectation.needed, np.array(expectation.design.y.span)
    if needed is None or "parameters" not in expectation.design.to_dict():
        return None
    thresholds, link = expectation.thresholds, expectation.model.psychometric.link
    thresholds = thresholds[np.isfinite(thresholds)]

    def fit(ends: Any) -> tuple[float, float]:
        """The share of thresholds within these limits, and the share of the limits that observers need."""
        inside = float(np.mean((thresholds >= ends[0]) & (thresholds <= ends[1])))
        lowest = max(ends[0], min(needed[0], ends[1] / 10)) if expectation.model.psychometric.log else ends[0]
        return inside, float(np.ptp(link(np.array(needed))) / np.ptp(link(np.array([lowest, ends[1]]))))

    inside, used = fit(span)
    if inside > 0.3 and not used < _SLIVER:
        return None
    fits = {name: fit(convert(span)) for name, convert in _CONVERSIONS.items()}
    snug = {name: abs(math.log(u / 0.8)) for name, (i, u) in fits.items() if i > 0.9 and u > 0.15}
    likely = min(snug, key=snug.__getitem__, default=None)
    gap = max(link(needed[0]) - link(span[1]), link(span[0]) - link(needed[1]))
    if not (likely or used < _SLIVER or gap > 3 * np.ptp(link(np.array(needed)))):
        return None
    least, most = np.quantile(thresholds, [0.025, 0.975])
    message = (
        f"The units may be mixed up: y runs from {span[0]:g} to {span[1]:g}, but the prior expects thresholds from "
        f"{least:.3g} to {most:.3g}. " + (f"The limits look like {likely}." if likely else "Check both.")
    )
    mends = [_converted(expectation, "y", _CONVERSIONS[likely])] if likely else []
    return Finding("units", "y", message, (*mends, new_range("y", outwards(*needed))))


@quiet
def _converted(expectation: Expectation, name: str, convert: Callable[[Any], Any]) -> Mend:
    axis = getattr(expectation.design, name)
    values = [rounded(value) for value in convert(np.array(axis.levels or axis.range))]
    return (new_levels if axis.levels else new_range)(name, values)


def too_shallow(expectation: Expectation) -> bool:
    """Whether the response probability barely changes between the limits of y."""
    low, high = expectation.design.y.span
    return expectation.width > (3 if expectation.model.psychometric.log else (high - low or math.inf) / 3)


def priors(expectation: Expectation) -> Iterator[Finding]:
    model, (low, high) = expectation.model, expectation.design.y.span
    flagged = set()
    for name, prior in model.free.items():
        if prior.kind == "log10_normal" and (prior.a >= 7 or prior.b > 2.5):
            flagged.add(name)
            message = (
                f"The prior on {name} reaches {10 ** (prior.a + 2 * prior.b):.2g}. log10_normal takes the mean and SD "
                "of the logarithm, so 100 is typed as 2."
            )
            yield Finding("units", f"parameters.{name}", message, _as_logarithm(expectation, name))
    steep = expectation.width < (0.01 if model.psychometric.log else (high - low) / 5_000)
    if "slope" not in flagged and (steep or too_shallow(expectation)) and not y_against_prior(expectation):
        slope, prior = float(expectation.typical["slope"][0]), model.priors["slope"]
        effect = "jump like a step" if steep else "barely change between the limits of y"
        message = (
            f"With a slope of about {slope:.3g}, the response probability would {effect}. "
            f"For {model.psychometric.name}, slope is {model.meaning('slope').lower()}"
        )
        inverse = ("fixed", rounded(1 / slope)) if prior.fixed else ("log10_normal", [rounded(-math.log10(slope)), 0.3])
        yield Finding(
            "units", "parameters.slope", message, (*_as_logarithm(expectation, "slope"), new_prior("slope", *inverse))
        )
    if (lapse := float(expectation.typical["lapse"][0])) >= _MOST_LAPSE and "lapse" not in model.priors:
        message = f"A lapse rate of {lapse:g} is {lapse:.0%} of easy trials. Was {lapse:g}% meant?"
        mend = Mend(f"Set lapse to {lapse / 100:g}", {"task": {"lapse": rounded(lapse / 100)}})
        yield Finding("units", "task.lapse", message, (mend,))


def _as_logarithm(expectation: Expectation, name: str) -> tuple[Mend, ...]:
    """The prior that was meant, if its numbers were typed in natural units."""
    prior = expectation.model.priors[name]
    if prior.kind != "log10_normal" or prior.a <= 0:
        return ()
    numbers = [rounded(math.log10(prior.a)), rounded(math.log10(1 + prior.b / prior.a), 2)]
    return (new_prior(name, "log10_normal", numbers),)
