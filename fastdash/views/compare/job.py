"""The studies that one tab has running."""

from collections.abc import Mapping
from weakref import WeakSet

from fastdash.errors import InputError
from fastdash.simulation.papers.claims import Reproduction
from fastdash.simulation.results import COLUMNS, StudyResults
from fastdash.simulation.study import Several, Study
from fastdash.storage.export import csv_text

MAX_JOBS = 16  # at once, over all tabs
_JOBS: "WeakSet[Job]" = WeakSet()


class Job(Several):
    def __init__(self, studies: Mapping[str, Study], paper: Reproduction | None = None) -> None:
        if sum(not (job.finished or job.cancelled) for job in _JOBS) >= MAX_JOBS:
            raise InputError(f"{MAX_JOBS} studies are running in other tabs. Press Run when one of them has ended.")
        super().__init__({name: study.start() for name, study in studies.items()})
        self.paper = paper
        _JOBS.add(self)

    @property
    def drawable(self) -> bool:
        """Whether each study has the two observers that an error bar takes."""
        return all(running.done >= 2 for running in self._running.values())

    def results(self) -> dict[str, StudyResults]:
        return {name: running.results() for name, running in self._running.items()}

    def csv(self) -> str:
        results = self.results()
        if self.paper and self.drawable:
            return csv_text(*self.paper.findings(results).numbers)
        return csv_text(COLUMNS, (row for part in results.values() if self.drawable for row in part.rows))
