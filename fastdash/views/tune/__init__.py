"""The Tune page's parts. They share one `Tuning`."""

from fastdash.views.tune.findings import Findings
from fastdash.views.tune.leave import Leave
from fastdash.views.tune.pilots import Pilots
from fastdash.views.tune.pin import Pin
from fastdash.views.tune.preview import Preview
from fastdash.views.tune.rehearse import Rehearse
from fastdash.views.tune.state import Tuning

__all__ = ["Findings", "Leave", "Pilots", "Pin", "Preview", "Rehearse", "Tuning"]
