"""A session's report: plots, estimates, alerts, the check of the model, methods and the design."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, islice

from markupsafe import Markup

from fastdash.session.results import Results
from fastdash.simulation.observer import Observer
from fastdash.views import markup, plots, summary
from fastdash.views.document import Document
from fastdash.views.markup import tag
from fastdash.views.methods import methods
from fastdash.views.plots import Plot, Scene
from fastdash.views.plots.scene import one_x

MOST_PAIRS = 6
Row = Callable[..., Markup]


def report(results: Results, observer: Observer | None = None, *, brief: bool = False) -> str:
    """One HTML file. `brief` keeps to the estimates and their plots."""
    document, design = Document(), results.design
    body = [tag("h1", results.info.get("name") or design.name), tag("p", _facts(results), class_="muted")]
    body.append(markup.alerts(results.estimate().alerts) or markup.notice("No alerts.", "success"))
    for track in results.tracks:
        scene = Scene(track, observer)
        row = partial(_row, document, scene)
        body += [tag("h2", f"Track {track.name}", class_="track")] * bool(design.tracks)
        body += [*_estimates(scene, row), *([] if brief else _checks(scene, row))]
    if not brief:
        facts = markup.table(["Noted", "Value"], results.info.items()) if results.info else Markup()
        body += [tag("h2", "Methods"), tag("p", methods(results)), facts]
        body += [tag("h2", "Design"), tag("pre", design.to_toml())]
    return document.html(design.name, body)


def _facts(results: Results) -> str:
    facts = [results.path and results.path.name, results.info.get("table"), f"{results.count:,} trials"]
    if "responses" in results.info:
        facts.append(f"responses {results.info['responses']}")
    if "table" not in results.info:  # which was run elsewhere, at some other time
        facts.append(f"finished ({results.stop_reason})" if results.finished else "not finished")
        facts += [time.strftime("started %Y-%m-%d %H:%M UTC", time.gmtime(results.started)), f"seed {results.seed}"]
    return " · ".join(str(fact) for fact in facts if fact)


def _estimates(scene: Scene, row: Row) -> Iterator[Markup]:
    design = scene.design
    yield tag("h2", "Estimates")
    yield summary.estimates(scene)
    yield row([plots.Surface(design)], "surface", 420)
    if names := [name for name in design.model.free if scene.track.procedure.marginal(name)]:
        yield row([plots.Marginal(design, name) for name in names], "marginal", 170, 200)
    yield row([plots.Psychometric(design)], "psychometric", 280)


def _checks(scene: Scene, row: Row) -> Iterator[Markup]:
    design, free = scene.design, list(scene.model.free)
    yield tag("h2", "Trials in order")
    yield row([plots.Sequence(design)], "trials", 280)
    if not one_x(design) or design.setup.rivals:
        yield tag("h2", "Is the function right?")
        yield summary.verdict(scene)
    if scene.fit:
        yield row([plots.Thresholds(design)], "thresholds", 320)
        yield row([plots.Residuals(design)], "residuals", 170)
    if scene.posterior is not None and design.setup.rivals:
        yield row([plots.Candidates(design)], "candidates", 220)
    if scene.posterior is not None and free:
        yield tag("h2", "The posterior and its lattice")
        yield row([plots.Roving(design, name) for name in free], "roving", 190, 400)
        if pairs := [plots.Joint(design, *pair) for pair in islice(combinations(free, 2), MOST_PAIRS)]:
            yield row(pairs, "joint", 270, 270)


def _row(
    document: Document, scene: Scene, row: Sequence[Plot], name: str, height: int, least_width: int = 280
) -> Markup:
    for plot in row:
        plot.show(scene)
    return document.row([plot.figure for plot in row], name, height, least_width, row[0].legend(scene))
