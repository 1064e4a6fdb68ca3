"""The parts of the Monitor page."""

from fastdash.views.monitor.board import Board
from fastdash.views.monitor.forms import FollowForm, ParticipantForm, connecting

__all__ = ["Board", "FollowForm", "ParticipantForm", "connecting"]
