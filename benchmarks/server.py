"""The server: start-up, a classroom over HTTP, Monitor on a large folder, followed tables, and memory over many tabs.

Name parts to run only those: `python benchmarks/server.py classroom tabs`.
"""

import asyncio
import json
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from timing import duration, seconds, table

# isort: split
import numpy as np
import psutil
from playwright.sync_api import Browser, Page, sync_playwright
from tornado.websocket import websocket_connect

from fastdash import Design, Observer, Session
from fastdash.client import Client
from fastdash.storage.follow import Follower
from fastdash.storage.lab import Lab
from fastdash.storage.tables import Columns

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from serving import Server

Rows = Iterator[tuple[str, str, str, str]]
PAGES = {"/": "canvas", "/monitor": "text=No sessions yet", "/tune": "canvas", "/compare": "canvas", "/learn": "canvas"}


@contextmanager
def serving() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        yield server


@contextmanager
def browsing() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def opened(browser: Browser, url: str, sign: str) -> tuple[Page, float]:
    """A tab with an empty cache, and the time until it shows `sign`."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    start = time.perf_counter()
    page.goto(url, wait_until="commit")
    page.locator(sign).first.wait_for(timeout=120_000)
    return page, time.perf_counter() - start


def start_up() -> Rows:
    start = time.perf_counter()
    with serving() as server:
        server.call("")
        yield "`fastdash serve`, until the API answers", "", duration(time.perf_counter() - start), ""
        with browsing() as browser:
            for path, sign in PAGES.items():
                page, took = opened(browser, server.url + path, sign)
                page.close()
                yield f"Opening `{path}`", "first visit", duration(took), "4 s" if path == "/" else ""


def classroom() -> Rows:
    for size, trials in ((30, 20), (300, 10)):
        with serving() as server, browsing() as browser:
            sessions = [Client("csf", seed=seed, url=server.url) for seed in range(size)]
            opened(browser, f"{server.url}/monitor", "progress")
            for session in sessions[:2]:
                opened(browser, f"{server.url}/?session={session.id}", "canvas")
            with ThreadPoolExecutor(size) as pool:
                starts = time.perf_counter() + 1 + np.random.default_rng(0).random(size)
                times = np.concatenate(list(pool.map(_pupil, sessions, starts, [trials] * size)))
            server.stop()
            lost = size * trials - sum(each.trials for each in server.lab.catalogue.look().sessions)
        about = f"{size} sessions, a trial a second, 3 dashboards"
        middle, high = map(duration, np.percentile(times, [50, 95]))
        yield "ask + tell over HTTP: median, 95th percentile", about, f"{middle}, {high}", "50 ms" * (size == 30)
        yield "Trials lost, after killing the server", about, f"{lost} of {size * trials:,}", "0"


def _pupil(session: Client, start: float, trials: int) -> list[float]:
    def trial() -> None:
        shown = session.ask()
        session.tell(observer.respond(shown.x, shown.y))

    observer, times = Observer("csf", seed=int(start * 1e6), spread=0.5), []
    for n in range(trials):
        time.sleep(max(start + n - time.perf_counter(), 0))
        times.append(seconds(trial, 1))
    return times


def monitor() -> Rows:
    for size in (100, 1_000):
        with serving() as server, browsing() as browser:
            with Session("csf", server.folder / "0.jsonl", seed=0) as session:
                Observer("csf").run(session)
            for n in range(1, size):
                shutil.copy(session.path, server.folder / f"{n}.jsonl")
            about = f"{size:,} sessions of 200 trials"
            page, took = opened(browser, f"{server.url}/monitor", "progress")
            page.close()
            yield "Opening Monitor, until its rows show", about, duration(took), "3 s" * (size == 1_000)
            catalogue = Lab(server.folder).catalogue
            yield "Reading every file, which Monitor does meanwhile", about, duration(seconds(catalogue.look, 1)), ""
            yield "Each later look at the folder", about, duration(seconds(catalogue.look)), ""


def following() -> Rows:
    design = Design.load("discounting").replace(stop=None)
    for size in (200, 2_000):
        with tempfile.TemporaryDirectory() as folder, Session(design, Path(folder, "s.jsonl")) as session:
            rows = [f"{t.x},{t.y},{t.response}\n" for t in Observer(design).run(Session(design), size + 1).trials]
            follower = Follower(Path(folder, "t.csv"), Columns())
            for measure, count in (("Catching up with a followed table", size), ("Taking in its next row", size + 1)):
                follower.table.write_text("x,y,response\n" + "".join(rows[:count]))
                start = time.perf_counter()
                while follower.behind:
                    follower.step(session)
                yield measure, f"{size:,} rows", duration(time.perf_counter() - start), ""


def tabs() -> Rows:
    with serving() as server:
        for count, path in enumerate([*PAGES] * 40, 1):
            asyncio.run(_visit(server, path))
            if count % 50 == 0:
                size = f"{psutil.Process(server.process.pid).memory_info().rss / 1e6:.0f} MB"
                yield "The server's memory", f"{count} tabs opened and closed, of all pages", size, "flat"


async def _visit(server: Server, path: str) -> None:
    """What a tab asks of the server, without the time that a browser takes to draw it."""
    token = re.search(rb'"token":\s*"([^"]+)"', server.request(path).content)[1].decode()
    address = f"ws://127.0.0.1:{server.port}{path.rstrip('/')}/ws"
    socket = await websocket_connect(address, subprotocols=["bokeh", token], max_message_size=10**8)
    for _ in range(3):  # the three parts of its greeting
        await socket.read_message()
    for part in ({"msgid": "1", "msgtype": "PULL-DOC-REQ"}, {}, {}):
        await socket.write_message(json.dumps(part))
    assert "PULL-DOC-REPLY" in await socket.read_message()
    socket.close()
    while await socket.read_message() is not None:
        pass


if __name__ == "__main__":
    parts = [
        part
        for part in (start_up, classroom, monitor, following, tabs)
        if part.__name__ in sys.argv or not sys.argv[1:]
    ]
    table("The server", (row for part in parts for row in part()))
