"""Retractions, disagreements and splits in two steps, as people meet them."""

from playwright.sync_api import expect

from tests.support import SHOP
from tests.system.accessibility import assert_accessible
from tests.system.installation import wait_for, write_csv
from tests.system.moderating.desk import Desk, expect_saved, expect_task, go

STICKS = [
    {"id": f"s{n}", "title": "Vortex Cruzer CZ-48 stick", "price": "12"}
    for n in range(6)
] + [{name: row[name] for name in ("id", "title", "price")} for row in SHOP[3:]]


def test_retracting_after_a_run_restores_the_clusters_and_flags_the_model(
    site, page, tmp_path
):
    desk = Desk(site, SHOP)
    before = desk.clusters()
    careless = [
        {"left_id": left, "right_id": right, "label": label}
        for left, right, label in [("a1", "a2", "different"), ("c1", "d1", "same")]
    ]
    desk.sign_in(page, "vera", "answers/")
    page.get_by_text("Label in a spreadsheet").click()
    page.get_by_label("File of labels").set_input_files(
        write_csv(tmp_path / "l.csv", careless)
    )
    with page.expect_navigation():
        page.get_by_role("button", name="Import labels").click()
    desk.job("runs/")
    desk.job("models/")
    desk.api("models/1/activate/", {})
    assert desk.clusters() != before

    lead = page.context.browser.new_page()
    desk.sign_in(lead, "admin", "")
    expect(lead.locator("#retracted")).to_have_count(0)
    lead.goto(f"{desk.url}team/")
    lead.get_by_label("Person").select_option("vera")
    lead.get_by_role("button", name="Show the answers").click()
    expect(lead.get_by_role("button", name="Retract 2 answers")).to_be_visible()
    expect(lead.locator(".notice:visible")).to_have_count(0)
    lead.get_by_role("button", name="Retract 2 answers").click()
    expect(lead.get_by_text("2 answers were retracted")).to_be_visible()
    assert desk.clusters() == before

    lead.goto(desk.url)
    expect(lead.locator("#retracted")).to_contain_text("taken back since: 2")
    assert desk.api("models/")["results"][0]["retracted_labels"] == 2
    assert_accessible(lead)
    with lead.expect_navigation():
        lead.get_by_role("button", name="Use the self-trained model").click()
    expect(lead.locator("#retracted")).to_have_count(0)


def test_a_second_moderator_neither_sees_nor_erases_a_disagreement(site, page):
    desk = Desk(site, SHOP)
    desk.api("team/policy/", {"overlap_share": 1}, "PATCH")
    task, *_ = desk.ask()
    desk.sign_in(page, "vera")
    expect_task(page, task)
    page.keyboard.press("s")
    desk.expect_standing(("vera", task, "same", ""))

    second = page.context.browser.new_page()
    desk.sign_in(second, "tom")
    expect_task(second, task)
    second.keyboard.press("d")
    desk.expect_standing(("vera", task, "same", ""), ("tom", task, "different", ""))
    with second.expect_response("**/turns/**") as next_turn:
        pass
    assert next_turn.value.json()["contradictions"] == 0
    second.goto(f"{desk.url}answers/")
    expect(second.locator(".entries .tag")).to_have_text(["Different"])
    second.get_by_role("link", name="Change").click()
    expect_task(second, task)
    second.keyboard.press("s")
    desk.expect_standing(("vera", task, "same", ""), ("tom", task, "same", ""))

    lead = page.context.browser.new_page()
    desk.sign_in(lead, "admin", "adjudicate/")
    for _time in range(2):
        expect(lead.get_by_role("heading", level=1)).to_have_text("People disagree")
        expect(lead.locator(".entries .tag")).to_have_text(
            ["Same", "Different", "Same"]
        )
        go(lead, "s")
        expect(lead.get_by_text("Nothing waits for a lead")).to_be_visible()
        go(lead, "z")


def test_a_contradiction_of_ones_own_is_shown_although_it_is_found_after_saving(
    site, page
):
    desk = Desk(site, SHOP)
    task, *_ = desk.ask()
    left, right = (
        {"id": one["id"]} for one in desk.api("tasks/")["results"][0]["records"]
    )
    desk.api("labels/", {"left": left, "right": right, "label": "same"})
    desk.sign_in(page, "vera")
    expect_task(page, task)
    page.keyboard.press("d")
    expect_saved(page)
    expect(page.locator("#held")).to_be_visible()


def test_a_cluster_is_split_in_two_steps(site, page):
    desk = Desk(site, STICKS)
    sticks = desk.api("clusters/?q=stick")["results"][0]["id"]
    desk.sign_in(page, "vera", f"clusters/{sticks}/")
    assert_accessible(page)
    for key, left in (("s5", "s0 s1 s2 s3 s4"), ("s4", "s0 s1 s2 s3")):
        page.get_by_label(f"Group of {key}").fill("2")
        go(page, "Enter")
        expect(page.get_by_text("Split into 2 clusters.")).to_be_visible()
        assert desk.clusters() == {left, "b1 b2"}
    assert desk.api("labels/for-lead/")["count"] == 0
    go(page, "z")
    wait_for(lambda: desk.clusters() == {"s0 s1 s2 s3 s4", "b1 b2"})
