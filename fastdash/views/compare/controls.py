"""What to compare, on whom, and for how long."""

from collections.abc import Iterator
from typing import Any

import panel as pn
import panel_material_ui as pmui

from fastdash import schema
from fastdash.design import Design, presets
from fastdash.design.design import MAX_BYTES
from fastdash.errors import InputError
from fastdash.simulation.measuring import Estimates
from fastdash.simulation.papers import REPRODUCTIONS
from fastdash.simulation.population import Population, read_truth
from fastdash.simulation.study import Study, spread
from fastdash.simulation.variants import VARIANTS, variant
from fastdash.views import links, markup, shell, theme
from fastdash.views.compare.board import Board
from fastdash.views.markup import tag

MAX_OBSERVERS = MAX_TRIALS = 5_000
MAX_UPLOADS = 20
_SAME = "The experiment's design"
_WIDE = {"sizing_mode": "stretch_width", "margin": (7, 4)}


class Controls(pn.viewable.Viewer):
    def __init__(self, board: Board) -> None:
        super().__init__()
        self._board, self._problem = board, shell.html(margin=(0, 4))
        self._designs = {design.name: design for design in map(Design.load, presets())}
        self._own: list[str] = []  # uploaded or linked
        self._truths: dict[str, Any] = {}
        self._design = pmui.Select(
            label="Experiment", description="The design that each procedure is tried on.", **shell.FIELD
        )
        self._arms = pmui.MultiChoice(
            label="Compare",
            value=["FAST", "Psi", "Staircase"],
            options=list(VARIANTS),
            max_items=len(theme.SERIES),
            description="Procedures and placements with their default settings, and your own designs as they are.",
            **_WIDE,
        )
        self._population = pmui.Select(
            label="Observers follow",
            options=[_SAME],
            description="Whose functions and priors the observers follow.",
            **shell.FIELD,
        )
        self._observers = _whole("Observers", 30, "Each of them meets everything that is compared.")
        self._trials = _whole("Trials", 150, "For each observer, under each procedure.")
        self._seed = _whole("Seed", 0, "The same seed gives the same results.")
        self._shift = pmui.FloatInput(
            label="Shift from the priors (SD)", value=0, step=0.5, description="To see a wrong prior.", **shell.FIELD
        )
        self._fitted = pmui.Switch(
            label="Fit the function to independent tracks",
            value=True,
            size="small",
            description="Otherwise they are judged by their own threshold at each x.",
            margin=(7, 8),
        )
        self._folds = shell.Folds({"Population": self._population_fields, "Reproduce a paper": self._paper_fields})
        self._offer()
        self._design.param.watch(self._new_population, "value")
        self._population.param.watch(self._new_population, "value")
        try:
            self._design.value = self._add(links.linked_design())
        except InputError as error:
            self._complain(error)
        else:
            self._run()

    def __panel__(self) -> pn.Column:
        run = pmui.Button(label="Run", on_click=self._run, description="Start the comparison afresh.", **_WIDE)
        upload = pmui.FileInput(
            label="Upload design", accept=".toml,.txt", max_file_size=MAX_BYTES, variant="outlined", **_WIDE
        )
        upload.param.watch(self._uploaded, "value")
        size = shell.row(self._observers, self._trials, self._seed)
        top = shell.column(self._design, self._arms, size, shell.row(run, upload), self._problem, margin=(8, 6))
        return shell.column(top, self._folds)

    def study(self) -> Study:
        design, chosen = self._designs[self._design.value], self._arms.value
        if not chosen:
            raise InputError("choose at least one procedure or design to compare.")
        arms = {name: self._designs[name] if name in self._own else variant(design, name) for name in chosen}
        truth = read_truth(f"{name}={field.value}" for name, field in self._truths.items() if field.value.strip())
        trials = schema.whole(5, MAX_TRIALS)(self._trials.value, "Trials")
        return Study(
            arms,
            schema.whole(2, MAX_OBSERVERS)(self._observers.value, "Observers"),
            trials,
            self._seed.value,
            population=Population(self._observer_design(), truth, self._shift.value or 0),
            checkpoints=spread(trials, 8),
            measure=Estimates(fitted=self._fitted.value),
        )

    def _run(self, _: object = None) -> None:
        try:
            study = self.study()
            self._board.start(self._design.value, {"": study})
            self._problem.object = tag("div", *map(markup.notice, study.warnings))
        except InputError as error:
            self._complain(error)

    def _complain(self, error: InputError) -> None:
        self._problem.object = markup.notice(str(error), "error")

    def _uploaded(self, event: Any) -> None:
        if event.new is None:
            return
        try:
            name = self._add(Design.from_toml(event.new))
            self._arms.value = list(dict.fromkeys([*self._arms.value, *([name] if name in self._own else [])]))
            self._design.value = name
            self._problem.object = markup.notice(f"{name} is ready. Press Run.", "success")
        except InputError as error:
            self._complain(error)

    def _add(self, design: Design) -> str:
        """The name that it goes by on this page."""
        for name, known in self._designs.items():
            if known == design:
                return name
        if len(self._own) >= MAX_UPLOADS:
            raise InputError(f"this tab holds {MAX_UPLOADS} designs, which is the limit. Reload it to start again.")
        name = design.name[:60].strip()
        while not name or name in (*self._designs, *VARIANTS, _SAME):
            name = f"{name} (yours {len(self._own) + 1})"
        self._designs[name] = design
        self._own.append(name)
        self._offer()
        return name

    def _offer(self) -> None:
        self._design.options = list(self._designs)
        self._population.options = [_SAME, *self._designs]
        self._arms.options = [*self._own, *VARIANTS]

    def _observer_design(self) -> Design:
        return self._designs.get(self._population.value, self._designs[self._design.value])

    def _new_population(self, _: object) -> None:
        self._truths = {}
        self._folds.remake("Population")

    def _population_fields(self) -> Iterator[Any]:
        yield self._population
        yield shell.html(tag("small", "True values: a number, low:high, or blank to follow the design."), margin=4)
        model = self._observer_design().model
        for name in dict.fromkeys([*model.priors, "lapse"]):
            self._truths[name] = pmui.TextInput(label=name, description=model.meaning(name), **shell.FIELD)
        yield from (*self._truths.values(), self._shift, self._fitted)

    def _paper_fields(self) -> Iterator[Any]:
        options = {paper.title: name for name, paper in REPRODUCTIONS.items() if not name.startswith("otto-")}
        figure = pmui.Select(label="Figure", options=options, description="The simulation to run.", **shell.FIELD)
        full = pmui.Switch(
            label="At the paper's size", size="small", description="Minutes instead of seconds.", margin=(7, 8)
        )

        def reproduce(_: object) -> None:
            paper = REPRODUCTIONS[figure.value]
            try:
                self._board.start(paper.title, paper.studies(not full.value), paper)
                self._problem.object = ""
            except InputError as error:
                self._complain(error)

        yield from (figure, full, pmui.Button(label="Reproduce", on_click=reproduce, variant="outlined", **_WIDE))


def _whole(label: str, value: int, help: str) -> pmui.IntInput:
    return pmui.IntInput(label=label, value=value, description=help, **shell.FIELD)
