"""The results of the tab's job, filling in as observers are done."""

import asyncio
import io
from collections.abc import Mapping

import panel as pn
import panel_material_ui as pmui

from fastdash.simulation.measuring import CURVE
from fastdash.simulation.papers.claims import Reproduction
from fastdash.simulation.results import StudyResults
from fastdash.simulation.study import Study
from fastdash.views import markup, shell
from fastdash.views.compare.comparison import Shown, comparison
from fastdash.views.compare.job import Job
from fastdash.views.compare.panels import ComparisonPanel, PaperPanel
from fastdash.views.findings import claims_table
from fastdash.views.markup import tag

_PERIOD = 600  # milliseconds between looks at the job


class Board(pn.viewable.Viewer):
    def __init__(self) -> None:
        super().__init__()
        self._job: Job | None = None
        self._drawn: object = None
        self._title, self._words = shell.html(), shell.html(min_height=48)
        self._status = shell.html(
            sizing_mode="fixed", width=230, height=20, align="center", styles={"text-align": "right"}
        )
        self._bar = pmui.LinearProgress(value=0, variant="determinate", sizing_mode="stretch_width", margin=(6, 0))
        look = {"size": "small", "variant": "outlined", "margin": (0, 0, 0, 8)}
        self._cancel = pmui.Button(label="Cancel", on_click=self._stop, description="Keep what is done.", **look)
        self._download = pmui.FileDownload(callback=self._csv, filename="study.csv", **look)
        self._download.label = "Download table"
        self._comparison, self._paper = ComparisonPanel(), PaperPanel()
        shell.every(_PERIOD, self._look)
        pn.state.on_session_destroyed(lambda _: self._stop())

    def __panel__(self) -> pn.Column:
        top = shell.row(self._title, self._status, self._cancel, self._download)
        panels = self._comparison.view, self._paper.view
        return shell.column(shell.card(top, self._bar, self._words), *panels, sizing_mode="stretch_both")

    def start(self, title: str, studies: Mapping[str, Study], paper: Reproduction | None = None) -> None:
        self._stop()
        self._job = Job(studies, paper)
        with pn.io.hold():
            self._title.object = tag("h1", title, style="font-size: 17px; padding-top: 3px")
            self._words.object = tag("p", "Waiting for the first observers…", class_="muted")
            self._comparison.clear(visible=paper is None)
            self._paper.clear()
            self._show_progress(self._job)

    def _stop(self, _: object = None) -> None:
        if self._job:
            self._job.cancel()

    async def _csv(self) -> io.BytesIO:
        return io.BytesIO((await asyncio.to_thread(self._job.csv) if self._job else "").encode("utf-8-sig"))

    async def _look(self) -> None:
        job, wanted = self._job, self._comparison.wanted
        if job is None or self._drawn == (state := (job, job.finished, job.done, wanted)):
            return
        self._drawn = state
        found = await asyncio.to_thread(_work_out, job, *wanted) if job.drawable else None
        if job is not self._job:
            return
        with pn.io.hold():
            self._show_progress(job)
            if found:
                self._show(job, *found)
            elif job.finished:
                self._words.object = tag("p", "Too few observers were done to show anything.", class_="muted")
            if job.error:
                self._words.object = markup.notice(f"The study stopped: {job.error}", "error")

    def _show_progress(self, job: Job) -> None:
        state = "Done" if job.done == job.planned else "Stopped" if job.finished else "Running"
        self._status.object = tag("span", f"{state}: {job.done:,} of {job.planned:,} observers", class_="muted")
        self._bar.value = round(100 * job.done / job.planned)
        self._cancel.disabled = job.finished

    def _show(self, job: Job, results: StudyResults, shown: Shown) -> None:
        self._words.object = shown.words
        if job.paper:
            self._paper.show(shown)
        else:
            self._comparison.show(shown, results.quantities())


def _work_out(job: Job, quantity: str, measure: str, precision: float | None) -> tuple[StudyResults, Shown]:
    """Off the event loop, since many observers take a while to sum up."""
    results = job.results()
    first = next(iter(results.values()))
    if job.paper is None:
        return first, comparison(first, quantity if quantity in first.quantities() else CURVE, measure, precision)
    findings = job.paper.findings(results)
    words = tag("p", findings.tally, style="font-size: 15px")
    return first, Shown(words, list(findings.charts), claims_table(findings.claims))
