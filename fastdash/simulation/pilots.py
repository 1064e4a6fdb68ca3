"""Priors for new observers, from the trials of a few pilots."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fastdash import schema
from fastdash.design import Design
from fastdash.diagnostics.alerts import find_alerts
from fastdash.diagnostics.run import Run
from fastdash.errors import InputError
from fastdash.lattice.nodes import Data
from fastdash.models.arrays import rounded
from fastdash.models.priors import Prior
from fastdash.procedures.base import Alert
from fastdash.procedures.fast import Fast, FastOptions
from fastdash.session.results import Results
from fastdash.session.trial import as_data

WIDEN = 1.25
_GUESSED_SPREAD, _GUESS_WEIGHT = 0.5, 2  # between observers: in SDs of the old prior, and worth this many pilots


class Pilot(NamedTuple):
    trials: int
    moments: dict[str, tuple[float, float]]  # each free parameter's posterior mean and SD, on its scale
    alerts: tuple[Alert, ...]


def fit_pilot(design: Design, trials: Data | Results) -> Pilot:
    """Under the design's function and priors, whichever procedure placed the trials."""
    data = trials if isinstance(trials, Data) else as_data(trials.trials)
    if not len(data.x):
        raise InputError("the pilot has no trials.")
    fast = Fast(replace(design.setup, options=FastOptions(), rivals={}, earlier=None))
    for x in np.unique(data.x).tolist():
        fast.check(x, float(data.y.min()), None)
    low, high = design.y.span
    if np.mean((data.y < low) | (data.y > high)) > 0.5:
        raise InputError(f"most of the pilot's y lie outside the design's, {low:g} to {high:g}. Check the units.")
    fast.extend(data)
    marginals = {name: fast.posterior.marginal(name) for name in design.model.free}
    alerts = find_alerts(Run(fast, data, design.task.alternatives))
    return Pilot(len(data.x), {name: (m.mean, m.sd) for name, m in marginals.items()}, tuple(alerts))


def suggest_priors(design: Design, pilots: Sequence[Pilot | Data | Results], widen: float = WIDEN) -> Design:
    """The design with priors centred on the pilots, and as wide as a new observer may differ from them."""
    schema.positive(widen, "widen")
    fits = [pilot if isinstance(pilot, Pilot) else fit_pilot(design, pilot) for pilot in pilots]
    if not fits:
        raise InputError("there are no pilots. Give at least one session or table.")
    priors = {}
    for name, prior in design.model.free.items():
        means, sds = np.array([fit.moments[name] for fit in fits]).T
        priors[name] = _of_the_same_kind(prior, *_new_observer(prior, means, sds, widen))
    return design.replace(parameters=priors)


def _new_observer(prior: Prior, means: Any, sds: Any, widen: float) -> tuple[float, float]:
    """A random-effects prediction. A few pilots say little about how people differ, so the old prior has a say."""
    count, guessed = len(means), (_GUESSED_SPREAD * prior.sd) ** 2
    between = (count * means.var() + _GUESS_WEIGHT * guessed) / (count - 1 + _GUESS_WEIGHT)
    centre = float(np.average(means, weights=1 / (between + sds**2)))
    sd = widen * float(np.sqrt(between * (1 + 1 / count) + np.mean(sds**2)))
    if np.mean(sds) > 0.8 * prior.sd:  # the pilots told next to nothing, which is no reason to grow vaguer
        sd = min(sd, max(prior.sd, widen * float(means.std())))
    return centre, sd


def _of_the_same_kind(prior: Prior, mean: float, sd: float) -> Mapping[str, Any]:
    if prior.bounded:  # hard bounds are kept well clear, and never moved outwards
        ends = prior.to_natural(np.clip([mean - 3 * sd, mean + 3 * sd], *prior.support))
        return {prior.kind: [rounded(end, 4) for end in ends], "points": prior.points}
    return {prior.kind: [round(mean, 1 - int(np.floor(np.log10(sd)))), rounded(sd, 2)], "points": prior.points}
