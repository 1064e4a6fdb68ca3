"""A rehearsal's results, as plots, a table and sentences."""

import math

import numpy as np
from markupsafe import Markup

from fastdash.simulation.measuring import CURVE
from fastdash.simulation.rehearsal import CURRENT, PINNED, Rehearsal, sd_quantiles
from fastdash.simulation.results import StudyResults
from fastdash.views import markup, theme
from fastdash.views.markup import number, tag
from fastdash.views.plots.base import DASHED, Changes, columns, source, steady
from fastdash.views.plots.scene import Axis

_MOST_POINTS = 1_500
_FEW = 30  # observers, below which the numbers are still rough
_FARTHEST = 20  # times the rehearsed trials, past which no number is given


class Precision:
    title = "Precision against trials"

    def __init__(self) -> None:
        self.figure = plot = theme.figure("Trials", "SD, error", x_log=True, y_log=True)
        self._data = data = source("x", "low", "middle", "high", "error", "pinned", "goal")
        plot.varea("x", "low", "high", source=data, color=theme.ESTIMATE, alpha=0.18)
        plot.line("x", "middle", source=data, color=theme.ESTIMATE, line_width=2.5)
        plot.scatter("x", "error", source=data, color=theme.NEGATIVE, marker="x", size=8, line_width=1.6)
        plot.line("x", "pinned", source=data, **DASHED)
        plot.hspan("goal", source=data, line_color=theme.ACCENT, line_width=2)

    def changes(self, results: StudyResults, quantity: str, goal: float) -> Changes:
        low, middle, high = sd_quantiles(results, CURRENT, quantity, (0.1, 0.5, 0.9))
        pinned = sd_quantiles(results, PINNED, quantity, (0.5,))[0] if compared(results, quantity) else np.empty(0)
        error, trials = results.series(CURRENT, quantity).value, results.checkpoints
        shown = np.concatenate([low, high, error, pinned])
        return {
            self.figure.x_range: Axis.over((trials[0], trials[-1]), np.empty(0), True, 0.03).ends,
            self.figure.y_range: Axis.over((goal, goal), shown[np.isfinite(shown)], True, 0.06).ends,
            self._data: columns(x=trials, low=low, middle=middle, high=high, error=error, pinned=pinned, goal=goal),
        }

    def keys(self) -> list[tuple[str, str, str]]:
        return [
            ("line", theme.ESTIMATE, "SD (10–90%)"),
            ("cross", theme.NEGATIVE, "Real error"),
            ("line", theme.ACCENT, "Goal"),
        ]


class Recovery:
    title = "Recovered against true"

    def __init__(self) -> None:
        self.figure = plot = theme.figure("True value", "Estimate")
        self._data = data = source("truth", "held", "missed", "ends")
        plot.line("ends", "ends", source=data, color=theme.PRIOR)
        plot.scatter("truth", "held", source=data, color=theme.ESTIMATE, size=5, alpha=0.55, line_color=None)
        plot.scatter("truth", "missed", source=data, color=theme.NEGATIVE, marker="x", size=7, line_width=1.6)

    def changes(self, results: StudyResults, quantity: str, goal: float) -> Changes:
        truth, estimate, _, low, high = (field.ravel()[:_MOST_POINTS] for field in results.sample(CURRENT, quantity))
        inside, ends = (low <= truth) & (truth <= high), steady(self.figure.x_range, truth, estimate, margin=0.06)
        held, missed = np.where(inside, estimate, np.nan), np.where(inside, np.nan, estimate)
        data = columns(truth=truth, held=held, missed=missed, ends=ends)
        return {self.figure.x_range: ends, self.figure.y_range: ends, self._data: data}

    def keys(self) -> list[tuple[str, str, str]]:
        return [("dot", theme.ESTIMATE, "Interval held the truth"), ("cross", theme.NEGATIVE, "Missed it")]


class Coverage:
    title = "Coverage of 95% intervals"

    def __init__(self) -> None:
        self.figure = plot = theme.figure("Trials", "Hold the truth (%)", x_log=True)
        self._data = data = source("x", "low", "value", "high", "pinned")
        plot.varea("x", "low", "high", source=data, color=theme.ESTIMATE, alpha=0.18)
        plot.hspan(95, line_color=theme.ACCENT, line_width=2)
        plot.line("x", "value", source=data, color=theme.ESTIMATE, line_width=2.5)
        plot.line("x", "pinned", source=data, **DASHED)

    def changes(self, results: StudyResults, quantity: str, goal: float) -> Changes:
        trials, value, se, _ = results.series(CURRENT, quantity, "coverage")
        pinned = results.series(PINNED, quantity, "coverage").value if compared(results, quantity) else np.empty(0)
        low, value, high, pinned = (100 * np.clip(v, 0, 1) for v in (value - 2 * se, value, value + 2 * se, pinned))
        return {
            self.figure.x_range: Axis.over((trials[0], trials[-1]), np.empty(0), True, 0.03).ends,
            self.figure.y_range: (float(np.nanmin([73, *value, *pinned])) - 3, 101),
            self._data: columns(x=trials, low=low, value=value, high=high, pinned=pinned),
        }

    def keys(self) -> list[tuple[str, str, str]]:
        return [("line", theme.ESTIMATE, "Share ± 2 SE"), ("line", theme.ACCENT, "As promised")]


def compared(results: StudyResults, quantity: str) -> bool:
    return PINNED in results.designs and quantity in results.quantities(PINNED)


def titled(rehearsal: Rehearsal, quantity: str) -> str:
    """A quantity with its units."""
    if quantity != CURVE:
        return quantity
    return f"the {'log10 ' * rehearsal.design.model.psychometric.log}threshold, in “{rehearsal.design.y.label}”"


def answer(rehearsal: Rehearsal, quantity: str, goal: float) -> Markup:
    """How many trials are needed."""
    results, needed = rehearsal.results(), rehearsal.needed(goal, quantity)

    def trials(count: float) -> str:
        if count > _FARTHEST * rehearsal.trials:
            return f"over {_FARTHEST * rehearsal.trials:,} trials"
        if count > rehearsal.trials:
            return f"about {float(f'{count:.2g}'):,.0f} trials*"
        return f"{'at most ' * int(count <= results.checkpoints[0])}{count:,.0f} trial{'s' * (count != 1)}"

    target = f"{number(goal)} on {titled(rehearsal, quantity)}"
    counts = {
        f"You need {trials(needed.typical)} for an SD of {target}.": needed.typical,
        f"That is for the median observer; to get nine in ten there takes {trials(needed.most)}.": needed.most,
        f"A real error (RMSE) of {number(goal)} takes {trials(needed.error)}.": needed.error,
    }
    if compared(results, quantity):
        pinned = rehearsal.needed(goal, quantity, PINNED).typical
        counts[f"The pinned design needs {trials(pinned)}."] = pinned
    said = [sentence for sentence, count in counts.items() if not math.isnan(count)]
    notes = [f"*Extrapolated from {rehearsal.trials:,}."] * ("trials*" in "".join(said))
    notes += ["Too many observers end without an interval to say more."] * math.isnan(needed.most)
    notes += [f"Still rough: only {results.observers} simulated."] * (results.observers < _FEW)
    rest = tag("p", " ".join(said[1:]), " ", tag("small", " ".join(notes)))
    return tag("h1", *said[:1], style="font-size: 17px") + rest


def stress(rehearsal: Rehearsal, quantity: str) -> Markup:
    rows = []
    for scenario, observers, rmse, growth, bias, coverage in rehearsal.stress(quantity):
        if math.isnan(rmse):
            rows.append([scenario, observers, *["–"] * 4, ""])
            continue
        false = coverage < 0.9 - 2 * math.sqrt(0.09 / observers)  # surely below 90%, whatever the luck
        verdict = "Intervals mislead" if false else "Less precise" if growth > 1.5 else "Holds up"
        colour = theme.NEGATIVE if false else theme.ACCENT if growth > 1.5 else theme.POSITIVE
        mark = tag("span", verdict, " ", tag("span", "●", style=f"color: {colour}", aria_hidden="true"))
        rows.append([scenario, observers, number(rmse, 2), f"×{growth:.1f}", number(bias, 2), f"{coverage:.0%}", mark])
    return markup.table(["Observers", "Simulated", "Real error", "Relative", "Bias", "Coverage", "Verdict"], rows)
