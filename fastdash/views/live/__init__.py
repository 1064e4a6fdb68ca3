"""The Live page. A feed supplies trials, a runner drives it on a thread of its own, and the page draws frames."""

from fastdash.views.live.page import LivePage

__all__ = ["LivePage"]
