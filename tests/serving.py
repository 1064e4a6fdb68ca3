"""A real `fastdash serve` in its own process. The tests and the benchmarks share it."""

import json
import re
import subprocess
import sys
import tempfile
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path
from typing import NamedTuple

from fastdash.storage.lab import Lab


class Reply(NamedTuple):
    status: int
    headers: dict
    content: bytes

    @property
    def json(self):
        return json.loads(self.content)


class Server:
    """`stop()` kills it without warning; `start()` brings it back on the same port and folder."""

    def __init__(self, folder, *options):
        self.folder, self.options, self.port = Path(folder), options, 0
        self.lab = Lab(folder)  # this process's own view of the folder
        self._console = tempfile.TemporaryFile("a+", encoding="utf-8")  # noqa: SIM115
        self.start()

    def start(self):
        command = [sys.executable, "-m", "fastdash", "serve", "--no-browser", "--port", str(self.port)]
        command += ["--data-dir", str(self.folder), *self.options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=self._console, text=True)
        found = re.search(r":(\d+)/(?:\?token=(\S+))?", self.process.stdout.readline())
        assert found, self.log()
        self.port, self.token = int(found[1]), found[2]
        self.url = f"http://127.0.0.1:{self.port}"

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def restart(self):
        self.stop()
        self.start()

    def log(self):
        """What it has written to standard error."""
        self._console.seek(0)
        return self._console.read()

    def request(self, path, body=None, headers=None, method=None):
        """A POST if there is a body: bytes as they are, anything else as JSON."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        kind = {} if data is body else {"Content-Type": "application/json"}
        request = urllib.request.Request(self.url + path, data, kind | (headers or {}), method=method)
        try:
            reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120)
        except urllib.error.HTTPError as error:
            reply = error
        with reply:
            return Reply(reply.status, dict(reply.headers), reply.read())

    def call(self, path, body=None):
        """The reply of an API call that must succeed. `path` follows /api/sessions."""
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        reply = self.request(f"/api/sessions{path}", body, headers)
        assert reply.status == 200, reply.content
        return reply.json

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self._console.close()
