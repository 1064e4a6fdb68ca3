import json
from collections import Counter

import numpy as np
import pytest
from cases import preset

from fastdash import Design, InputError, Observer, Session


def shown(session):
    return [trial[1:4] for trial in session.trials]


def run(design, trials=None, seed=0):
    return Observer(design, seed=seed).run(Session(design, seed=seed), trials)


def test_the_summary_has_its_fixed_shape():
    design = preset("csf", parameters={"log_curvature": {"fixed": 0}})
    summary = json.loads(json.dumps(run(design, 20).estimate().to_dict(), allow_nan=False))
    assert (summary["trials"], summary["finished"], summary["stop_reason"], summary["alerts"]) == (20, False, None, [])
    slope = summary["parameters"]["slope"]
    assert slope["low"] < slope["value"] < slope["high"] and slope["scale"] == "log10"
    assert slope["gaussian"]["mean"] == pytest.approx(np.log10(slope["value"]), abs=0.1)
    assert summary["parameters"]["log_curvature"]["sd"] == 0


def test_a_seed_repeats_a_session_however_it_is_looked_at():
    observer, session = Observer("csf"), Session("csf", seed=0)
    for _ in range(30):
        session.ask(x=3), session.ask(x=5, p=0.7), session.estimate(), session.skip()
        observer.run(session, 1)
    assert shown(session) == shown(run("csf", 30))


def test_ask_repeats_the_pending_trial_until_it_is_skipped():
    session = Session("csf")
    first = session.ask()
    assert session.ask() == first
    session.skip()
    assert session.ask().id > first.id and not session.trials


def test_what_was_shown_is_used_exactly_and_both_are_kept():
    session, direct = Session("discounting", seed=0), Session("discounting", seed=0)
    proposed = session.ask()
    trial = session.tell(1, y=0.1234, rt=np.float32(0.5))
    direct.tell(1, x=proposed.x, y=0.1234)
    assert (trial.y, trial.proposed, trial.extra) == (0.1234, (proposed.x, proposed.y), {"rt": 0.5})
    assert session.estimate() == direct.estimate()


@pytest.mark.parametrize("response", [2, -1, float("nan"), "left", None, [1, 0]])
def test_a_bad_response_changes_nothing(response, tmp_path):
    with Session("csf", tmp_path / "s.jsonl") as session:
        trial, before = session.ask(), session.path.read_bytes()
        with pytest.raises(ValueError, match="response must be 1 or 0"):
            session.tell(response)
        assert session.ask() == trial and session.path.read_bytes() == before


def test_a_graded_response_counts_as_parts_of_both():
    design = preset("threshold", procedure={"roving": "off"})
    halves, wholes = (Session.fit(design, [0, 0], [20, 20], rs).threshold() for rs in ([0.5, 0.5], [0, 1]))
    assert halves == pytest.approx(wholes)


def test_undo_is_as_if_the_trial_had_never_been():
    session, plain = run("csf", 20), run("csf", 20)
    session.tell(0, x=4, y=0)
    assert session.undo().y == 0
    assert session.estimate() == plain.estimate() and session.ask()[1:3] == plain.ask()[1:3]


def test_practice_then_opening_trials_come_first_and_practice_is_not_fitted():
    design = preset("csf", schedule={"practice": 3, "opening": [[2, -1], [8, -0.5]]})
    session = run(design, 5)
    assert [trial.practice for trial in session.answered] == [True] * 3 + [False] * 5
    assert [trial[:2] for trial in shown(session)[:2]] == [(2, -1), (8, -0.5)]
    assert session.estimate() == Session.fit(design, *zip(*shown(session), strict=True)).estimate()


@pytest.mark.parametrize("order", ["cycle", "shuffle"])
def test_each_level_comes_once_a_block(order):
    xs = [trial.x for trial in run(preset("csf", x={"order": order}), 18).trials]
    assert all(sorted(xs[i : i + 6]) == [0.5, 1, 2, 4, 8, 16] for i in (0, 6, 12))
    assert (xs[:6] == xs[6:12]) == (order == "cycle")


def test_three_tracks_of_five_trials_finish_after_fifteen_and_stay_apart():
    design = preset("threshold").replace(tracks={name: {} for name in "abc"}, stop={"trials_per_track": 5})
    session = run(design)
    assert Counter(trial.track for trial in session.trials) == dict.fromkeys("abc", 5)
    assert session.estimate().stop_reason == "trials_per_track"
    alone = Session.fit("threshold", *session.track("b").data)
    assert session.estimate().parameters["b.threshold"] == alone.estimate().parameters["threshold"]
    with pytest.raises(InputError, match="finished"):
        session.ask()


@pytest.mark.parametrize(
    ("stop", "reason", "width"),
    [
        ({"sd": {"bias": 0.01}}, "sd.bias", lambda s: s.estimate().parameters["bias"].sd / 0.01),
        (
            {"interval": {"slope": 0.03}, "sd": {"bias": 1e-5}},
            "interval.slope",
            lambda s: np.ptp(s.track().posterior.marginal("slope").interval()) / 0.03,
        ),
        (
            {"band": 0.06, "sd": {"bias": 1}, "combine": "all"},
            "sd.bias, band",
            lambda s: np.max(s.threshold().high - s.threshold().low) / 0.06,
        ),
    ],
)
def test_precision_rules_stop_at_the_first_trial_that_meets_them(stop, reason, width):
    session = run(preset("illusion").replace(stop={"trials": 2000, **stop}))
    assert session.stop_reason == reason and width(session) <= 1
    session.undo()
    assert not session.finished and width(session) > 1


def test_a_posterior_serves_as_the_next_prior():
    first = run("csf", 40)
    second = Observer("csf").run(Session(Design.from_toml(first.as_prior().to_toml()), seed=1), 30)
    together = Session.fit("csf", *zip(*shown(first), *shown(second), strict=True))
    assert second.count == 30 and second.estimate().parameters == together.estimate().parameters


def test_a_new_design_refits_the_same_trials():
    session, other = run("csf", 30), preset("csf", model={"psychometric": "normal"})
    session.redesign(other)
    assert session.estimate() == Session.fit(other, *zip(*shown(session), strict=True)).estimate()


def test_thresholds_are_shaped_as_x():
    session = run("csf", 5)
    assert np.shape(session.threshold(4).value) == ()
    assert session.threshold([[1, 2, 3]] * 2, p=0.75).low.shape == (2, 3)
    assert session.threshold().high.shape == (6,)
