"""Live without a browser: its feeds, its runner and its addresses."""

from urllib.parse import parse_qsl, urlsplit

import pytest

from fastdash import Design, InputError, Observer, Session
from fastdash.storage.lab import Lab
from fastdash.storage.tables import read_trials
from fastdash.views import links
from fastdash.views.live.address import open_feed
from fastdash.views.live.feeds import Manual, Replayed, Setting, Simulated, Watched
from fastdash.views.live.runner import Runner

CSF, DISCOUNTING = Design.load("csf"), Design.load("discounting")


@pytest.fixture
def lab(tmp_path):
    yield (made := Lab(tmp_path))
    made.close()


def reopened(lab, address):
    feed = open_feed(lab, dict(parse_qsl(urlsplit(address).query)).get)
    while isinstance(feed, Simulated) and feed.session.count < feed.goal:
        assert feed.advance()
    return feed


def rows(feed):
    with feed.results() as results:
        return [trial[1:4] for trial in results.trials]


def advance(feed, trials):
    assert all(feed.advance() for _ in range(trials))


def test_a_link_opens_what_python_simulates(lab):
    other = CSF.replace(model={"psychometric": "normal"})
    session = Observer(other, {"slope": 0.2}, seed=7).run(Session(CSF, seed=7), 12)
    feed = reopened(lab, links.live_link(CSF, {"slope": 0.2}, 7, 12, observer=other))
    assert rows(feed) == [trial[1:4] for trial in session.trials]


def test_an_edit_refits_the_same_trials_and_the_address_keeps_it(lab):
    narrow = CSF.replace(parameters={"slope": {"fixed": 0.3}})
    feed = Simulated(4, {0: Setting(CSF, CSF, {})})
    advance(feed, 10)
    before, truth = rows(feed), feed.observer.truth
    feed.change(Setting(CSF, CSF, {"slope": 1}))
    feed.change(Setting(narrow, CSF, {}))
    assert (rows(feed), feed.observer.truth) == (before, truth)
    assert feed.session.estimate().parameters == Session.fit(narrow, *zip(*before, strict=True)).estimate().parameters
    advance(feed, 10)
    feed.change(Setting(CSF, CSF, {"log_threshold": -1}))
    twin = reopened(lab, feed.address())
    advance(feed, 5), advance(twin, 5)
    assert rows(twin) == rows(feed)


def test_a_design_too_large_for_an_address_still_survives_a_reload(lab):
    huge = CSF.replace(
        description=" ".join(str(i**3 % 9973) for i in range(1500)),
        y={"levels": [-i / 2617 for i in range(5000)], "range": None},
    )
    advance(feed := Simulated(1, {0: Setting(huge, huge, {})}), 3)
    assert len(feed.address()) < 100
    assert rows(reopened(lab, feed.address())) == rows(feed)


@pytest.mark.parametrize(
    "query",
    [
        "design=pyproject.toml",
        "design=" + links.pack([1]),
        "seed=-1",
        "seed=²",
        "trial=10001",
        "truth=slope",
        "truth=slope:nan",
        "truth=slop:1",
        "changes=" + links.pack(3),
        "changes=" + links.pack([[1, 2]]),
        "session=../outside",
        "kept=gone",
    ],
)
def test_a_damaged_address_is_refused(lab, query):
    with pytest.raises(InputError):
        reopened(lab, f"/?{query}")


def test_manual_responses_are_on_disk_from_the_first(lab):
    feed = Manual(lab, DISCOUNTING)
    feed.place(27, 0.4321)
    assert not lab.ids()
    feed.answer(1)
    feed.place(1e9, 5)
    feed.answer(0)
    assert [trial[1:4] for trial in lab.read(feed.id).trials] == [(30, 0.43, 1), (1095, 1, 0)]
    reopened(lab, feed.address()).undo()
    assert lab.read(feed.id).count == 1


def test_an_address_cannot_turn_watching_into_answering(lab):
    id = lab.create(DISCOUNTING)
    before = lab.path(id).read_bytes()
    runner = Runner(reopened(lab, links.watch_link(id) + "&manual=1"))
    for action in (runner.play, runner.step, runner.see):
        runner.look(action).result()
    assert isinstance(runner.feed, Watched) and lab.path(id).read_bytes() == before


def test_the_past_of_one_track_among_several(lab):
    design = DISCOUNTING.replace(tracks={"gain": {}, "loss": {}})
    with Session(design, lab.folder / "two.jsonl", seed=1) as session:
        Observer(design).run(session, 11)
    runner = Runner(Watched(lab, "two"), cursor=5)
    runner.track = "loss"
    moment, scene = runner.look(runner.see).result()
    assert (moment.trial, moment.total, moment.upcoming) == (5, 11, session.trials[5])
    assert scene.track.trials == [trial for trial in session.trials[:5] if trial.track == "loss"]


def test_a_refused_design_leaves_a_table_as_it_was():
    runner = Runner(feed := Replayed(read_trials(b"x,y,response\n1,-2,1\n2,-3,0\n"), "t.csv", CSF))
    runner.do(lambda: feed.redesign(Design.load("tvc"))).result()
    assert "negative" in runner.problem
    moment, _ = runner.look(runner.see).result()
    assert (moment.design, moment.total) == (CSF, 2)


def test_a_table_says_how_far_its_fit_has_come(monkeypatch):
    table, shares = read_trials(b"x,y,response\n" + b"1,-2,1\n2,-3,0\n" * 2), []
    feed, fit = Replayed(table, "t.csv", CSF), table.fit
    spy = lambda _, design, progress: fit(design, lambda n: (progress(n), shares.append(feed.fitted)))  # noqa: E731
    monkeypatch.setattr(type(table), "fit", spy)
    feed.redesign(CSF)
    assert shares == [0.25, 0.5, 0.75, 1] and feed.fitted is None
