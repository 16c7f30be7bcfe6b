"""A real browser, on a real server with real workers."""

import re

from playwright.sync_api import expect

from tests.support import SHOP
from tests.system.installation import read_csv, wait_for, write_csv
from twinsift.demo.listings import generate_listings

GENERATED = generate_listings(400, seed=5)


def open_tab(page, name):
    page.get_by_role("navigation", name="Dataset").get_by_role(
        "link", name=name
    ).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def shown_pair(page):
    expect(page.locator(".pair")).to_be_visible()
    return page.locator(".pair .id").all_inner_texts()


def label_until_finished(page):
    """Answer by keyboard from the truth, and return the answers."""
    answers = {}
    pair, finished = page.locator(".pair"), page.locator("#finished:visible")
    while True:
        expect(pair.or_(finished)).to_be_visible()
        if finished.count():
            return answers
        left, right, *others = shown_pair(page)
        if others:
            page.keyboard.press("k")
            continue
        answers[left, right] = GENERATED.truth[left] == GENERATED.truth[right]
        page.keyboard.press("s" if answers[left, right] else "d")


def test_the_whole_loop(twinsift, page, tmp_path):
    with twinsift.serving("serve") as server:
        page.goto(server.url)
        page.get_by_label("Username").fill(server.printed("User:"))
        page.get_by_label("Password").fill(server.printed("Password:"))
        page.keyboard.press("Enter")

        # Upload and run.
        page.locator("input[type=file]").set_input_files(
            write_csv(tmp_path / "flats.csv", GENERATED.rows)
        )
        expect(page.get_by_label("Kind of price")).to_have_value("money")
        page.get_by_label("Kind of posted").select_option("ignore")
        press(page, "Import and find duplicates")
        expect(page.get_by_text("Run 1 is live. Records: 400")).to_be_visible()
        expect(page.get_by_text("Not measured yet")).to_be_visible()

        # Label by keyboard, starting with a slip that is undone.
        open_tab(page, "Model")
        press(page, "Queue training pairs")
        first = shown_pair(page)
        page.keyboard.press("u")
        assert shown_pair(page) != first
        page.keyboard.press("z")
        assert shown_pair(page) == first
        answers = label_until_finished(page)
        assert set(answers.values()) == {True, False}

        # Split a cluster.
        open_tab(page, "Clusters")
        page.locator(".clusters a").first.click()
        parted, *rest = page.locator(".member .id").all_inner_texts()
        page.get_by_label(f"Group of {parted}").fill("2")
        page.keyboard.press("Enter")
        expect(
            page.get_by_text(re.compile("Split into 2 clusters|contradicts an earlier"))
        ).to_be_visible()
        while page.locator(".contradiction").count():
            with page.expect_navigation():
                page.locator(".contradiction").get_by_role(
                    "button", name="Undo"
                ).last.click()

        # Audit, and read the report.
        open_tab(page, "Quality")
        page.get_by_label("questions").fill("80")
        press(page, "Draw an audit")
        assert len(label_until_finished(page)) == 80
        # Second looks may take its place at any moment.
        page.get_by_text("See the quality").dispatch_event("click")
        expect(page.locator(".lead")).to_have_text(
            re.compile(r"\d+% are right.*\d+% were found", re.DOTALL)
        )
        expect(page.locator("#threshold-chart .trace.scatter")).to_have_count(6)

        # Tune, from a threshold that is plainly wrong.
        open_tab(page, "Settings")
        page.get_by_label("Merge from score").fill("0.99")
        press(page, "Save and match again")
        expect(page.get_by_text("Run 2 is live. Records: 400")).to_be_visible()
        open_tab(page, "Quality")
        page.get_by_role("link", name="Tuning").click()
        press(page, "Propose a threshold")
        press(page, "Apply and match again")
        expect(page.get_by_text("Run 3 is live. Records: 400")).to_be_visible()
        expect(page.get_by_text("This threshold is in use")).to_be_visible()
        open_tab(page, "Quality")
        expect(page.get_by_text("run 3 is live now")).to_be_visible()

        # Retrain.
        open_tab(page, "Model")
        press(page, "Train and match again")
        # The audit is random, and by a few of its draws the gate holds this version
        # back.
        held_back = page.get_by_text(re.compile("Model 1 .* the active one.* stays"))
        expect(
            page.get_by_text("Run 4 is live. Records: 400").or_(held_back)
        ).to_be_visible()
        if held_back.count():
            page.get_by_role("row", name="Model 1").get_by_role(
                "button", name="Use this"
            ).click()
        expect(page.get_by_text("Run 4 is live. Records: 400")).to_be_visible()
        expect(page.get_by_role("row", name="Model 1")).to_contain_text("Active")

        # Export: every value as typed, and the split still stands.
        open_tab(page, "Import and export")
        with page.expect_download() as download:
            press(page, "CSV")
        exported = {row["id"]: row for row in read_csv(download.value.path())}
        assert all(row.items() <= exported[row["id"]].items() for row in GENERATED.rows)
        assert len({exported[key]["cluster_id"] for key in rest}) == 1
        assert exported[parted]["cluster_id"] != exported[rest[0]]["cluster_id"]
        assert "Traceback" not in server.output


def test_answers_survive_a_dropped_connection_a_lost_reply_and_a_reload(
    twinsift, page, tmp_path
):
    twinsift.call(
        "dedupe",
        write_csv(tmp_path / "in.csv", SHOP),
        "--out",
        tmp_path / "out.csv",
        "--dataset",
        "shop",
    )
    twinsift.call("sample", "shop", "--purpose", "audit", "-n", 6)
    with twinsift.serving("serve") as server:
        page.goto(f"{server.printed('link:')}?next=/datasets/shop/label/?purpose=audit")
        shown_pair(page)

        def lose_the_reply(route):
            route.fetch()
            route.abort()

        page.route("**/turns/**", lose_the_reply)
        page.keyboard.press("u")
        # The key in the place of U, on a Russian layout.
        page.locator("body").dispatch_event("keydown", {"code": "KeyU", "key": "г"})
        expect(page.locator("#save-state")).to_have_text("Not saved yet, retrying: 2")
        warnings = []
        page.on(
            "dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept())
        )
        page.reload()
        assert warnings == ["beforeunload"]
        page.unroute_all(behavior="ignoreErrors")
        expect(page.locator("[data-open=audit]")).to_have_text("4")
        expect(page.locator("#save-state")).not_to_have_class("unsaved")
        ask = server.api(
            twinsift.call("token", server.printed("User:")).stdout.strip(), "shop"
        )
        wait_for(lambda: ask("labels/")["count"] >= 2)
        open_tab(page, "Answers")
        expect(page.locator(".verdict-unsure")).to_have_count(2)


def test_the_demo_opens_on_clusters_a_queue_and_a_report(twinsift, page):
    with twinsift.serving("demo", "--no-browser") as server:
        page.goto(server.printed("link:"))
        for text in (
            "Generated records",
            "3,000",
            "Simulated labels",
            "are right",
            "are waiting for an answer",
        ):
            expect(page.get_by_text(text).first).to_be_visible()
        open_tab(page, "Quality")
        precision, recall = (
            float(text[:-1]) for text in page.locator(".big").all_inner_texts()[:2]
        )
        assert 70 < min(precision, recall) < 100, (
            "useful, and yet with mistakes to correct"
        )
        expect(page.locator("#threshold-chart .trace.scatter")).to_have_count(6)
        expect(page.locator(".card").first).to_have_css("border-radius", "10px")
        open_tab(page, "Label")
        assert len(shown_pair(page)) == 2
        expect(page.locator("[data-open=record-audit]")).to_have_text("0")
        for name, finding in (
            ("demo-hotels", "not on the master list"),
            ("demo-catalogue", "the canonical URL"),
        ):
            page.get_by_role("link", name="Twinsift").click()
            page.get_by_role("link", name=name).click()
            expect(page.get_by_text(finding)).to_be_visible()
        page.get_by_role("link", name="API").click()
        expect(
            page.get_by_role("link", name="/api/v1/datasets/{name}/report/", exact=True)
        ).to_be_visible()
