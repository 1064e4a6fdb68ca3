import csv

from playwright.sync_api import expect

from fastdash import Design


def fill(page, label, text):
    field = page.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Tab")


def test_it_opens_comparing_and_can_be_cancelled_and_downloaded(server, page):
    page.goto(f"{server.url}/compare")
    expect(page.get_by_text("trials for the precision that Staircase reaches in 150")).to_be_visible()
    fill(page, "Observers", "5000")
    fill(page, "Trials", "20")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_text("RMS error at 20")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    status = page.get_by_text("Stopped: ")
    expect(status).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download table").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert {row["design"] for row in rows} == {"FAST", "Psi", "Staircase"}
    assert status.inner_text() == f"Stopped: {int(rows[0]['observers']):,} of 5,000 observers"


def test_uploads_mistakes_and_a_paper(server, page):
    name = "<img src=x onerror=alert(1)> **mine**"
    mine = Design.load("threshold").replace(name=name, procedure={"kind": "pest"})
    page.goto(f"{server.url}/compare?design=threshold")
    expect(page.get_by_text("Done: 30 of 30 observers")).to_be_visible()
    for content, reply in ((b"[tusk]", "Did you mean 'task'"), (mine.to_toml().encode(), f"{name} is ready")):
        page.locator("input[type=file]").set_input_files(
            {"name": "d.toml", "mimeType": "text/plain", "buffer": content}
        )
        expect(page.get_by_text(reply)).to_be_visible()
        expect(page.get_by_role("button", name="Uploaded d.toml")).to_be_visible()
    page.get_by_role("button", name="Population").click()
    fill(page, "threshold", "high")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_text("a truth is written NAME=VALUE")).to_be_visible()
    fill(page, "threshold", "10:30")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_text(f"for the precision that {name} reaches")).to_be_visible()

    page.get_by_role("button", name="Reproduce a paper").click()
    page.get_by_role("button", name="Reproduce", exact=True).click()
    expect(page.get_by_text("CSF: FAST spends fewer trials far from the threshold.")).to_be_visible()
