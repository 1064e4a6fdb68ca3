"""Widgets for a design, shared by Live and Tune."""

from fastdash.views.editor.editor import DesignEditor

__all__ = ["DesignEditor"]
