"""One design under each procedure and placement, for comparing them."""

from typing import Any

from fastdash.design import Design
from fastdash.procedures import PROCEDURES
from fastdash.procedures.bayesian import Zest

VARIANTS: dict[str, dict[str, Any]] = {
    "FAST": {},
    "FAST, global": {"scope": "global"},
    "FAST, variance": {"placement": "variance"},
    "FAST, quantile": {"placement": "quantile"},
    "FAST, random": {"placement": "random"},
    **{procedure.title: {"kind": kind} for kind, procedure in PROCEDURES.items() if kind != "fast"},
}


def variant(design: Design, name: str) -> Design:
    """With that procedure's defaults. Those that classically take the slope as known get the prior's median."""
    changed = design.replace(procedure=None, stop=None).replace(procedure=VARIANTS[name])
    slope = design.model.priors["slope"]
    if issubclass(PROCEDURES[changed.kind], Zest):
        return changed.replace(parameters={"slope": {"fixed": float(slope.to_natural(slope.mean))}})
    return changed
