"""What Monitor says of a file, against the session itself."""

import json
import statistics
import time

import pytest

from fastdash import Design, Observer, Session
from fastdash.storage.lab import Lab

OPEN_ENDED = Design.load("threshold").replace(stop=None)


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def only(lab):
    (session,) = lab.catalogue.look().sessions
    return session


def test_it_follows_practice_undo_and_a_new_design(lab):
    design = Design.load("threshold").replace(schedule={"practice": 2}, stop={"trials": 30})
    with Session(design, lab.folder / "a.jsonl") as session:
        assert (only(lab).state, only(lab).trials_left) == ("waiting", 30)
        Observer(design).run(session, 23)
        session.undo()
        assert (only(lab).state, only(lab).trials, only(lab).trials_left, only(lab).exact) == ("running", 22, 8, True)
        session.redesign(design.replace(name="Shorter", stop={"trials": 25}))
        assert (only(lab).design, only(lab).trials_left) == ("Shorter", 3)
        Observer(design).run(session)
        assert (only(lab).state, only(lab).stop_reason, only(lab).trials_left) == ("finished", "trials", None)


def test_precision_and_alerts_are_the_sessions_own(lab):
    sds = {}
    with Session(OPEN_ENDED.replace(tracks={"left": {}}), lab.folder / "a.jsonl", seed=1) as session:
        for n in range(1, 41):
            session.ask()
            session.tell(1)
            if n % 10 == 0:
                sds[n] = statistics.geometric_mean(e.sd for e in session.estimate().parameters.values())
        assert dict(only(lab).precision) == pytest.approx({n: sd / sds[10] for n, sd in sds.items()})
        assert only(lab).alerts == session.estimate().alerts != ()


def test_silence_is_noticed_without_any_change_to_the_file(lab, monkeypatch):
    with Session(OPEN_ENDED, lab.folder / "a.jsonl") as session:
        Observer(OPEN_ENDED).run(session, 5)
    assert only(lab).state == "running"
    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert (only(lab).state, only(lab).alerts[-1].code) == ("quiet", "gone_quiet")


@pytest.mark.parametrize(
    "design",
    [
        Design.load("discounting").replace(stop={"trials": None, "sd": {"rate": 0.08}}),
        Design.load("discounting").replace(stop={"trials": None, "band": 0.16}),
        OPEN_ENDED.replace(stop={"interval": {"threshold": 4}}),
        OPEN_ENDED.replace(procedure={"kind": "staircase", "start": 25, "steps": [3]}, stop={"reversals": 40}),
    ],
)
def test_halfway_the_forecast_is_near_what_sessions_really_take(lab, design):
    ratios = []
    for seed in range(5):
        observer, forecasts = Observer(design, seed=seed, spread=0), []
        with Session(design, lab.folder / f"{seed}.jsonl", seed=seed) as session:
            while not observer.run(session, 10).finished:
                forecasts.append(next(each for each in lab.catalogue.look().sessions if each.id == str(seed)))
        halfway = forecasts[len(forecasts) // 2]
        ratios.append((halfway.trials + halfway.trials_left) / session.count)
    assert 0.6 < statistics.median(ratios) < 1.6


@pytest.mark.parametrize("line", ["not JSON", '{"line": 2}', '{"line": 2, "event": "undo", "time": 1}'])
def test_a_damaged_file_is_named_and_may_be_mended(lab, line):
    Session(OPEN_ENDED, path := lab.folder / "a.jsonl").close()
    sound = path.read_text()
    path.write_text(f"{sound}{line}\n")
    assert (only(lab).state, only(lab).alerts[0].message[:16]) == ("unreadable", "a.jsonl, line 2,")
    path.write_text(sound + '{"line": 2, "ev')
    assert only(lab).state == "waiting"
    path.write_text(json.dumps(json.loads(sound) | {"info": {"name": "another " * 20}}) + "\n")
    assert only(lab).title.startswith("another")
    path.unlink()
    assert lab.catalogue.look().sessions == []


def test_files_that_there_was_no_time_for_are_counted(lab):
    Session(OPEN_ENDED, lab.folder / "a.jsonl").close()
    assert lab.catalogue.look(0) == ([], 1)
    assert lab.catalogue.look().unread == 0
