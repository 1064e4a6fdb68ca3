"""The data folder: names, links, and the sessions that are held open."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from fastdash import Design, InputError, Session
from fastdash.storage import lab as labs
from fastdash.storage.lab import Busy, Lab, NotFound

DESIGN = Design.load("threshold")


@pytest.fixture
def lab(tmp_path):
    with closing(Lab(tmp_path / "data")) as opened:
        yield opened


@pytest.mark.parametrize(
    "name", ["../up", "/root", "C:\\x", "..", "CON", "a\0b", "<b>x</b>", "日本", "é" * 200, ".links"]
)
def test_any_name_is_kept_and_gives_a_plain_file_in_the_folder(lab, name):
    id = lab.create(DESIGN, name)
    assert re.fullmatch(r"\w[\w-]{0,80}", id, re.ASCII) and id != "CON"
    assert list(lab.folder.parent.rglob("*.jsonl")) == [lab.folder / f"{id}.jsonl"]
    assert lab.read(id).info["name"] == name


def test_namesakes_made_at_once_never_share_a_file(lab):
    with ThreadPoolExecutor(4) as pool:
        ids = set(pool.map(lambda _: lab.create(DESIGN, "p01"), range(4)))
    assert ids == set(lab.ids()) == {"p01", "p01-2", "p01-3", "p01-4"}


def test_threads_take_turns_while_sessions_are_put_away(lab):
    id = lab.create(DESIGN)

    def answer(_):
        with lab.open(id) as session:
            session.ask()
            session.tell(1)
        lab.put_away(idle=0)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(answer, range(16)))
    assert [trial.id for trial in lab.read(id).trials] == list(range(1, 17))


def test_a_full_lab_refuses_until_a_session_is_done(lab, monkeypatch):
    monkeypatch.setattr(labs, "MAX_OPEN", 2)
    first, _ = lab.create(DESIGN), lab.create(DESIGN)
    with pytest.raises(Busy, match="limit of 2 open"):
        lab.create(DESIGN)
    assert len(lab.ids()) == 2
    with lab.open(first) as session:
        session.end()
    lab.create(DESIGN)
    Session.resume(lab.path(first)).close()  # its file was released


def test_a_lattice_at_each_level_counts_towards_the_limit(lab):
    fine = {name: prior | {"points": 1000} for name, prior in DESIGN.to_dict()["parameters"].items()}
    design = DESIGN.replace(parameters=fine, procedure={"kind": "psi"}, x={"levels": range(100)})
    with pytest.raises(InputError, match="101,000,000 points"):
        lab.create(design)


def test_a_link_outlives_the_server_but_not_its_session(lab):
    link = lab.participant_link(lab.create(DESIGN, "p01"))
    key, later = link.removeprefix("/p/"), Lab(lab.folder)
    assert (later.participant_link("p01"), later.participant_session(key)) == (link, "p01")
    assert key not in lab.path("p01").read_text()
    lab.close()
    lab.path("p01").unlink()
    assert lab.participant_link(lab.create(DESIGN, "p01")) != link
    for wrong in (key, "p01", "p01.key", "../p01.jsonl"):
        with pytest.raises(NotFound):
            lab.participant_session(wrong)
