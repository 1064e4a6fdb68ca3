"""Signs that a session's numbers should not be trusted."""

import time
from collections.abc import Sequence

import numpy as np

from fastdash.lattice.nodes import Data
from fastdash.procedures.base import Alert, Procedure


def find_alerts(procedure: Procedure, data: Data) -> list[Alert]:
    faults = procedure.posterior.faults() if procedure.posterior is not None else {}
    return [
        Alert(f"lattice_{fault}", f"The lattice is {fault}: {', '.join(names)}.") for fault, names in faults.items()
    ]


def gone_quiet(times: Sequence[float | None], last_activity: float) -> tuple[Alert, ...]:
    """For an unfinished session, from the times of its latest responses."""
    gaps = np.diff([t for t in times if t is not None])
    silence = time.time() - last_activity
    if not gaps.size or silence < max(120, 10 * np.median(gaps)):
        return ()
    return (Alert("gone_quiet", "Nothing has happened for some minutes. Check on the participant and the script."),)
