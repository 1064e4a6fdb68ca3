"""What the page says and draws about a comparison."""

import math
from typing import NamedTuple

from markupsafe import Markup

from fastdash.schema import MAX_MAGNITUDE
from fastdash.simulation.charts import Chart, over_trials, z_quantiles
from fastdash.simulation.results import StudyResults
from fastdash.views import markup
from fastdash.views.markup import number, tag


class Shown(NamedTuple):
    words: Markup
    charts: list[Chart]
    table: Markup = Markup()


def comparison(results: StudyResults, quantity: str, measure: str, precision: float | None) -> Shown:
    """Without a precision, the table takes the one that every design reaches."""
    designs = [design for design in results.designs if quantity in results.quantities(design)]
    ends = {design: results.series(design, quantity) for design in designs}
    reached = [end.value[-1] for end in ends.values() if end.value[-1] > 0 and math.isfinite(end.value[-1])]
    goal = precision or min(max(reached, default=1.0), MAX_MAGNITUDE)
    last, rows = int(results.checkpoints[-1]), []
    for design, end in ends.items():
        value, low, high = (
            f"{n:.0f}" if n <= last else f">{last}" for n in results.trials_needed(design, goal, quantity)
        )
        error = f"{number(end.value[-1])} ± {number(end.se[-1], 1)}"
        missing = results.observers - end.observers[-1]
        rows.append([design + f" ({missing} without an estimate)" * bool(missing), error, f"{value} ({low} to {high})"])
    charts = [
        over_trials(results, quantity, measure),
        over_trials(results, quantity, "bias"),
        over_trials(results, quantity, "coverage"),
        z_quantiles(results, quantity, (0.025, 0.5, 0.975)),
    ]
    words = (tag("p", sentence, style="font-size: 15px; margin: 2px 0") for sentence in results.sentences(quantity))
    table = markup.table(["", f"RMS error at {last:,}", f"Trials for {number(goal)}"], rows)
    return Shown(Markup().join(words), charts, table)
