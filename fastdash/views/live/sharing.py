"""Leaving Live with something: a report, a CSV, a link, or a session for a participant."""

import asyncio
import io
from collections.abc import Callable
from functools import partial
from typing import Any

import panel_material_ui as pmui

from fastdash.design import Design, participant
from fastdash.errors import InputError
from fastdash.session.results import Results
from fastdash.storage.export import session_csv
from fastdash.storage.lab import MAX_NAME, Lab
from fastdash.views import links, markup, shell
from fastdash.views.live.runner import Runner
from fastdash.views.markup import tag
from fastdash.views.report import report

_BUTTON = {"size": "small", "variant": "outlined", "sizing_mode": "stretch_width", "margin": 4}
_COPY = """
navigator.clipboard ? navigator.clipboard.writeText(location.href).catch(() => prompt("The link", location.href))
  : prompt("The link", location.href)
"""


def downloads(runner: Runner) -> list[Any]:
    def write(text: Callable[[Results], str], encoding: str) -> io.BytesIO:
        with runner.feed.results() as results:
            return io.BytesIO(text(results).encode(encoding, "backslashreplace"))

    def button(label: str, filename: str, about: str, *how: Any) -> pmui.FileDownload:
        async def fetch() -> io.BytesIO:
            with made.param.update(loading=True):
                return await asyncio.wrap_future(runner.look(partial(write, *how)))

        made = pmui.FileDownload(callback=fetch, filename=filename, label=label, description=about, **_BUTTON)
        return made

    about = "One HTML file with every plot. Each plot in it has a button that saves it as SVG, for a paper."
    html = button("Report", "report.html", about, lambda results: report(results, runner.feed.observer), "utf-8")
    csv = button("CSV", "trials.csv", "Every trial, with the estimates after it.", session_csv, "utf-8-sig")
    copy = pmui.Button(label="Copy link", icon="link", description="The address of just what you see.", **_BUTTON)
    copy.js_on_click(code=_COPY)
    copy.on_click(lambda _: copy.param.update(icon="check"))
    return [shell.row(html, csv, copy, margin=(0, 6, 6, 6))]


def for_participant(lab: Lab, current: Callable[[], Design]) -> list[Any]:
    about = "A participant's code, say. It also names the file."
    name = pmui.TextInput(label="Name (optional)", max_length=MAX_NAME, description=about, **shell.FIELD)
    outcome = shell.html(tag("small", "A saved session with this design, on a page that shows no plots."), margin=4)

    async def start(_: Any) -> None:
        try:
            participant.check(design := current())
            id = await asyncio.to_thread(lab.create, design, name.value_input.strip() or None)
            theirs = tag("a", "Open the participant’s page", href=lab.participant_link(id), target="_blank")
            watch = tag("a", "watch it here", href=links.watch_link(id))
            outcome.object = markup.notice(tag("p", f"{id} is ready. ", theirs, ", then ", watch, "."), "success")
        except (InputError, OSError) as error:
            outcome.object = markup.notice(error, "error")

    return [name, pmui.Button(label="Start a participant session", on_click=start, **_BUTTON), outcome]


def elsewhere(design: Design, simulate: bool = False) -> Any:
    """Links that carry the design to other pages."""
    try:
        targets = {"Simulate this design": links.live_link(design)} if simulate else {}
        targets["Tune this design"] = links.tune_link(design)
    except InputError:  # too large for an address
        return ""
    return tag("div", *(tag("p", tag("a", text, href=url)) for text, url in targets.items() if design.portable))
