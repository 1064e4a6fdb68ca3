"""Compare: which procedure needs the fewest trials, and the papers' own simulations."""

from typing import Any

from fastdash.storage.lab import Lab
from fastdash.views import shell
from fastdash.views.compare import Board, Controls


def page(lab: Lab) -> Any:
    board = Board()
    return shell.frame("Compare", [board], [Controls(board)])
