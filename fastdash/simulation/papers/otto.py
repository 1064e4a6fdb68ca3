"""Otto & Weinzierl's Figures 1 to 6: the bias and variance of four methods in three tasks."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from fastdash.design import Design
from fastdash.procedures.stepping import Stepping
from fastdash.session.track import Track
from fastdash.simulation.charts import over_trials
from fastdash.simulation.measuring import CURVE, Reading
from fastdash.simulation.observer import Observer
from fastdash.simulation.papers.claims import Claim, Findings, Interval, Reproduction, bootstrap, errors, every, within
from fastdash.simulation.population import Population
from fastdash.simulation.results import StudyResults
from fastdash.simulation.study import Study

STAIRCASE, PEST, BEST_PEST, ZEST = METHODS = "Staircase", "PEST", "Best PEST", "ZEST"
TASKS = {  # and the correct responses that the staircase needs to step down
    "Yes/no": ({"kind": "detection", "guess": 0}, 1),
    "2AFC": ({"kind": "afc", "alternatives": 2}, 3),
    "3AFC": ({"kind": "afc", "alternatives": 3}, 2),
}
UNBIASED = 0.125  # logits: half a step of the stimulus set
TRIALS = (10, 20, 30, 40, 50)


def designs(task: str, start: float = 0) -> dict[str, Design]:
    """The paper gives neither the first level of the staircase and PEST, nor the SD of ZEST's prior."""
    table, down = TASKS[task]
    flat = {
        "task": {**table, "lapse": 0.02},
        "model": {"threshold": "constant"},
        "parameters": {"threshold": {"uniform": [-5, 5]}, "slope": {"fixed": 1}},
        "y": {"label": "Level (logits)", "range": [-5, 5], "step": 0.25},
    }
    procedures = {
        STAIRCASE: {"kind": "staircase", "start": start, "steps": [2, 1], "down": down, "initial_rule": False},
        PEST: {"kind": "pest", "start": start, "step": 4, "min_step": 0.5, "finish": True},  # ends on reaching 0.25
        BEST_PEST: {"kind": "best_pest"},
        ZEST: {"kind": "zest"},
    }
    made = {name: Design.from_dict({**flat, "procedure": procedure}) for name, procedure in procedures.items()}
    return made | {ZEST: made[ZEST].replace(parameters={"threshold": {"normal": [0, 4]}})}


def study(task: str, observers: int, start: float = 0) -> Study:
    population = Population(truth={"threshold": (-3, 3)})
    return Study(designs(task, start), observers, 50, population=population, checkpoints=TRIALS, measure=_estimate)


def _estimate(track: Track, observer: Observer) -> Reading:
    """The paper counts every run, so one with too few reversals gives the level that it has come to."""
    procedure = track.procedure
    value = procedure.estimate() if isinstance(procedure, Stepping) else track.threshold().value
    value = track.propose()[1] if value is None else value
    return {CURVE: np.array([[observer.truth["threshold"], value, np.nan, np.nan, np.nan]])}


def _bias(part: StudyResults, method: str, trials: int) -> Interval:
    return bootstrap(np.mean, errors(part, method, [CURVE], trials))


def _variance_ratio(part: StudyResults, first: str, second: str, trials: int) -> Interval:
    return bootstrap(lambda a, b: a.var() / b.var(), *(errors(part, m, [CURVE], trials) for m in (first, second)))


def _course(part: StudyResults, method: str, measure: str = "bias") -> str:
    first, *_, last = part.series(method, CURVE, measure).value
    return f"{method} {first:+.2f} to {last:+.2f}" if measure == "bias" else f"{method} {first:.2f} to {last:.2f}"


def _unbiased(part: StudyResults, *methods: str) -> Claim:
    _, bias, se, _ = np.hstack([part.series(method, CURVE, "bias") for method in methods])
    result = f"The largest bias is {bias[np.abs(bias).argmax()]:+.2f}."
    return Claim(f"{', '.join(methods)}: no bias (within {UNBIASED} logits).", result, within(bias, se, UNBIASED))


def _biased(part: StudyResults, method: str, sign: str, counts: Sequence[int]) -> Claim:
    biases = [_bias(part, method, n) for n in counts]
    verdict = every(bias.above(0) if sign == "positive" else bias.below(0) for bias in biases)
    when = "throughout" if len(counts) > 1 else f"at {counts[0]} trials"
    return Claim(f"{method}: a {sign} bias {when}.", f"From 10 to 50 trials: {_course(part, method)}.", verdict)


def _variable(part: StudyResults, text: str, pairs: Sequence[tuple[str, str]], counts: Sequence[int]) -> Claim:
    """That the first of each pair has the larger variance."""
    verdict = every(_variance_ratio(part, *pair, n).above(1) for pair in pairs for n in counts)
    courses = (_course(part, method, "variance") for method in METHODS if any(method in pair for pair in pairs))
    return Claim(text, f"From 10 to 50 trials: {'; '.join(courses)}.", verdict)


def _yes_no_bias(part: StudyResults) -> list[Claim]:
    return [_biased(part, PEST, "positive", TRIALS), _unbiased(part, STAIRCASE, BEST_PEST, ZEST)]


def _yes_no_variance(part: StudyResults) -> list[Claim]:
    pairs = [(PEST, other) for other in METHODS if other != PEST]
    return [_variable(part, "PEST alone has not converged by 50 trials: its variance is the largest.", pairs, [50])]


def _forced_bias(part: StudyResults) -> list[Claim]:
    early = [_biased(part, method, "negative", [10]) for method in (BEST_PEST, PEST)]
    return [_biased(part, STAIRCASE, "positive", TRIALS), *early, _unbiased(part, ZEST)]


def _forced_variance(part: StudyResults) -> list[Claim]:
    against_zest = [(other, ZEST) for other in METHODS if other != ZEST]
    against_staircase = [(PEST, STAIRCASE), (BEST_PEST, STAIRCASE)]
    return [
        _variable(part, "ZEST has the least variance throughout.", against_zest, TRIALS),
        _variable(part, "PEST and Best PEST have the largest variance at 10 trials.", against_staircase, [10]),
    ]


_FIGURES: dict[int, tuple[str, str, Callable[[StudyResults], list[Claim]]]] = {
    1: ("Yes/no", "bias", _yes_no_bias),
    2: ("Yes/no", "variance", _yes_no_variance),
    3: ("2AFC", "bias", _forced_bias),
    4: ("2AFC", "variance", _forced_variance),
    5: ("3AFC", "bias", _forced_bias),
    6: ("3AFC", "variance", _forced_variance),
}


def _studies(numbers: Sequence[int], quick: bool) -> dict[str, Study]:
    return {task: study(task, 100 if quick else 1000) for task in dict.fromkeys(_FIGURES[n][0] for n in numbers)}


def _judge(numbers: Sequence[int], results: Mapping[str, StudyResults]) -> Findings:
    charts, claims = [], []
    for number in numbers:
        task, measure, judge = _FIGURES[number]
        charts.append(over_trials(results[task], CURVE, measure, f"Figure {number}: {task}", x_log=False))
        claims += [claim._replace(text=f"Figure {number}, {task}. {claim.text}") for claim in judge(results[task])]
    return Findings(charts, claims)


def figures(numbers: Sequence[int]) -> Reproduction:
    task, measure, _ = _FIGURES[numbers[0]]
    which = f"Figure {numbers[0]}: {measure}, {task}" if len(numbers) == 1 else "Figures 1 to 6: four classic methods"
    return Reproduction(f"Otto & Weinzierl, {which}", partial(_studies, numbers), partial(_judge, numbers))
