"""The Compare page: studies of procedures against each other, and the papers' simulations."""

from fastdash.views.compare.board import Board
from fastdash.views.compare.controls import Controls

__all__ = ["Board", "Controls"]
