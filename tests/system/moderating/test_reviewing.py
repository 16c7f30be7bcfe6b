"""Live offers and large clusters, from the queue to the feed."""

from playwright.sync_api import expect

from tests.system.accessibility import assert_accessible
from tests.system.installation import wait_for
from tests.system.moderating.desk import Desk, expect_task
from twinsift.demo.hotels import MASTER, generate_hotels


def test_an_unsure_offer_is_decided_in_the_browser_with_no_run_between(
    site, page, webhook
):
    rows = generate_hotels().rows
    desk = Desk(site, rows, preset="places", reference=MASTER)
    # Offers that say less than partners usually do.
    later = [
        {"id": f"new-{at}", "source": row["source"], "name": row["name"].split()[0]}
        | {name: row[name] for name in ("address", "latitude", "longitude")[at % 2 :]}
        for at, row in enumerate([row for row in rows if row["source"] != MASTER][:60])
    ]
    desk.ask()
    desk.api("watching/", {"decision_webhook": webhook.url}, "PATCH")
    cursor = desk.api("feed/?cursor=now")["cursor"]
    tried = desk.api("match/", {"records": later, "limit": 1})["results"]
    offer, best = next(
        (offer, best)
        for offer, result in zip(later, tried, strict=True)
        for best in result["matches"]
        if best["master"] and 0.3 < best["score"] < result["threshold"]
    )

    stored = desk.api("match/", {"record": offer, "store": True})["record"]
    assert (stored["pending"], stored["master"]) == (True, None)
    desk.sign_in(page, "vera")
    expect(page.locator(".member .id")).to_have_text([offer["id"], best["id"]])
    expect(page.locator(".cause")).to_contain_text("has just arrived")
    assert_accessible(page)
    page.keyboard.press("s")

    def events():
        found = desk.api(f"feed/?cursor={cursor}")["events"]
        return [one for one in found if one["record"]]

    wait_for(lambda: len(events()) == 3)
    assert [one["kind"] for one in events()] == ["added", "pending", "decided"]
    decided = events()[-1]
    assert (decided["record"]["id"], decided["master"]) == (offer["id"], best["master"])
    assert desk.api("runs/")["count"] == 1
    wait_for(lambda: any(decided in body["events"] for body in webhook.posted))


def test_one_key_moves_a_part_of_a_large_cluster(site, page):
    rows = [
        {"id": f"{size}-{n}", "title": f"Vortex Cruzer CZ-48 stick {size}GB"}
        for size, count in ((32, 6), (16, 3))
        for n in range(count)
    ]
    desk = Desk(site, rows)
    desk.api("", {"threshold": 0.01, "review_threshold": 0.01}, "PATCH")
    desk.job("runs/")
    [task] = desk.api("tasks/")["results"]
    assert (task["parts"], len(desk.clusters())) == ([3, 6], 1)
    desk.sign_in(page, "vera")
    expect_task(page, task["id"])
    doubtful = page.locator(".part").first
    expect(doubtful.locator(".traits")).to_contain_text("16GB")
    expect(doubtful.locator(".reasons li").first).to_be_visible()
    page.keyboard.press("1")
    assert_accessible(page)
    page.keyboard.press("x")
    wait_for(lambda: sorted(len(one.split()) for one in desk.clusters()) == [3, 6])
    assert "16-0 16-1 16-2" in desk.clusters()
