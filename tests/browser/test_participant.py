"""People at the participant's page, played by onlookers who see only its pixels and text."""

import numpy as np
import pytest
from browser import onlookers
from browser.onlookers import await_trial
from playwright.sync_api import expect
from serving import Server

from fastdash import Design

ARROWS = ("ArrowLeft", "ArrowRight")


def visit(page, server, preset, **changes):
    design = Design.load(preset).replace(**{"schedule": {"practice": 0}} | changes)
    id = server.call("", {"design": design.to_dict(), "seed": 1})["id"]
    page.add_init_script(onlookers.HURRY + onlookers.CAMERA)
    page.goto(server.url + server.lab.participant_link(id))
    return id


def go_on(page, title):
    expect(page.get_by_role("heading")).to_have_text(title)
    page.wait_for_selector("button:focus")
    page.keyboard.press("Enter")


def answer(page, key="ArrowLeft"):
    await_trial(page)
    page.keyboard.press(key)


def calibrate(page, card, distance, gamma):
    for label, value in (("Card width", card), ("Viewing distance", distance), ("gamma", gamma)):
        page.get_by_label(label).fill(str(value))
        page.get_by_role("button", name="Next").click()


def ended(page, server, id):
    expect(page.get_by_role("heading")).to_have_text("Thank you")
    return server.lab.read(id)


def logistic(z):
    return 1 / (1 + np.exp(-z))


def test_discounting_recovers_a_rate_from_the_text(page, server):
    id, luck, seen = visit(page, server, "discounting", stop={"trials": 40}), np.random.default_rng(0), []
    go_on(page, "Instructions")
    for _ in range(40):
        await_trial(page)
        days, ratio, today, later = onlookers.read_offers(page)
        takes_today = luck.random() < logistic((ratio - 1 / (1 + 0.04 * days)) / 0.03)
        page.keyboard.press(ARROWS[today if takes_today else later])
        seen.append((days, ratio, takes_today))
    results = ended(page, server, id)
    assert np.allclose([trial[1:4] for trial in results.trials], seen)
    assert np.log10(results.estimate().parameters["rate"].value / 0.04) == pytest.approx(0, abs=0.2)
    assert all(0 <= t.extra["reaction_time_ms"] == t.extra["duration_ms"] for t in results.trials)
    assert {t.extra["today_side"] for t in results.trials} == {"left", "right"}


def test_the_illusion_recovers_a_match_from_the_pixels(page, server):
    def match(angle):
        return 0.97 - 0.22 * np.cos(np.radians(angle))

    id, luck, seen = visit(page, server, "illusion", stop={"trials": 40}), np.random.default_rng(0), []
    go_on(page, "Instructions")
    for _ in range(40):
        await_trial(page)
        angle, ratio, plain, finned = onlookers.read_lines(onlookers.last_seen(page))
        page.keyboard.press(plain if ratio + luck.normal(0, 0.03) > match(angle) else finned)
        seen.append((angle, ratio))
    results = ended(page, server, id)
    assert (np.abs(np.subtract([trial[1:3] for trial in results.trials], seen)).max(axis=0) < [1, 0.005]).all()
    assert results.threshold([30, 150]).value == pytest.approx(match(np.array([30, 150])), abs=0.05)


def test_the_grating_recovers_a_csf_from_the_pixels(page, server):
    """On a display with a gamma of 1.8, for an observer whose best threshold is a third of an 8-bit step."""

    def threshold(frequency):
        return -2.35 + (np.log10(frequency) - 0.3) ** 2

    per_degree = 400 / 8.56 * 50 * np.tan(np.radians(1))
    id = visit(page, server, "csf", stop={"trials": 60}, participant={"duration": 30, "break_every": 0})
    calibrate(page, card=400, distance=50, gamma=1.8)
    go_on(page, "Instructions")
    luck, seen = np.random.default_rng(0), []
    for _ in range(60):
        await_trial(page)
        grating = onlookers.read_grating(onlookers.last_seen(page), gamma=1.8)
        frequency, contrast = grating.cycles_per_pixel * per_degree, np.log10(grating.contrast)
        sees = luck.random() < logistic((contrast - threshold(frequency)) / 0.05)
        page.keyboard.press(str((grating.key - 1 + (0 if sees else luck.integers(4))) % 4 + 1))
        seen.append((frequency, grating.contrast, grating.mean_luminance))
    results = ended(page, server, id)
    (frequency, contrast, mean), (x, y, _) = np.transpose(seen), results.track().data
    assert contrast == pytest.approx(10**y, rel=0.05, abs=4e-4)
    assert frequency[y > -2.7] == pytest.approx(x[y > -2.7], rel=0.1)
    assert mean == pytest.approx(0.5, abs=0.01)
    assert results.threshold([1, 4, 16]).value == pytest.approx(threshold(np.array([1, 4, 16])), abs=0.2)
    assert not results.info["demonstration"]
    assert all(trial.extra["duration_ms"] > 15 for trial in results.trials)


def test_an_uncalibrated_grating_is_a_demonstration_on_its_own_grey(page, server):
    changes = {"participant": {"duration": 600_000}, "schedule": {"practice": 0, "opening": [[2, -0.3]]}}
    id = visit(page, server, "csf", **changes)
    page.get_by_role("button", name="run as a demonstration").click()
    go_on(page, "Instructions")
    await_trial(page)
    expect(page.locator("footer")).to_contain_text("demonstration")
    on_screen = onlookers.pixels(page.screenshot(clip=page.locator("canvas").bounding_box()))
    grating = onlookers.read_grating(on_screen, gamma=2.2)
    background = onlookers.pixels(page.screenshot())[5, 5]
    assert np.array_equal(on_screen, onlookers.last_seen(page))  # pixel for pixel, so the dither survives
    assert grating.contrast == pytest.approx(10**-0.3, rel=0.02)
    assert (background / 255) ** 2.2 == pytest.approx(grating.mean_luminance, rel=0.002)
    assert server.lab.read(id).info["demonstration"]


def test_instructions_practice_breaks_and_touch_on_a_phone(browser, server):
    words = "<b>Take</b> your time"
    changes = {"participant": {"break_every": 2, "instructions": words}, "schedule": {"practice": 1}}
    with browser.new_context(viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True) as phone:
        page = phone.new_page()
        id = visit(page, server, "discounting", stop={"trials": 3}, **changes)
        expect(page.locator("main")).to_contain_text(words)
        for before, progress in [("Start", "Practice 1 of 1"), ("Begin", "Trial 1 of 3"), (None, "Trial 2 of 3")]:
            if before:
                page.get_by_role("button", name=before).tap()
            await_trial(page)
            expect(page.locator("footer")).to_have_text(progress)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            page.get_by_role("button", name="today").tap()
        go_on(page, "Take a break")
        await_trial(page)
        page.get_by_role("button", name="today").tap()
        answered = ended(page, server, id).answered
    assert [(t.practice, t.response, t.extra["input"]) for t in answered] == [(i == 0, 1, "touch") for i in range(4)]


def test_a_trial_in_a_hidden_tab_is_void(page, server):
    id = visit(page, server, "discounting", stop={"trials": 1})
    go_on(page, "Instructions")
    await_trial(page)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")  # a headless tab is never really hidden
    page.keyboard.press("ArrowLeft")
    go_on(page, "Paused")
    answer(page)
    assert [trial.id for trial in ended(page, server, id).trials] == [2]
    assert "the page was hidden" in server.lab.path(id).read_text()


def test_no_answer_is_lost_to_a_reload_a_dropped_network_or_a_restart(page, tmp_path):
    def choose():
        await_trial(page)
        days, ratio, today, _ = onlookers.read_offers(page)
        seen.append((days, ratio, 1))
        page.keyboard.press(ARROWS[today])

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    seen = []
    with Server(tmp_path) as server:
        id = visit(page, server, "discounting", stop={"trials": 5})
        go_on(page, "Instructions")
        page.route("**/tell", lose_the_reply, times=1)
        choose()

        await_trial(page)
        page.reload()
        go_on(page, "Welcome back")

        await_trial(page)
        page.context.set_offline(True)
        choose()
        expect(page.get_by_role("alert")).to_contain_text("connection is lost")
        page.context.set_offline(False)

        for reopen in (False, True):
            await_trial(page)
            server.stop()
            choose()
            expect(page.get_by_role("alert")).to_contain_text("connection is lost")
            address = page.url
            if reopen:
                page.close()
            server.start()
        page = page.context.new_page()
        page.goto(address)
        go_on(page, "Welcome back")
        choose()
        assert np.allclose([trial[1:4] for trial in ended(page, server, id).trials], seen)


def test_an_answer_waits_while_the_server_cannot_write(page, server):
    id = visit(page, server, "discounting", stop={"trials": 1})
    go_on(page, "Instructions")
    page.route("**/tell", lambda route: route.fulfill(status=507, json={"error": "the disk is full."}))
    answer(page)
    expect(page.get_by_role("alert")).to_contain_text("the disk is full")
    page.unroute("**/tell")
    assert ended(page, server, id).count == 1


def test_a_wrong_link_says_so(page, server):
    page.goto(f"{server.url}/p/mistyped")
    expect(page.locator("main")).to_contain_text("This link is not valid")
