"""Live: watch a procedure learn an observer."""

from typing import Any

from fastdash.storage.lab import Lab
from fastdash.views.live import LivePage


def page(lab: Lab) -> Any:
    return LivePage(lab).view()
