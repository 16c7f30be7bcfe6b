"""A moderator's and a lead's work in a real browser, by keyboard alone, with axe-core
on every screen.
"""

import math
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.dedup_engine.photos.pictures import jpeg
from tests.support import SHOP
from tests.system.accessibility import assert_accessible
from tests.system.installation import wait_for, write_csv

ROWS = [
    {
        **row,
        "position": f"50.{ord(row['id'][0])}0{row['id'][1]}, 14.42",
        "photos": f"{row['id']}.jpg|{row['id'][0]}.jpg",
        "url": f"https://shop.example/{row['id']}",
    }
    for row in SHOP
]
MOST_TABS = 120


@pytest.fixture
def shop(twinsift, page, tmp_path):
    """The API of a served dataset, with the page signed in."""
    (folder := tmp_path / "photos").mkdir()
    for seed, name in enumerate(
        sorted({name for row in ROWS for name in row["photos"].split("|")})
    ):
        (folder / name).write_bytes(jpeg(seed))
    records = write_csv(tmp_path / "in.csv", ROWS)
    twinsift.call(
        "dedupe",
        records,
        "--photos",
        folder,
        "--out",
        tmp_path / "out.csv",
        "--dataset",
        "shop",
    )
    with twinsift.serving("serve") as server:
        page.goto(f"{server.printed('link:')}?next=/datasets/shop/")
        yield server.api(
            twinsift.call("token", server.printed("User:")).stdout.strip(), "shop"
        )
        assert "Traceback" not in server.output


def tab_to(page, target):
    expect(target).to_be_visible()
    for _press in range(MOST_TABS):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {target}")


def follow(page, target):
    tab_to(page, target)
    go(page, "Enter")


def go(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def open_tab(page, name):
    follow(
        page,
        page.get_by_role("navigation", name="Dataset").get_by_role("link", name=name),
    )


def expect_records(page, keys):
    expect(page.locator(".member .id")).to_have_text(keys.split())


def clusters(shop):
    return {
        " ".join(sorted(one["id"] for one in found["records"]))
        for found in shop("clusters/")["results"]
    }


def standing(shop):
    return [
        (one["label"], one["comment"])
        for one in shop("labels/")["results"]
        if not one["retracted_at"]
    ]


def steer_map(page):
    def pins():
        return [
            (box["x"], box["y"])
            for pin in page.locator(".spot").all()
            if (box := pin.bounding_box())
        ]

    first = pins()
    page.keyboard.press("o")
    assert math.dist(*pins()) == pytest.approx(math.dist(*first) / 2, abs=2)
    page.keyboard.press("i")
    page.locator("pin-map").evaluate("map => map.focus({preventScroll: true})")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".leaflet-pan-anim")).to_have_count(0)
    assert pins()[0][0] > first[0][0] + 10
    page.keyboard.press("m")
    assert math.dist(pins()[0], first[0]) < 2
    page.locator("pin-map").blur()


def test_labelling_and_adjudicating(shop, page, twinsift, tmp_path):
    keys = page.keyboard
    open_tab(page, "Team")
    tab_to(page, page.get_by_label("Guidelines"))
    keys.type("Colour makes no difference.")
    follow(page, page.get_by_role("button", name="Save"))
    assert_accessible(page)

    # Records that change after people have judged them bring a group and three pairs to
    # review.
    kettles = shop("clusters/?q=kettle")["results"][0]["id"]
    shop(f"clusters/{kettles}/confirm/", {})
    for left, right, label in (
        ("b1", "b2", "same"),
        ("c1", "d1", "different"),
        ("d1", "e1", "different"),
    ):
        shop("labels/", {"left": {"id": left}, "right": {"id": right}, "label": label})
    renamed = [
        {**row, "title": f"{row['title']} II"}
        for row in ROWS
        if row["id"] in ("a3", "b1", "d1")
    ]
    twinsift.call("import", "shop", write_csv(tmp_path / "renamed.csv", renamed))
    open_tab(page, "Label")

    expect_records(page, "a1 a2 a3")
    for key, text in (
        ("g", "Colour makes no difference."),
        ("h", "Skip: someone else is asked"),
    ):
        keys.press(key)
        expect(page.get_by_text(text)).to_be_visible()
        keys.press("s")  # answers nothing behind an overlay
        assert_accessible(page)
        keys.press("Escape")
    keys.press("3")
    assert_accessible(page)
    keys.press("x")

    expect_records(page, "b1 b2")
    expect(page.locator(".map")).to_contain_text("m apart")
    steer_map(page)
    expect(page.locator(".opinion li").first).to_be_visible()
    expect(page.get_by_role("link", name="Original").first).to_have_attribute(
        "href", "https://shop.example/b1"
    )
    assert_accessible(page)
    keys.press("p")
    expect(page.locator("#zoom .twin img")).to_have_count(2)
    keys.press("ArrowRight")
    expect(page.locator("#zoom output")).to_have_text("2 / 2")
    keys.press("Escape")
    keys.press("c")
    keys.type("see the frame size\n")
    keys.press("d")

    expect_records(page, "c1 d1")
    keys.press("f")
    keys.type("wrong photos\n")
    expect_records(page, "d1 e1")
    keys.press("u")
    # Undo, on a Czech keyboard.
    page.locator("body").dispatch_event("keydown", {"key": "z", "code": "KeyY"})
    expect_records(page, "d1 e1")
    # Skip, on a Russian one.
    page.locator("body").dispatch_event("keydown", {"key": "л", "code": "KeyK"})
    expect(page.locator("#finished")).to_be_visible()
    wait_for(lambda: standing(shop)[-1] == ("skip", ""))
    assert clusters(shop) == {"a1 a2"}

    # Back through one's own answers, after a reload, to change one.
    page.reload()
    for shown in ("d1 e1", "c1 d1", "b1 b2"):
        keys.press("ArrowLeft")
        expect_records(page, shown)
    expect(page.locator("#looking-back")).to_contain_text("Different")
    keys.press("s")
    expect(page.locator("#finished")).to_be_visible()
    wait_for(lambda: clusters(shop) == {"a1 a2", "b1 b2"})
    assert standing(shop)[4:] == [
        ("split", ""),
        ("flag", "wrong photos"),
        ("skip", ""),
        ("same", "see the frame size"),
    ]

    open_tab(page, "Answers")
    assert_accessible(page)
    open_tab(page, "Adjudicate")
    expect(page.get_by_role("heading", name="Flagged as bad data")).to_be_visible()
    assert_accessible(page)
    keys.press("c")
    keys.type("sold as a set\n")
    go(page, "s")
    expect(page.get_by_text("Nothing waits for a lead")).to_be_visible()
    assert (standing(shop)[-1], "c1 d1" in clusters(shop)) == (
        ("same", "sold as a set"),
        True,
    )
    follow(page, page.get_by_role("link", name="Doubted labels"))
    assert_accessible(page)

    open_tab(page, "Team")
    tab_to(page, page.get_by_label("Person"))
    keys.press("ArrowDown")
    follow(page, page.get_by_role("button", name="Show the answers"))
    assert_accessible(page)
    follow(page, page.get_by_role("button", name="Retract 9 answers"))
    assert (standing(shop), clusters(shop)) == ([], {"a1 a2 a3", "b1 b2"})
    assert_accessible(page)
    follow(page, page.get_by_role("button", name="Undo"))
    assert (len(standing(shop)), clusters(shop)) == (9, {"a1 a2", "b1 b2", "c1 d1"})


def test_a_double_click_answers_once_and_a_break_gives_up_what_a_colleague_answered(
    shop, page, twinsift
):
    twinsift.call("sample", "shop", "--purpose", "audit", "-n", 4)
    first, second, third = (
        task["id"] for task in shop("tasks/?purpose=audit")["results"][:3]
    )
    open_tab(page, "Label")
    expect(page.locator(".pair")).to_have_attribute("data-task", first)
    page.get_by_role("button", name="Unsure").dblclick()
    expect(page.locator("#save-state")).to_have_text("All saved")
    expect(page.locator(".pair")).to_have_attribute("data-task", second)
    page.wait_for_load_state("networkidle")
    shop("labels/", {"task": second, "label": "unsure"})
    page.clock.set_system_time(datetime.now() + timedelta(hours=1))
    expect(page.locator(".pair")).to_have_attribute("data-task", third)
    assert len(standing(shop)) == 2


def test_correcting_clusters(shop, page):
    keys = page.keyboard
    open_tab(page, "Clusters")
    keys.press("/")
    keys.type("KÉTTLE")
    expect(page.locator(".clusters tbody tr")).to_have_count(1)
    assert_accessible(page)
    follow(page, page.locator(".clusters a"))
    expect(page.locator("#graph .textpoint")).to_have_text(["1", "2", "3"])
    assert_accessible(page)

    keys.press("2")
    go(page, "x")
    assert clusters(shop) == {"a1 a3", "b1 b2"}
    go(page, "z")
    expect_records(page, "a1 a2 a3")

    follow(page, page.get_by_role("button", name="Take out a3"))
    expect_records(page, "a1 a2")
    follow(page, page.get_by_role("link", name="Move a2"))
    keys.press("/")
    keys.type("drill")
    expect(page.locator("#others td.fill")).to_have_text(["Cordless drill Brontek D18"])
    assert_accessible(page)
    follow(page, page.get_by_role("link", name="Compare"))
    assert_accessible(page)
    go(page, "s")
    assert clusters(shop) == {"a2 e1", "b1 b2"}

    go(page, "n")
    expect_records(page, "b1 b2")
    go(page, "s")
    expect(page.locator(".heading")).to_contain_text("Confirmed")
    keys.press("/")
    keys.type("blanket")
    expect(page.locator("#others td.fill")).to_have_text(["Wool blanket in plaid"])
    follow(page, page.get_by_role("link", name="Compare"))
    go(page, "s")
    assert clusters(shop) == {"a2 e1", "b1 b2 d1"}
    expect(page.locator("#history .tag")).to_have_text(["Merged", "Confirmed"])
