"""What a lesson is, and the simulated runs that lessons are made of."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import param
from markupsafe import Markup

from fastdash.design import Design
from fastdash.errors import InputError, brief
from fastdash.session import Session
from fastdash.simulation.observer import Observer
from fastdash.views import links
from fastdash.views.plots import Plot, Scene, Timeline
from fastdash.views.plots.base import Changes

LIVE = "Open in Live"


class Outcome(NamedTuple):
    changes: Changes
    legend: Markup
    reading: str  # the plots, in a sentence
    links: dict[str, str]  # to Live, by label


class Lesson(param.Parameterized):
    """Its parameters are its controls: whole numbers and choices. `measure` draws nothing, so may run on a thread."""

    __abstract = True

    rows: list[dict[str, Plot]]  # the plots, by title

    def measure(self, **settings: Any) -> Outcome:
        raise NotImplementedError

    @property
    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.param.values().items() if name != "name"}

    def set_from_text(self, name: str, text: str) -> None:
        try:
            setattr(self, name, int(text) if isinstance(getattr(self, name), int) else text)
        except ValueError:
            raise InputError(
                f"{name} cannot be {brief(text)} in this lesson, so the link's value is ignored."
            ) from None

    def measure_all(self, scene: Scene) -> Changes:
        return {key: new for row in self.rows for plot in row.values() for key, new in plot.measure(scene).items()}


class Run:
    """A simulated session at any of its trials, just as Live would run it."""

    def __init__(
        self, design: Design, truth: Mapping[str, float] | None, seed: int = 0, observer: Design | None = None
    ) -> None:
        self.design, self._own_design = design, observer
        self.session, self.observer = Session(design, seed=seed), Observer(observer or design, truth, seed)
        self._timeline = Timeline()

    def scene(self, trials: int) -> Scene:
        """Good until the next call."""
        track = self.observer.run(self.session, trials - self.session.count).track()
        if trials < self.session.count:
            track = self._timeline.at(track, trials)
        return Scene(track, self.observer, timeline=self._timeline)

    def link(self, trials: int) -> str:
        truth = {name: value for name, value in self.observer.truth.items() if name in self.observer.model.free}
        return links.live_link(self.design, truth, self.session.seed, trials, observer=self._own_design)


def trials_control(default: int, most: int, step: int, least: int = 0) -> param.Integer:
    return param.Integer(default, bounds=(least, most), step=step, label="Trials", doc="How many have been run so far.")
