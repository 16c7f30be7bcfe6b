"""From planning an audit to applying a threshold and rolling it back, in a real browser
with real workers.
"""

import re

from playwright.sync_api import expect

from tests.system.accessibility import assert_accessible
from tests.system.installation import wait_for, write_csv
from tests.system.test_browser import GENERATED, label_until_finished, open_tab, press

RECORDS = 16


def open_part(page, name):
    page.get_by_role("navigation", name="Quality").get_by_role(
        "link", name=name
    ).click()


def audit_a_record(page):
    """By keyboard: search, tick the true duplicates, and save."""
    entity = GENERATED.truth[page.locator(".subject .id").inner_text()]
    page.keyboard.press("/")
    page.keyboard.type(page.locator(".suggestions .word").first.inner_text())
    page.keyboard.press("Enter")
    expect(page.locator("#found [role=status]")).to_be_visible()
    duplicates = [
        at
        for at, key in enumerate(page.locator(".offered .id").all_inner_texts())
        if GENERATED.truth[key] == entity
    ]
    for at in duplicates:
        if at < 9:
            page.keyboard.press(str(at + 1))
        else:
            page.locator(".offered input").nth(at).press("Space")
    expect(page.locator("#ticked")).to_have_text(str(len(duplicates)))
    with page.expect_navigation():
        page.keyboard.press("s")


def test_plan_audit_tune_and_roll_back(twinsift, page, tmp_path):
    twinsift.call("import", "flats", write_csv(tmp_path / "flats.csv", GENERATED.rows))
    twinsift.call("run", "flats")
    with twinsift.serving("serve") as server:
        page.goto(f"{server.url}/datasets/flats/quality/")
        page.get_by_label("Username").fill(server.printed("User:"))
        page.get_by_label("Password").fill(server.printed("Password:"))
        page.keyboard.press("Enter")

        page.get_by_label("points").fill("10")
        press(page, "Plan")
        needed = re.search(
            r"within 10 points you need about (\d+) more answers",
            page.locator("#planner").inner_text(),
        )[1]
        press(page, f"Queue {needed} pairs")
        assert len(label_until_finished(page)) == int(needed)

        open_tab(page, "Quality")
        page.get_by_label("questions").fill(str(RECORDS))
        press(page, "Audit records")
        expect(page.locator(".subject")).to_be_visible()
        assert_accessible(page)
        for _ in range(RECORDS):
            audit_a_record(page)
        page.get_by_role("link", name="See the quality").click()
        expect(page.locator(".lead")).to_have_text(
            re.compile(r"\d+% are right.*Of all the duplicates, \d+%", re.DOTALL)
        )
        expect(page.get_by_role("row", name="Never candidates")).to_be_visible()
        assert_accessible(page)
        with page.expect_download() as download:
            page.get_by_role("link", name="HTML").click()
        download.value.save_as(tmp_path / "report.html")
        for part in ("Mistakes", "Watching", "Tuning"):
            open_part(page, part)
            assert_accessible(page)

        expect(page.locator(".chart .trace.scatter")).to_have_count(6)
        page.get_by_role("slider").press("End")
        expect(page.locator("[data-show=threshold]")).to_have_text("0.98")
        press(page, "Preview this threshold")
        expect(page.get_by_role("heading", name="Would split")).to_be_visible()
        press(page, "Apply and match again")
        expect(page.get_by_text("Run 2 is live. Records: 400")).to_be_visible()
        expect(page.get_by_text("merge from a score of 0.98")).to_be_visible()
        press(page, "Roll back")
        expect(page.get_by_text("Run 3 is live. Records: 400")).to_be_visible()
        expect(
            page.get_by_text("merge from a score of 0.5, and go to review from 0.25")
        ).to_be_visible()
        open_tab(page, "Model")
        assert_accessible(page)

    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#threshold-chart .trace.scatter")).to_have_count(6)


def test_adopt_compare_and_score(twinsift, page, tmp_path):
    twinsift.call("import", "flats", write_csv(tmp_path / "flats.csv", GENERATED.rows))
    twinsift.call("run", "flats")
    truth = [{"id": key, "entity": entity} for key, entity in GENERATED.truth.items()]
    theirs = [{"id": row["id"], "z_cluster": at // 2} for at, row in enumerate(truth)]
    with twinsift.serving("serve") as server:
        page.goto(server.printed("link:"))
        page.goto(f"{server.url}/datasets/flats/quality/compare/")
        page.get_by_label("A file of clusters").set_input_files(
            write_csv(tmp_path / "zingg.csv", theirs)
        )
        press(page, "Adopt")
        expect(page.get_by_text("Run 2 is live")).to_be_visible()
        press(page, "Queue the questions")
        assert_accessible(page)
        page.get_by_role("link", name="Answer its questions").click()
        label_until_finished(page)
        wait_for(
            lambda: "more errors" in twinsift.call("compare", "flats", 1, 2).stdout
        )
        page.goto(f"{server.url}/datasets/flats/quality/compare/")
        expect(page.locator(".comparison h2")).to_have_text(
            "Run 2 makes more errors than run 1."
        )
        page.get_by_label("A file of known truth").set_input_files(
            write_csv(tmp_path / "truth.csv", truth)
        )
        press(page, "Show the figures")
        expect(page.locator(".figures .big")).to_have_count(6)
        assert_accessible(page)
