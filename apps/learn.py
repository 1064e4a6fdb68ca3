"""Learn: nine short lessons, each at its own address."""

from typing import Any

from fastdash.storage.lab import Lab
from fastdash.views import links, shell
from fastdash.views.learn import LESSONS, BeTheObserver, text
from fastdash.views.learn.stage import Booth, Stage, large
from fastdash.views.markup import tag

WORDS = {"flex": "0 0 34%", "overflow-y": "auto", "padding": "14px 20px"}


def page(lab: Lab) -> Any:
    texts = {str(number): text.read(name, lab.folder) for number, name in enumerate(LESSONS, 1)}
    wanted = links.argument("lesson") or "1"
    chosen = wanted if wanted in texts else "1"
    lesson = list(LESSONS.values())[int(chosen) - 1]()
    stage = Booth(lesson, chosen, lab) if isinstance(lesson, BeTheObserver) else Stage(lesson, chosen)
    if wanted != chosen:
        stage.complain(f"The lessons are numbered 1 to {len(texts)}. This is the first.")
    steps = (
        tag("a", n, href=f"/learn?lesson={n}", title=text.title(words), aria_current="page" if n == chosen else None)
        for n, words in texts.items()
    )
    menu = tag("div", *steps, class_="lessons", role="navigation", aria_label="Lessons")
    words = shell.card(large(menu + text.render(texts[chosen])), styles=WORDS, sizing_mode="stretch_both")
    return shell.frame("Learn", [shell.row(words, stage, sizing_mode="stretch_both")])
