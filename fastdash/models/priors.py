"""Priors. Each has three faces: natural units, its scale (natural or log10), and a standard normal score."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from fastdash import schema
from fastdash.errors import DesignError
from fastdash.models.arrays import quiet

KINDS = ("normal", "log10_normal", "uniform", "log_uniform", "fixed")


@dataclass(frozen=True)
class Prior:
    kind: str
    a: float  # the mean, the lower bound or the fixed value, on the prior's scale
    b: float  # the SD or the upper bound
    range: tuple[float, float] | None = None  # of the starting lattice, in natural units
    points: int | None = None

    @classmethod
    def parse(cls, given: Any, key: str) -> "Prior":
        if not isinstance(given, dict):
            raise DesignError(key, "must be a prior, such as { normal = [0, 1] } or { fixed = 0.5 }.")
        schema.refuse_unknown(given, (*KINDS, "range", "points"), key)
        kinds = [kind for kind in KINDS if kind in given]
        if len(kinds) != 1:
            raise DesignError(key, f"needs exactly one of {', '.join(KINDS)}; it has {len(kinds)}.")
        kind, where = kinds[0], f"{key}.{kinds[0]}"
        if kind == "fixed":
            if len(given) > 1:
                raise DesignError(key, "a fixed parameter has no lattice. Remove range and points.")
            return cls(kind, schema.number(given[kind], where), 0)
        span = schema.interval(given["range"], f"{key}.range") if "range" in given else None
        points = schema.whole(2)(given["points"], f"{key}.points") if "points" in given else None
        if kind.endswith("normal"):
            a, b = schema.many(schema.number, 2)(given[kind], where)
            if b <= 0:
                raise DesignError(where, f"is [mean, sd], and the sd must be above 0, not {b:g}.")
            if kind == "log10_normal" and abs(a) + b > 30:
                raise DesignError(where, f"is the mean and sd of the log10: [{a:g}, {b:g}] is far too large.")
        else:
            a, b = schema.interval(given[kind], where)
            if span and not a <= span[0] < span[1] <= b:
                raise DesignError(f"{key}.range", f"must lie within the prior's bounds, [{a:g}, {b:g}].")
        if kind == "log_uniform":
            a, b = (math.log10(schema.positive(bound, where)) for bound in (a, b))
        if kind == "log10_normal" and span and span[0] <= 0:
            raise DesignError(f"{key}.range", "is in natural units, not logarithms, so it must be above 0.")
        return cls(kind, a, b, span, points)

    @property
    def fixed(self) -> bool:
        return self.kind == "fixed"

    @property
    def bounded(self) -> bool:
        return self.kind.endswith("uniform")

    @property
    def log(self) -> bool:
        return self.kind.startswith("log")

    @property
    def scale(self) -> str:
        return "log10" if self.log else "linear"

    @property
    def mean(self) -> float:
        return (self.a + self.b) / 2 if self.bounded else self.a

    @property
    def sd(self) -> float:
        return (self.b - self.a) / math.sqrt(12) if self.bounded else self.b

    @property
    def support(self) -> tuple[float, float]:
        return (self.a, self.b) if self.bounded else (-math.inf, math.inf)

    def start(self, sds: float = 3) -> tuple[float, float]:
        """The ends of the starting lattice, on the prior's scale."""
        if self.range:
            return float(self.to_scale(self.range[0])), float(self.to_scale(self.range[1]))
        return self.support if self.bounded else (self.a - sds * self.b, self.a + sds * self.b)

    def to_natural(self, value: Any) -> Any:
        return np.exp(np.clip(value, -100, 100) * math.log(10)) if self.log else value

    @quiet
    def to_scale(self, natural: Any) -> Any:
        return np.log10(natural) if self.log else natural

    def from_score(self, z: Any) -> Any:
        """The value, on the prior's scale, that has as much prior mass below it as z has under N(0, 1)."""
        return self.a + (self.b - self.a) * ndtr(z) if self.bounded else self.a + self.b * z

    def to_score(self, value: Any) -> Any:
        if self.bounded:
            return ndtri(np.clip((value - self.a) / (self.b - self.a), 0, 1))
        return (value - self.a) / self.b

    def log_density(self, value: Any) -> Any:
        """On the prior's scale, and within its support."""
        if self.bounded:
            return np.full(np.shape(value), -math.log(self.b - self.a))
        return -0.5 * self.to_score(value) ** 2 - math.log(self.b * math.sqrt(2 * math.pi))
