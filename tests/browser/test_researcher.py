"""One path through the whole product, from a new formula to a report."""

import csv
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from fastdash import Observer, Session

SCRIPT = """
import sys, fastdash
observer = fastdash.Observer(sys.argv[1], seed=1)
with fastdash.Session(sys.argv[1], sys.argv[2], seed=1) as session:
    print(observer.run(session, 40).ask(), flush=True)
    input()
"""


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return Path(download.value.path())


def test_a_formula_is_tuned_run_watched_killed_resumed_and_reported(page, server):
    page.goto(server.url + "/tune")
    page.get_by_role("button", name="Functions", exact=True).click()
    formula = page.get_by_role("textbox", name="Formula")
    formula.fill("floor + gain * log10(1 + x / knee)")
    formula.press("Enter")
    expect(page.get_by_text("knee", exact=True).first).to_be_visible()
    design = downloaded(page, page.get_by_role("button", name="Download design", exact=True))

    path = server.folder / "researcher.jsonl"
    command = [sys.executable, "-c", SCRIPT, design, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as script:
        script.stdout.readline()
        page.goto(server.url + "/monitor")
        row = page.get_by_role("row").filter(has_text="researcher")
        expect(row).to_be_visible()
        row.get_by_role("link", name="Open").click()
        expect(page.get_by_text("Trial 40", exact=True)).to_be_visible()
        script.kill()

    with Session.resume(path) as session:
        Observer(design, seed=1).run(session)
    expect(page.get_by_text("Trial 200", exact=True)).to_be_visible()
    table = downloaded(page, page.get_by_role("button", name="CSV"))
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert [float(row["y"]) for row in rows] == [trial.y for trial in session.trials]
    assert abs(float(rows[-1]["floor_mean"]) - session.estimate().parameters["floor"].mean) < 1e-4
    report = downloaded(page, page.get_by_role("button", name="Report"))
    page.goto(report.rename(report.with_suffix(".html")).as_uri())
    expect(page.get_by_text("floor + gain * log10(1 + x / knee)").first).to_be_visible()
