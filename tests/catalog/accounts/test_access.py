import pytest

from catalog.accounts import tokens
from catalog.accounts.passwords import reset_password, sign_in_path

pytestmark = pytest.mark.django_db


def test_a_made_up_password_signs_in(client, alice):
    password = reset_password(alice)
    assert password != reset_password(alice)
    assert (
        client.post(
            "/sign-in/", {"username": "alice", "password": password}
        ).status_code
        == 200
    )
    assert (
        client.post(
            "/sign-in/", {"username": "alice", "password": reset_password(alice)}
        ).status_code
        == 302
    )


def test_a_sign_in_link_works_once_and_leads_only_to_this_site(client, alice):
    link = sign_in_path(alice)
    assert client.get(f"{link}?next=//elsewhere.example/").url == "/"
    assert client.get("/").status_code == 200
    client.logout()
    client.get(link)
    assert client.get("/").status_code == 302


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(pages, alice):
    secret = pages.post("/account/tokens/", {"name": "crawler"}).context["secret"]
    assert secret not in str(alice.tokens.values().get()) + pages.get("/account/").text
    bearer = {"Authorization": f"Bearer {secret}"}
    assert pages.get("/api/v1/datasets/", headers=bearer).status_code == 200
    pages.post(f"/account/tokens/{alice.tokens.get().pk}/revoke/")
    assert pages.get("/api/v1/datasets/", headers=bearer).status_code == 401


def test_nobody_can_revoke_another_persons_token(pages, bob):
    tokens.issue(bob, "his")
    pages.post(f"/account/tokens/{bob.tokens.get().pk}/revoke/")
    assert bob.tokens.exists()


def test_a_polling_page_is_told_that_its_session_has_ended_and_left_as_it_is(
    client, shop
):
    reply = client.get("/datasets/shop/activity/", headers={"HX-Request": "true"})
    assert (reply.status_code, "HX-Refresh" in reply) == (401, False)
