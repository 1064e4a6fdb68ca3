"""The cost of a trial, ask + tell through the public API on one thread, beside the peers."""

import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from timing import duration, seconds, table

# isort: split
import numpy as np
import peers

from fastdash import Design, Observer, Session
from fastdash.design import presets
from fastdash.models.psychometric import PSYCHOMETRICS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from cases import FORMULAS, preset

XS = np.geomspace(0.25, 30, 14)
PSI = preset(
    "threshold",
    parameters={"threshold": {"uniform": [-10, 50], "points": 61}, "slope": {"log_uniform": [0.5, 10], "points": 41}},
    y={"range": None, "levels": np.linspace(-10, 50, 61)},
    procedure={"kind": "psi"},
)


def csf(points: int, **procedure: str) -> Design:
    priors = Design.load("csf").to_dict()["parameters"]
    return preset(
        "csf",
        parameters={name: {**prior, "points": points} for name, prior in priors.items()},
        x={"levels": XS},
        y={"range": None, "levels": np.linspace(-4, 0, 41)},
        procedure={"scope": "global", "roving": "off", **procedure},
    )


def ours(design: Design, respond: peers.Respond) -> peers.Step:
    session = Session(design, seed=1)

    def step() -> None:
        trial = session.ask()
        session.tell(respond(trial.x, trial.y))

    return step


def times(design: Design, trials: int = 200, make: Callable[..., peers.Step] = ours, seed: int = 1) -> np.ndarray:
    """Of every trial from the first, without the observer's own time."""
    observer, spent = Observer(design, seed=seed), np.zeros(trials)

    def respond(x: float, y: float) -> int:
        start = time.perf_counter()
        response = observer.respond(x, y)
        spent[i] -= time.perf_counter() - start
        return response

    step = make(design, respond)
    for i in range(trials):
        spent[i] = seconds(step, 1) + spent[i]
    return spent


def megabytes(design: Design, trials: int, make: Callable[..., peers.Step] = ours) -> float:
    tracemalloc.start()
    times(design, trials, make)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def beside_peers() -> Iterator[tuple[str, ...]]:
    def row(work: str, design: Design, name: str, peer: Callable[..., peers.Step], trials: int, target: int) -> tuple:
        """On the peer's fixed grid, and then starting from it with the default roving."""
        theirs = np.median(times(design, trials, peer))
        both = (design.replace(procedure={"roving": roving}) for roving in ("off", "auto"))
        mine = [np.mean([times(each, seed=seed) for seed in range(5)]) for each in both]
        result = "{:,.1f}× ({:,.1f}×) faster".format(*(theirs / mine))
        return work, "{} ({})".format(*map(duration, mine)), f"{name}: {duration(theirs)}", result, f"{target}×"

    work, questplus = "CSF, 15⁴, 14 × 41 candidates, global", partial(peers.questplus, xs=XS)
    yield row(work, csf(15), "questplus", questplus, 5, 400)
    yield row("The same", csf(15), "dense float32 tables", partial(peers.dense, xs=XS), 100, 4)
    mine, theirs = megabytes(csf(15), 50), megabytes(csf(15), 1, questplus)
    yield "The same: peak memory", f"{mine:.0f} MB", f"questplus: {theirs:,.0f} MB", f"{theirs / mine:.0f}× less", "10×"
    local = csf(15, scope="local")
    yield row("The same, local", local, "questplus on one x", partial(peers.questplus, xs=XS[7:8]), 15, 80)
    yield row("Psi, 61 × 41 lattice, 61 levels", PSI, "pypalamedes", peers.palamedes, 100, 10)
    small, large = times(csf(15)).mean(), times(csf(31)).mean()
    result = f"{large / small:.1f}× the time for {(31 / 15) ** 4:.1f}× the nodes"
    yield "CSF, 31⁴, global", f"{duration(large)}, {megabytes(csf(31), 30):.0f} MB", "15⁴", result, "400 MB"
    for scope in ("global", "local"):
        entropy, variance = (times(csf(15, scope=scope, placement=p)).mean() for p in ("entropy", "variance"))
        result = f"{variance / entropy:.1f}× slower"
        yield f"Variance placement, 15⁴, {scope}", duration(variance), f"entropy: {duration(entropy)}", result, "3×"
    bar = np.median(times(csf(8), 10, questplus))
    for name in presets():
        slowest = max(times(preset(name), 1000, seed=seed).max() for seed in range(3))
        result = f"{bar / slowest:.1f}× faster"
        yield (
            f"Slowest of 3 × 1,000 trials, `{name}`",
            duration(slowest),
            f"questplus at 8⁴: {duration(bar)}",
            result,
            "1×",
        )


def defaults() -> Iterator[tuple[str, ...]]:
    continuous = {"levels": None, "range": [0.5, 16], "spacing": "log"}
    designs = {f"`{name}`": preset(name) for name in presets()} | {
        "`csf`, global": preset("csf", procedure={"scope": "global"}),
        "`csf`, variance": preset("csf", procedure={"placement": "variance"}),
        "`csf`, quantile": preset("csf", procedure={"placement": "quantile"}),
        "`csf`, one target": preset("csf", procedure={"target": "log_threshold"}),
        "`csf`, free lapse": preset("csf", parameters={"lapse": {"uniform": [0, 0.1]}}),
        "`csf`, stop on band": preset("csf").replace(stop={"band": 0.01}),
        "`csf`, 60 levels": preset("csf", x={"levels": np.geomspace(0.5, 16, 60)}),
        "`csf`, continuous x": preset("csf", x=continuous),
        "`csf`, continuous x, global": preset("csf", x=continuous, procedure={"scope": "global"}),
    }
    designs |= {f"`magnification`, {f}": preset("magnification", model={"psychometric": f}) for f in PSYCHOMETRICS}
    designs |= {f"Formula of {name}": design for name, design in FORMULAS.items()}
    for name, design in designs.items():
        spent = times(design, 2000)
        yield name, duration(spent[:200].mean()), duration(spent.mean()), duration(spent.max())


if __name__ == "__main__":
    table("A trial, beside the peers", beside_peers(), "Workload | fastdash | Compared with | Result | Target")
    table("A trial, with default settings", defaults(), "Design | Mean of 200 trials | Mean of 2,000 | Slowest")
