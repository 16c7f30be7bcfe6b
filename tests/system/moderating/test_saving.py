"""Every answer is saved once, as its author's, whatever the browser goes through."""

import pytest
from playwright.sync_api import expect

from tests.dedup_engine.photos.pictures import jpeg
from tests.support import SHOP
from tests.system.moderating.desk import Desk, expect_saved, expect_task, go


@pytest.fixture
def desk(site):
    return Desk(site, SHOP)


def comment(page, text):
    page.keyboard.press("c")
    page.locator("#note-text").fill(text)
    page.keyboard.press("Enter")


def sign_out(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Sign out").click()


def test_waiting_answers_are_never_a_colleagues_and_any_page_sends_them(desk, page):
    first, *_ = desk.ask()
    desk.sign_in(page, "vera")
    expect_task(page, first)
    page.context.route("**/turns/**", lambda route: route.abort())
    page.keyboard.press("s")
    expect(page.locator("#save-state")).to_contain_text("Not saved yet")

    # Her tab stays open, and tries again while Tom is signed in.
    other = page.context.new_page()
    other.goto(desk.url)
    sign_out(other)
    desk.sign_in(other, "tom", "")
    page.context.unroute("**/turns/**")
    expect(page.locator("#signed-out")).to_be_visible()
    page.close()
    assert desk.standing() == []

    sign_out(other)
    desk.sign_in(other, "vera", "clusters/")
    desk.expect_standing(("vera", first, "same", ""))


def test_photos_and_answers_go_through_after_reconnecting(site, page, tmp_path):
    desk = Desk(site, [row | {"photos": f"{row['id']}.jpg"} for row in SHOP])
    for seed, row in enumerate(SHOP):
        (tmp_path / f"{row['id']}.jpg").write_bytes(jpeg(seed))
    (listed := tmp_path.with_suffix(".csv")).write_text("id,source\na1,north\n")
    site.twinsift.call("import", desk.name, listed, "--photos", tmp_path)
    first, second, *_ = desk.ask()
    page.route("**/photo/*", lambda route: route.abort())
    desk.sign_in(page, "vera")
    expect_task(page, first)
    page.context.set_offline(True)
    page.keyboard.press("d")
    expect_task(page, second)
    photo = page.locator(".pair img").first
    expect(page.locator("#save-state")).to_contain_text("Not saved yet")
    expect(photo).to_have_js_property("naturalWidth", 0)

    page.unroute("**/photo/*")
    page.context.set_offline(False)
    expect(photo).not_to_have_js_property("naturalWidth", 0)
    desk.expect_standing(("vera", first, "different", ""))


def test_a_second_tab_moves_on_and_a_second_browser_adds_its_comment(desk, page):
    first, second, *_ = desk.ask()
    desk.sign_in(page, "vera")
    tab, elsewhere = page.context.new_page(), page.context.browser.new_page()
    tab.goto(page.url)
    desk.sign_in(elsewhere, "vera")
    for one in (page, tab, elsewhere):
        expect_task(one, first)
    comment(page, "same box")
    page.keyboard.press("s")
    expect_task(tab, second)
    expect_saved(page)

    comment(elsewhere, "same price")
    elsewhere.keyboard.press("s")
    desk.expect_standing(("vera", first, "same", "same box · same price"))
    assert desk.api("labels/")["count"] == 1


def test_z_takes_back_a_change_and_a_late_comment_is_saved(desk, page):
    first, second, third, *_ = desk.ask()
    desk.sign_in(page, "vera")
    for task in (first, second):
        expect_task(page, task)
        page.keyboard.press("u")
    for task in (second, first):
        page.keyboard.press("ArrowLeft")
        expect_task(page, task)
    page.keyboard.press("d")
    expect_task(page, third)
    later = ("vera", second, "unsure", "")
    desk.expect_standing(("vera", first, "different", ""), later)

    page.keyboard.press("z")
    expect_task(page, first)
    desk.expect_standing(("vera", first, "unsure", ""), later)
    comment(page, "no photo")
    desk.expect_standing(("vera", first, "unsure", "no photo"), later)
    for _step in range(2):
        page.keyboard.press("z")
    expect_task(page, second)
    desk.expect_standing(("vera", first, "unsure", ""))


def test_space_after_a_mouse_click_answers_nothing(desk, page):
    first, second, *_ = desk.ask()
    desk.sign_in(page, "vera")
    expect_task(page, first)
    page.get_by_role("button", name="Different").click()
    expect_task(page, second)
    for key in ("Space", "Enter"):
        page.keyboard.press(key)
    expect_saved(page)
    expect_task(page, second)
    desk.expect_standing(("vera", first, "different", ""))


@pytest.mark.parametrize(
    "then", ["signs in", "has signed in elsewhere", "tom signs in"]
)
def test_a_form_outlasts_its_sign_in_for_its_author_alone(desk, page, then):
    kettles = desk.api("clusters/?q=kettle")["results"][0]["id"]
    desk.sign_in(page, "vera", f"clusters/{kettles}/")
    page.get_by_label("Group of a2").fill("2")
    page.keyboard.press("Escape")
    page.context.clear_cookies(name="twinsift_session")
    if then == "has signed in elsewhere":
        desk.sign_in(page.context.new_page(), "vera", "")
    go(page, "x")
    if then != "has signed in elsewhere":
        desk.give_password(page, "tom" if then == "tom signs in" else "vera")
    assert (page.url, desk.standing()) == (f"{desk.url}clusters/{kettles}/", [])
    if then == "tom signs in":
        expect(page.get_by_label("Group of a2")).to_have_value("1")
        expect(page.locator("#resend")).to_have_count(0)
        return
    expect(page.get_by_label("Group of a2")).to_have_value("2")
    page.get_by_role("button", name="Send it now").click()
    desk.expect_standing(("vera", None, "split", ""))
    assert desk.clusters() == {"a1 a3", "b1 b2"}
