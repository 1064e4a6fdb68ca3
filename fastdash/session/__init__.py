"""Running an experiment: asking, telling, stopping, and the file that makes it safe."""

from fastdash.session.estimate import Estimate
from fastdash.session.session import Session
from fastdash.session.track import Track
from fastdash.session.trial import Trial

__all__ = ["Estimate", "Session", "Track", "Trial"]
