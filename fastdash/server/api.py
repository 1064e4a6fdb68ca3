"""The addresses of the HTTP API. docs/http.md describes them."""

from typing import Any

from fastdash.errors import suggest
from fastdash.server import calls
from fastdash.server.handler import JsonHandler
from fastdash.storage.lab import Lab, NotFound


class _Api(JsonHandler):
    def options(self, *_: str) -> None:
        self.set_status(204)  # the gate adds the headers for an allowed origin


class _Sessions(_Api):
    async def post(self) -> None:
        self.finish(await self.work(lambda: calls.create(self.lab, self.fields())))


class _Session(_Api):
    async def get(self, id: str, call: str) -> None:
        def query() -> calls.Fields:
            with self.lab.results(id) as results:
                return calls.QUERIES[call](results, self.fields())

        self.finish(await self.work(query))

    async def post(self, id: str, call: str) -> None:
        def change() -> calls.Fields:
            with self.lab.open(id) as session:
                return calls.CHANGES[call](session, self.fields())

        self.finish(await self.work(change))


def routes(lab: Lab) -> list[Any]:
    return [
        (r"/api/sessions/?", _Sessions, {"lab": lab}),
        (r"/api/sessions/([^/]+)/?([^/]*)", _Session, {"lab": lab}),
    ]
