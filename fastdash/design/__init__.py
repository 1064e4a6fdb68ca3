"""The design file: one description of an experiment for Python, the command line, HTTP and the pages."""

from fastdash.design.design import Design, presets

__all__ = ["Design", "presets"]
