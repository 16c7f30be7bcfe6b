"""From a new account to a picked value, by keyboard, in a real browser."""

from playwright.sync_api import expect

from tests.support import SHOP
from tests.system.accessibility import assert_accessible
from tests.system.installation import read_csv, write_csv


def press(page, role, name):
    page.get_by_role(role, name=name, exact=True).first.press("Enter")


def sign_in(page, name, password):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")


def arrive(page, heading):
    expect(page.get_by_role("heading", level=1)).to_have_text(heading)
    assert_accessible(page)


def test_an_admin_adds_a_moderator_who_picks_a_value_and_a_language(
    twinsift, page, tmp_path
):
    twinsift.call(
        "dedupe",
        write_csv(tmp_path / "in.csv", SHOP),
        "--dataset",
        "shop",
        "--per-cluster",
        "--out",
        "out.csv",
    )
    assert [row["cluster_size"] for row in read_csv(twinsift.folder / "out.csv")] == [
        "3",
        "2",
        "1",
        "1",
        "1",
    ]
    with twinsift.serving("serve") as server:
        page.goto(server.url)
        arrive(page, "Sign in")
        sign_in(page, server.printed("User:"), server.printed("Password:"))
        press(page, "link", "People")
        page.get_by_label("Username").fill("vera")
        page.keyboard.press("Enter")
        password = page.locator(".secret").inner_text()
        press(page, "link", "Done")
        arrive(page, "vera")

        page.goto(f"{server.url}/datasets/shop/settings/")
        press(page, "link", "Members")
        page.get_by_label("Person").press("v")
        press(page, "button", "Add")
        expect(page.get_by_role("status")).to_contain_text(
            "vera now has the role “Moderator”"
        )
        arrive(page, "Members")
        press(page, "link", "Merged records")
        page.get_by_label("Preferred sources").fill("west")
        press(page, "button", "Save")
        expect(page.get_by_role("status")).to_contain_text("saved")
        arrive(page, "Merged records")
        press(page, "link", "People")
        arrive(page, "People")
        press(page, "button", "Sign out")

        sign_in(page, "vera", password)
        expect(page.get_by_role("link", name="shop")).to_be_visible()
        page.goto(f"{server.url}/datasets/shop/clusters/1/")
        merged = page.locator("#merged-record")
        expect(merged.locator("td").first).to_have_text("a3 (west)")
        merged.get_by_label("title").press("End")
        expect(merged).to_contain_text("Picked by vera")
        expect(merged.get_by_label("title")).to_be_focused()
        assert_accessible(page)

        press(page, "link", "vera")
        arrive(page, "Your account")
        page.get_by_label("Language").press("End")
        press(page, "button", "Save")
        expect(page.locator("html")).to_have_attribute("lang", "cs")
        assert page.evaluate("[1, 3, 5].map(pluralidx)") == [0, 1, 3]
