"""The procedures, by their `kind` in a design file."""

from fastdash.procedures.base import Procedure
from fastdash.procedures.fast import Fast

PROCEDURES: dict[str, type[Procedure]] = {"fast": Fast}
