"""A session as one HTML file that works offline. Its plots are vector graphics, and each can be saved."""

import time
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import Any

from bokeh.embed import json_item
from bokeh.models import SaveTool
from bokeh.resources import Resources
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from fastdash.paths import ASSETS
from fastdash.session.results import Results
from fastdash.simulation.observer import Observer
from fastdash.views import markup, plots, summary
from fastdash.views.markup import tag
from fastdash.views.methods import methods
from fastdash.views.plots import Plot, Scene
from fastdash.views.plots.scene import one_x

MOST_PAIRS = 6


def report(results: Results, observer: Observer | None = None, *, brief: bool = False) -> str:
    """`brief` keeps to the estimates and their plots."""
    page, design, estimate = _Page(), results.design, results.estimate()
    body = [tag("h1", results.info.get("name") or design.name), tag("p", _facts(results), class_="muted")]
    if results.info.get("demonstration"):
        body.append(markup.notice("The screen was not calibrated, so this run is a demonstration."))
    body.append(markup.alerts(estimate.alerts) or markup.notice("No alerts.", "success"))
    for track in results.tracks:
        scene = Scene(track, observer)
        body += [tag("h2", f"Track {track.name}", class_="track")] * bool(design.tracks)
        body += [*page.results(scene), *([] if brief else page.checks(scene))]
    if not brief:
        facts = markup.table(["Fact", "Value"], results.info.items()) if results.info else ""
        body += [tag("h2", "Methods"), tag("p", methods(results)), facts]
        body += [tag("h2", "Design"), tag("pre", design.to_toml())]
    return page.document(design.name, body)


def _facts(results: Results) -> str:
    state = f"finished ({results.stop_reason})" if results.finished else "not finished"
    started = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(results.started))
    source = [results.path.name] if results.path else []
    return " · ".join([*source, f"{results.count:,} trials", state, f"started {started}", f"seed {results.seed}"])


class _Page:
    def __init__(self) -> None:
        self._figures: list[Any] = []

    def results(self, scene: Scene) -> Iterator[Markup]:
        design = scene.design
        yield tag("h2", "Estimates")
        yield summary.estimates(scene)
        yield self._row(scene, "surface", [plots.Surface(design)], 420)
        if names := [name for name in design.model.free if scene.track.procedure.marginal(name)]:
            yield self._row(scene, "marginal", [plots.Marginal(design, name) for name in names], 170, 200)
        yield self._row(scene, "psychometric", [plots.Psychometric(design)], 280)

    def checks(self, scene: Scene) -> Iterator[Markup]:
        design, free = scene.design, list(scene.model.free)
        yield tag("h2", "Trials in order")
        yield self._row(scene, "trials", [plots.Sequence(design)], 280)
        if not one_x(design) or design.setup.rivals:
            yield tag("h2", "Is the function right?")
            yield summary.verdict(scene)
        if scene.fit:
            yield self._row(scene, "thresholds", [plots.Thresholds(design)], 320)
            yield self._row(scene, "residuals", [plots.Residuals(design)], 170)
        if scene.posterior is not None and design.setup.rivals:
            yield self._row(scene, "candidates", [plots.Candidates(design)], 220)
        if scene.posterior is not None and free:
            yield tag("h2", "The posterior and its lattice")
            yield self._row(scene, "roving", [plots.Roving(design, name) for name in free], 190, 400)
            if pairs := [plots.Joint(design, *pair) for pair in islice(combinations(free, 2), MOST_PAIRS)]:
                yield self._row(scene, "joint", pairs, 270, 270)

    def _row(self, scene: Scene, name: str, row: Sequence[Plot], height: int, least_width: int = 280) -> Markup:
        cells = []
        for plot in row:
            plot.show(scene)
            plot.figure.update(output_backend="svg", sizing_mode="stretch_width", height=height)
            plot.figure.update(tools=[SaveTool(filename=name, description="Save as SVG")], toolbar_location="right")
            plot.figure.toolbar.logo = None
            cells.append(tag("div", id=f"plot{len(self._figures)}", style=f"min-height:{height}px"))
            self._figures.append(plot.figure)
        grid = tag("div", *cells, class_="plots", style=f"--least:{least_width}px")
        return tag("figure", grid, tag("figcaption", row[0].legend(scene)))

    def document(self, title: str, body: list[Any]) -> str:
        items = {f"plot{i}": json_item(figure) for i, figure in enumerate(self._figures)}
        embed = (
            f"for (const [id, item] of Object.entries({htmlsafe_json_dumps(items)})) Bokeh.embed.embed_item(item, id)"
        )
        scripts = [*Resources(mode="inline", components=["bokeh"], log_level="warn").js_raw, embed]
        style = markup.CSS + (ASSETS / "report.css").read_text(encoding="utf-8")
        head = Markup('<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">')
        head += tag("title", title) + tag("style", Markup(style))
        page = tag("body", tag("main", *body), *(tag("script", Markup(script)) for script in scripts))
        return f"<!DOCTYPE html>{tag('html', tag('head', head), page, lang='en')}"
