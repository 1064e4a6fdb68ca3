"""The rules of `[stop]` that look at one track's precision."""

from collections.abc import Iterator

import numpy as np

from fastdash.design.tables import Stop
from fastdash.procedures.base import Procedure


def reason(stop: Stop, procedure: Procedure, trials: int) -> str | None:
    """The rules that fired, named as in the design file; None while the track should go on."""
    if stop.trials_per_track and trials >= stop.trials_per_track:
        return "trials_per_track"
    if trials >= max(stop.min_trials, 1) and (rules := dict(_rules(stop, procedure))):
        fired = [name for name, met in rules.items() if met]
        if len(fired) >= (len(rules) if stop.combine == "all" else 1):
            return ", ".join(fired)
    return procedure.finished


def _rules(stop: Stop, procedure: Procedure) -> Iterator[tuple[str, bool]]:
    if stop.reversals:
        yield "reversals", (procedure.reversals or 0) >= stop.reversals
    if not (stop.sd or stop.interval or stop.band):
        return
    honest = procedure.posterior is None or not procedure.posterior.faults()
    for name, limit in (stop.sd or {}).items():
        marginal = procedure.marginal(name)
        yield f"sd.{name}", honest and marginal is not None and marginal.sd <= limit
    for name, limit in (stop.interval or {}).items():
        marginal = procedure.marginal(name)
        yield f"interval.{name}", honest and marginal is not None and bool(np.ptp(marginal.interval()) <= limit)
    if stop.band:
        xs = procedure.setup.x.probes
        bands = (procedure.threshold(x, None) for x in xs[np.argsort(-np.abs(np.linspace(-1, 1, len(xs))))])
        yield "band", honest and all(float(b.high) - float(b.low) <= stop.band for b in bands)  # the ends fail first
