"""Studies and the classic procedures: two cores against one, the study's own cost, and Otto & Weinzierl."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from timing import duration, seconds, table

from fastdash import Design, Observer, Session, Study
from fastdash.procedures import PROCEDURES
from fastdash.simulation.variants import VARIANTS, variant

Rows = Iterator[tuple[str, str, str, str]]


def bare(study: Study) -> None:
    """The same observers through ask and tell, with one estimate at the end."""
    for design in study.designs.values():
        for index in range(study.observers):
            observer = study.population.observer(study.seed, index)
            observer.run(Session(design, seed=index), study.trials).threshold()


def command(*words: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, "-m", "fastdash", *words]
        return seconds(lambda: subprocess.run(line, cwd=folder, check=True, capture_output=True), 1)


def studies() -> Rows:
    study = Study("csf", 120, 200)
    one, cold, warm = (seconds(partial(study.run, workers), 1) for workers in (1, 2, 2))
    size = "CSF, 120 observers × 200 trials"
    yield "Two cores against one, start of workers included", size, f"{one / cold:.2f}×", "at least 1.7×"
    yield "Two cores against one, workers running", size, f"{one / warm:.2f}×", "at least 1.7×"
    for preset, observers, trials in (
        ("threshold", 40, 100),
        ("discounting", 20, 100),
        ("csf", 10, 200),
        ("csf", 2, 2000),
    ):
        study = Study(Design.load(preset).replace(stop=None), observers, trials)
        cost = seconds(partial(study.run, 1)) / seconds(partial(bare, study))
        yield "A study against the bare engine", f"{preset}, {trials:,} trials", f"{cost:.2f}×", "at most 1.2×"
    for observers in (20, 200):
        taken = command("study", "threshold", "--observers", str(observers), "--trials", "100", "--json")
        yield "`fastdash study`", f"{observers} observers × 100 trials", duration(taken), "in proportion"
    taken = command("reproduce", "otto", "--workers", "2")
    yield "`fastdash reproduce otto`, two cores", "12 × 1,000 observers × 50 trials", duration(taken), "120 s"


def per_trial(design: Design, trials: int) -> str:
    return duration(seconds(lambda: Observer(design).run(Session(design, seed=0), trials)) / trials)


def procedures() -> Rows:
    for name in (name for name, keys in VARIANTS.items() if keys.get("kind") in PROCEDURES):
        for preset, size in (("threshold", "one threshold"), ("csf", "6 tracks")):
            costs = (per_trial(variant(Design.load(preset), name), trials) for trials in (100, 1000))
            yield f"{name}, ask + tell", f"{size}; 100 and 1,000 trials", " and ".join(costs), "no growth"


if __name__ == "__main__":
    table("Studies", studies())
    table("Classic procedures", procedures())
