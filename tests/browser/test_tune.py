import re
import zipfile

from playwright.sync_api import expect

from fastdash import Design, Observer, Session
from fastdash.diagnostics.checks import ALL_CLEAR
from fastdash.views.links import tune_link


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def test_a_mistake_is_mended_and_the_design_is_taken_away(server, page, tmp_path):
    page.goto(server.url + tune_link(Design.load("discounting").replace(y={"range": [0, 100], "label": "<b>y</b>"})))
    expect(page.get_by_text("The units may be mixed up")).to_be_visible()
    expect(page.get_by_text("in “<b>y</b>”")).to_be_visible()
    press(page, "Set the range of y to [0, 1]")
    expect(page.get_by_text(ALL_CLEAR)).to_be_visible()
    expect(page.get_by_text("lattice points, about")).to_be_visible()

    press(page, "Pin this design")
    page.get_by_role("slider").first.press("ArrowRight")
    expect(page.get_by_text("parameters.rate", exact=True)).to_be_visible()
    expect(page.get_by_text("95% between 0.000138 and 1.15")).to_be_visible()  # 10 ** (-1.9 ± 1.96)

    press(page, "Use it", "tab")
    press(page, "Matlab")
    expect(page.get_by_text(f"{server.url}/api/sessions")).to_be_visible()
    with page.expect_download() as download:
        press(page, "Download script and design")
    taken = Design.from_toml(zipfile.ZipFile(download.value.path()).read("design.toml"))
    assert (taken.y.span, taken.model.priors["rate"].mean) == ((0, 1), -1.9)
    page.get_by_label("Name (optional)").fill("tuned")
    press(page, "Start session")
    expect(page.get_by_role("link", name="Open participant page")).to_be_visible()
    assert server.lab.read("tuned").design == taken
    page.get_by_text("Open in Live").click()
    expect(page).to_have_url(re.compile(r"/\?design=\w"))


def test_pilots_give_priors_that_are_rehearsed_against_the_old(server, page, tmp_path):
    sessions = [Observer("threshold", {"threshold": 40}, i).run(Session("threshold", seed=i), 40) for i in range(2)]
    rows = [f"p{i};{t.y};{t.response + 1}" for i, session in enumerate(sessions) for t in session.trials]
    (table := tmp_path / "pilots.csv").write_text("\n".join(["subject;dB;key", *rows, "p1;3;"]))
    page.goto(server.url + tune_link("threshold"))
    press(page, "Pilots", "tab")
    page.get_by_label("Upload trials").set_input_files(table)
    page.get_by_label("y column").fill("dB")
    page.get_by_label("Response column").fill("key")
    for cause, field, value in (
        ("coded 1, 2", "Positive response", "2"),
        ("2 participants", "Participant column", "subject"),
    ):
        expect(page.get_by_role("alert")).to_contain_text(cause)
        page.get_by_label(field).fill(value)
        page.keyboard.press("Tab")
    expect(page.get_by_text("Skipped 1 row (no key): line 82.")).to_be_visible()
    press(page, "Add as pilots")
    expect(page.get_by_text("pilots.csv: p1", exact=True)).to_be_visible()
    press(page, "Use these priors")
    expect(page.get_by_role("textbox", name="Mean").first).to_have_value(re.compile(r"^(3[6-9]|4[0-3])"))

    press(page, "Rehearse", "tab")
    page.get_by_label("SD wanted").fill("2")
    page.get_by_label("SD wanted").press("Enter")
    expect(page.get_by_text(re.compile(r"You need \d+ trials for an SD of 2 "))).to_be_visible()
    expect(page.get_by_text("The pinned design needs")).to_be_visible()
    press(page, "Stop")
    expect(page.get_by_role("button", name="Rehearse", exact=True)).to_be_visible()
