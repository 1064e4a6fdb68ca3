import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from cases import preset
from hypothesis import given, settings
from hypothesis import strategies as st

from fastdash import FileError, InputError, Observer, Session

VERSION_1 = Path(__file__).with_name("format-1.jsonl")


@pytest.fixture
def path(tmp_path):
    with Session("csf", tmp_path / "s.jsonl", seed=1) as session:
        Observer("csf").run(session, 12)
    return session.path


def uninterrupted(trials):
    return Observer("csf").run(Session(preset("csf"), seed=1), trials)


def test_a_file_of_format_1_opens_whole(tmp_path):
    with Session.resume(shutil.copy(VERSION_1, tmp_path)) as session:
        assert (session.seed, session.info) == (7, {"participant": "P01", "room": 2})
        assert (len(session.answered), session.count, session.design.stop.trials) == (24, 22, 40)
        assert session.answered[-1][1:4] == (30, 0.1234, 1)
        assert session.answered[-1].extra == {"rt": 0.8, "key": "left"}
        assert session.stop_reason == "out of time"
        stored = json.loads(VERSION_1.read_text().splitlines()[-1])["tracks"][0]["parameters"]["rate"]
        assert session.estimate().parameters["rate"].mean == pytest.approx(stored["mean"], abs=0.1 * stored["sd"])


def test_a_killed_session_keeps_every_acknowledged_trial_and_carries_on_unchanged(tmp_path):
    script = """
import sys, fastdash
design = fastdash.Design.load("csf").replace(stop=None)
session, observer = fastdash.Session(design, sys.argv[1], 1), fastdash.Observer(design)
while True:
    print(observer.run(session, 1).count, flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "s.jsonl"], stdout=subprocess.PIPE) as child:
        for _ in range(25):
            child.stdout.readline()
        with pytest.raises(FileError, match="another program has it open"):
            Session.resume(tmp_path / "s.jsonl")
        child.kill()
        acknowledged = 25 + child.stdout.read().count(b"\n")
    with Session.resume(tmp_path / "s.jsonl") as session:
        twin = uninterrupted(session.count)
        assert session.count - acknowledged in (0, 1)
        assert session.estimate() == twin.estimate() and session.ask()[:3] == twin.ask()[:3]


def test_a_cut_anywhere_keeps_the_whole_lines(path, tmp_path):
    content = path.read_bytes()
    for cut in np.random.default_rng(0).integers(content.index(b"\n"), len(content), 12).tolist():
        path.write_bytes(content[:cut])
        whole = content[: content.rindex(b"\n", 0, cut + 1)].count(b'"tell"')
        with Session.resume(path) as session:
            assert session.count == whole and session.ask()[:3] == uninterrupted(whole).ask()[:3]
            session.tell(1)
        assert Session.read(path).count == whole + 1


@pytest.mark.parametrize(
    "damage", [lambda line: line[:20] + b"\n", lambda line: b"", lambda line: line.replace(b'"x"', b'"z"')]
)
def test_other_damage_names_its_line_and_is_left_alone(path, damage):
    lines = path.read_bytes().splitlines(keepends=True)
    lines[4] = damage(lines[4])
    path.write_bytes(content := b"".join(lines))
    with pytest.raises(FileError, match="line 5"):
        Session.resume(path)
    assert path.read_bytes() == content


json_values = st.sampled_from([None, True, -1, 0.5, 1e300, 10**400, "", "tell", [], [1], {}, {"a": 1}, [{}], [[]]])


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.data(), json_values)
def test_any_field_changed_gives_a_session_or_an_error_that_names_the_file(tmp_path_factory, data, value):
    events = [json.loads(line) for line in VERSION_1.read_text().splitlines()]
    event = data.draw(st.sampled_from([events[0], *{event.get("event"): event for event in events}.values()]))
    event[data.draw(st.sampled_from(sorted(event)))] = value
    path = tmp_path_factory.getbasetemp() / "changed.jsonl"
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    try:
        session = Session.read(path)
    except FileError as error:
        assert "changed.jsonl" in str(error)
    else:
        assert session.estimate().trials in range(20, 25)


def test_no_file_is_overwritten(path):
    before = path.read_bytes()
    with pytest.raises(FileError, match="already exists"):
        Session("csf", path)
    assert path.read_bytes() == before


def test_a_full_disk_leaves_the_state_matching_the_file(path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with Session.resume(path) as session:
        session.ask()
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            with pytest.raises(FileError, match="No space left"):
                session.tell(1)
        assert session.count == Session.read(path).count == 12
        session.tell(1)
        assert Session.read(path).estimate() == session.estimate()


def test_a_watcher_follows_the_file(path):
    watcher = Session.read(path)
    with Session.resume(path) as session:
        Observer("csf").run(session, 3)
        session.undo()
        assert watcher.refresh() and not watcher.refresh()
        assert watcher.estimate() == session.estimate()


def test_a_python_function_can_be_watched_and_is_needed_to_resume(tmp_path):
    design = preset("magnification", model={"threshold": lambda x, foveal, growth: foveal * (1 + growth * x)})
    with Session(design, tmp_path / "s.jsonl", seed=0) as session:
        Observer(design).run(session, 13)
        watcher = Session.read(session.path)
        assert watcher.estimate() == session.estimate()
        assert watcher.threshold(10) == pytest.approx(session.threshold(10))
    with pytest.raises(InputError, match="design=design"):
        Session.resume(session.path)
    with Session.resume(session.path, design=design) as resumed:
        assert resumed.estimate() == session.estimate()


def test_another_kind_of_file_is_not_called_damaged(tmp_path):
    (tmp_path / "trials.csv").write_text("x,y,response\n1,2,1\n")
    with pytest.raises(FileError, match="not a fastdash session"):
        Session.read(tmp_path / "trials.csv")
