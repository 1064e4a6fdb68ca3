"""The papers' simulations, by the name that `fastdash reproduce` takes."""

from fastdash.simulation.papers import otto, vul_efficiency, vul_soundness
from fastdash.simulation.papers.claims import Reproduction

REPRODUCTIONS: dict[str, Reproduction] = {
    "vul-3": vul_efficiency.FIGURE_3,
    "vul-5": vul_efficiency.FIGURE_5,
    "vul-6": vul_efficiency.FIGURE_6,
    "vul-7": vul_soundness.FIGURE_7,
    "vul-8": vul_soundness.FIGURE_8,
    "vul-9": vul_soundness.FIGURE_9,
    "vul-10": vul_soundness.FIGURE_10,
    "otto": otto.figures(range(1, 7)),
    **{f"otto-{number}": otto.figures([number]) for number in range(1, 7)},
}
