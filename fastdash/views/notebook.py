"""How a session shows itself in Jupyter."""

from fastdash.session.results import Results
from fastdash.views.markup import tag
from fastdash.views.report import report

_FIT = "this.style.height = this.contentDocument.documentElement.scrollHeight + 'px'"


def bundle(results: Results) -> dict[str, str]:
    """The plots are a page of their own in a frame, so they need no extension, no network and no running kernel."""
    page = report(results, brief=True)
    frame = tag("iframe", srcdoc=page, title=results.design.name, onload=_FIT, style="width:100%;height:640px;border:0")
    return {"text/plain": repr(results), "text/html": str(frame)}
