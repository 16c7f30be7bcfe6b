"""A form that is sent twice acts once."""

from copy import copy

import pytest
from django.contrib.auth import authenticate
from django.test import Client, RequestFactory

from catalog.accounts.models import Token, User
from catalog.models import Import, Job
from tests.racing import race
from tests.twinsift.web.test_pages import notices, upload

PAGE, ANOTHER_PAGE = ({"csrfmiddlewaretoken": letter * 64} for letter in "ab")


def twice(pages, path, fields):
    """At the same instant, as a double click does, and then as a reload."""

    def send():
        browser = Client()
        browser.cookies = copy(pages.cookies)
        return browser.post(path, fields | PAGE)

    return [*race(send, send), send()]


def secret(response):
    return response.text.split('class="secret">')[1].split("<")[0]


def test_a_double_import_imports_once_and_says_so(pages, transactional_db):
    preview = upload(pages, b"id,title\n1,Lamp\n")
    responses = twice(pages, preview, {"name": "shop", "preset": "auto"})
    assert {response.url for response in responses} == {"/datasets/shop/"}
    assert (Import.objects.count(), Job.objects.count()) == (1, 1)
    assert (
        notices(pages.get("/datasets/shop/"))
        == "1 added, 0 updated, 0 unchanged, 0 withdrawn."
    )


def test_a_person_is_added_once_and_their_password_is_still_shown(
    pages, transactional_db
):
    (password,) = set(map(secret, twice(pages, "/people/", {"username": "dora"})))
    assert authenticate(RequestFactory().get("/"), username="dora", password=password)
    assert (
        "that name already"
        in pages.post("/people/", {"username": "dora"} | ANOTHER_PAGE).text
    )


def test_a_reload_resets_no_password_and_makes_no_second_token(
    pages, bob, transactional_db
):
    path = f"/people/{bob.pk}/password/"
    (password,) = set(map(secret, twice(pages, path, {})))
    User.objects.filter(pk=bob.pk).update(password="their own")
    pages.post(path, PAGE)
    assert User.objects.get(pk=bob.pk).password == "their own"
    assert secret(pages.post(path, ANOTHER_PAGE)) != password

    (token,) = set(map(secret, twice(pages, "/account/tokens/", {"name": "job"})))
    assert Token.objects.count() == 1
    assert (
        Client()
        .get("/api/v1/datasets/", headers={"Authorization": f"Bearer {token}"})
        .status_code
        == 200
    )


@pytest.mark.django_db
def test_a_refused_form_may_be_sent_again_and_comes_back_once_with_what_was_typed(
    pages, shop
):
    for _ in range(2):
        back = pages.post(
            "/datasets/shop/erase/", {"id": "zz9", "confirmed": "on"} | PAGE
        ).url
        page = pages.get(back)
        assert "no record has the id" in notices(page) and '"id": ["zz9"]' in page.text
    assert "zz9" not in pages.get(back).text
