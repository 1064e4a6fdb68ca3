"""Monitor: every running and past session in the data folder."""

from typing import Any

from fastdash.storage.lab import Lab
from fastdash.views import shell
from fastdash.views.monitor import Board, FollowForm, ParticipantForm, connecting


def page(lab: Lab) -> Any:
    board = Board(lab)
    sections: dict[str, Any] = {
        "Start a participant": lambda: [ParticipantForm(lab, board.share)],
        "Follow a table": lambda: [FollowForm(lab)],
        "Connect a script": lambda: [connecting(lab)],
    }
    return shell.frame("Monitor", [board], [shell.Folds(sections, opened=["Start a participant", "Connect a script"])])
