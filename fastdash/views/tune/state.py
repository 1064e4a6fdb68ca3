"""What the parts of the Tune page share."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import param

from fastdash.design import Design

_REST = 0.4  # seconds without an edit


class Tuning(param.Parameterized):
    design = param.ClassSelector(class_=Design)
    pinned = param.ClassSelector(class_=Design)
    track = param.String(doc="Of a design with named tracks: the one to preview and rehearse.")
    wanted = param.Dict({}, doc="The SD that the user has named for a parameter.")

    def edit_with(self, editor: param.Parameterized) -> None:
        """Keep an editor's design and this one the same."""

        def copy(event: Any, target: param.Parameterized) -> None:
            if target.design is not event.new:
                target.design = event.new

        editor.param.watch(partial(copy, target=self), "design")
        self.param.watch(partial(copy, target=editor), "design")

    def part(self, design: Design) -> Design:
        """The chosen track of a design that has some."""
        return design.tracks.get(self.track) or next(iter(design.tracks.values()), design)

    @property
    def other(self) -> Design | None:
        """The pinned design, if there is anything to compare."""
        return None if self.pinned is None or self.pinned == self.design else self.part(self.pinned)

    def when_at_rest(self, work: Callable[[Design], Awaitable[None]]) -> Callable[..., Awaitable[None]]:
        """Do slow work for each design that stays, and not for every one that a slider passes."""

        async def wait(*_: Any) -> None:
            design = self.design
            await asyncio.sleep(_REST)
            if design is self.design:
                await work(design)

        self.param.watch(wait, "design")
        return wait
