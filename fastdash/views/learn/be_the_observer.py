"""Lesson 9: be the observer. A person's answers are data, so this is a saved session like any other."""

from functools import lru_cache

import param
from markupsafe import Markup

from fastdash.design import Design
from fastdash.errors import InputError, brief
from fastdash.session.results import SessionFile
from fastdash.storage.lab import Lab
from fastdash.views import links
from fastdash.views.learn.lesson import LIVE, Lesson, Outcome
from fastdash.views.plots import Scene, Surface
from fastdash.views.plots.base import Changes

TRIALS = 30
MARK = {"lesson": 9}


class BeTheObserver(Lesson):
    results = param.Selector(objects=["At the end", "As I answer"], doc="When to show your results. They may sway you.")

    def __init__(self) -> None:
        super().__init__()
        neutral = {"strength": {"normal": [0, 0.15]}}  # the preset's prior expects the illusion
        changes = {"parameters": neutral, "stop": {"trials": TRIALS}, "schedule": {"practice": 2}}
        self.design = Design.load("illusion").replace(**changes)
        self._drawn = lru_cache(1)(self._draw)  # so that a look that finds no new answer costs nothing
        self.file: SessionFile | None = None
        self.id = ""
        self.surface = Surface(self.design)
        self.rows = [{"Your matches": self.surface}]

    def start(self, lab: Lab) -> None:
        self.resume(lab, lab.create(self.design, "lesson-9", info=MARK))

    def resume(self, lab: Lab, id: str) -> None:
        file = lab.read(id)
        if not MARK.items() <= file.info.items():  # a lesson must not add answers to a study's session
            raise InputError(f"the session {brief(id)} is not one of this lesson's. Open it from Monitor.")
        self.file, self.id = file, id

    @property
    def answering(self) -> bool:
        return self.file is not None and not self.file.finished

    def measure(self, results: str) -> Outcome:  # type: ignore[override]
        if self.file is None:
            return Outcome({}, Markup(), "", {LIVE: links.live_link(self.design)})
        self.file.refresh()
        reading, watch = f"Your answers are saved as {self.id}.", {LIVE: links.watch_link(self.id)}
        if self.answering and results == "At the end":
            return Outcome({}, Markup(), reading, watch)
        changes, legend, matches = self._drawn(self.file, self.file.count)
        return Outcome(changes, legend, f"{matches} {reading}", watch)

    def _draw(self, file: SessionFile, count: int) -> tuple[Changes, Markup, str]:
        scene, (inward, outward) = Scene(file.track()), file.threshold([30, 150]).value
        matches = f"After {count} trials: the line looks {inward:.0%} of its length at 30°, and {outward:.0%} at 150°."
        return self.surface.measure(scene), self.surface.legend(scene), matches
