"""Puts the pages, the API and the participant's page behind the gate, on one port."""

import logging
from typing import Any

from panel.io.server import get_server
from tornado.web import StaticFileHandler

from fastdash.errors import InputError
from fastdash.paths import ASSETS
from fastdash.server import api
from fastdash.server.access import Access
from fastdash.server.gate import MAX_BODY, Gate
from fastdash.server.pages import pages
from fastdash.storage.lab import Lab

MAX_UPLOAD = 100_000_000  # bytes in one message from a page
PATIENCE = 60  # seconds for a request's body to arrive


def listen(lab: Lab, access: Access, port: int) -> Any:
    """A Bokeh server that has its port, and answers once it is run."""
    logging.getLogger("tornado.access").disabled = True  # addresses hold tokens and participants' keys
    logging.getLogger("bokeh.server.util").setLevel(logging.ERROR)  # it warns of the "*" below
    routes = [*api.routes(lab), (r"/assets/(.*)", StaticFileHandler, {"path": ASSETS})]
    try:
        from fastdash.server import participant

        routes += participant.routes(lab)
    except ImportError:
        logging.exception("no participant page yet")
    try:
        server = get_server(
            pages(lab),
            port=port,
            address=access.host,
            title="fastdash",
            extra_patterns=routes,
            websocket_origin="*",  # the gate has checked it
            websocket_max_message_size=MAX_UPLOAD,
            http_server_kwargs={"max_body_size": MAX_BODY, "body_timeout": PATIENCE},
        )
    except (OSError, OverflowError) as error:
        problem = getattr(error, "strerror", error)
        raise InputError(f"cannot listen on {access.host}, port {port}: {problem}. Try another --port.") from None
    server._http.request_callback = Gate(server._tornado, access, server.port)  # Panel has no hook for this
    return server
