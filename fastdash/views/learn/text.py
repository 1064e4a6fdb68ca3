"""A lesson's words, read from its Markdown file each time, so that a teacher's edit shows on the next reload."""

import re
from pathlib import Path

from markdown_it import MarkdownIt
from markupsafe import Markup

from fastdash.paths import ASSETS
from fastdash.views.markup import tag

MAX_CHARACTERS = 100_000
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("image")  # a page makes no outside request
_CHOICE = re.compile(r"^[-*] \[([ xX])\] +(.*)$", re.MULTILINE)


def read(name: str, folder: Path) -> str:
    """A copy in the data folder's lessons/ takes the place of the one that came with fastdash."""
    own = folder / "lessons" / f"{name}.md"
    with (own if own.is_file() else ASSETS / "lessons" / own.name).open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(MAX_CHARACTERS)


def title(text: str) -> str:
    return text.strip().partition("\n")[0].lstrip("# ")


def render(text: str) -> Markup:
    """The last section stays folded until the reader asks for it. Opening it also marks the right choice."""
    opening, *sections = map(_section, re.split(r"^## +", text.strip(), flags=re.MULTILINE))
    parts = [tag("h1", title(text)), opening[1]]
    parts += [tag("section", tag("h2", heading), body) for heading, body in sections[:-1]]
    parts += [tag("details", tag("summary", heading), body) for heading, body in sections[-1:]]
    return tag("article", *parts)


def _section(text: str) -> tuple[str, Markup]:
    heading, _, body = text.partition("\n")
    choices = (
        tag("label", tag("input", type="radio", name_="guess"), _html(words, inline=True), class_=mark.strip().lower())
        for mark, words in _CHOICE.findall(body)
    )
    return heading, _html(_CHOICE.sub("", body)) + Markup().join(choices)


def _html(text: str, inline: bool = False) -> Markup:
    return Markup(_MARKDOWN.renderInline(text) if inline else _MARKDOWN.render(text))
