"""Throttled sign-in and calls, and tokens that may do less than their owner."""

import time
from datetime import timedelta
from unittest.mock import Mock

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from rest_framework.test import APIClient

from catalog.accounts import passwords, tokens
from catalog.api import throttling
from catalog.datasets import access
from catalog.models import Dataset, Role
from tests.support import SHOP, load

pytestmark = pytest.mark.django_db
LABEL = {"left": {"id": "a1"}, "right": {"id": "a2"}, "label": "same"}


@pytest.fixture
def sign_in(client):
    def sign_in(name, password, address="192.0.2.1"):
        client.logout()
        return client.post(
            "/sign-in/", {"username": name, "password": password}, REMOTE_ADDR=address
        )

    return sign_in


def test_ten_wrong_passwords_pause_that_name_from_that_address_for_a_while(
    sign_in, alice, bob
):
    hers, his = passwords.reset_password(alice), passwords.reset_password(bob)
    assert [sign_in("alice", "guess").status_code for _ in range(10)] == [200] * 9 + [
        429
    ]
    refused = sign_in("alice", hers)
    assert (
        refused.status_code,
        refused["Retry-After"],
        "Wait 15 minutes" in refused.text,
    ) == (429, "900", True)
    assert "guess" not in str(list(AccessAttempt.objects.values()))
    assert (
        sign_in("bob", his).status_code
        == sign_in("alice", hers, "192.0.2.2").status_code
        == 302
    )
    assert sign_in("alice", hers).status_code == 429
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert sign_in("alice", hers).status_code == 302


def test_a_new_password_ends_the_pause(sign_in, alice):
    for _ in range(10):
        sign_in("alice", "guess")
    assert sign_in("alice", passwords.reset_password(alice)).status_code == 302


@pytest.mark.parametrize("name", ["", "a\0", "x" * 1000])
def test_any_name_can_be_tried(sign_in, name):
    assert sign_in(name, "guess").status_code == 200


def program(user, **scope):
    client = APIClient(
        headers={"Authorization": f"Bearer {tokens.issue(user, 'test', **scope)}"}
    )
    client.default_format = "json"
    return client


def test_calls_past_the_rate_are_told_when_to_come_back(
    api, bob, settings, tmp_path, monkeypatch
):
    settings.HOME, settings.CALLS_PER_MINUTE = tmp_path, 3
    replies = [api.get("/api/v1/datasets/") for _ in range(4)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    assert 0 < int(replies[-1]["Retry-After"]) <= 60
    assert program(bob).get("/api/v1/datasets/").status_code == 200
    later = time.time() + int(replies[-1]["Retry-After"])
    monkeypatch.setattr(throttling, "time", Mock(time=lambda: later))
    assert api.get("/api/v1/datasets/").status_code == 200


def test_a_token_expires_after_ninety_days_unless_it_was_given_more(alice, pages):
    usual, lasting = program(alice), program(alice, days=400)
    for days, expected in ((89, [200, 200]), (2, [401, 200])):
        alice.tokens.update(expires_at=F("expires_at") - timedelta(days=days))
        replies = [one.get("/api/v1/datasets/") for one in (usual, lasting)]
        assert [reply.status_code for reply in replies] == expected
    assert "has expired" in replies[0].text
    assert pages.get("/account/").text.count("Expired") == 1


def test_a_deleted_datasets_token_opens_no_other_of_its_name(dataset, alice, api):
    narrow = program(alice, dataset="shop")
    api.delete("/api/v1/datasets/shop/?confirm=shop")
    load(SHOP)
    assert narrow.get("/api/v1/datasets/shop/").status_code == 401


def test_a_token_for_one_dataset_sees_no_other_and_creates_none(dataset, alice):
    load(SHOP, name="other")
    narrow = program(alice, dataset="shop")
    assert [
        one["name"] for one in narrow.get("/api/v1/datasets/").json()["results"]
    ] == ["shop"]
    imported = {
        name: narrow.post(
            f"/api/v1/datasets/{name}/records/", {"records": SHOP}
        ).status_code
        for name in ("shop", "other", "new")
    }
    assert imported == {"shop": 201, "other": 404, "new": 404}
    assert narrow.post("/api/v1/datasets/", {"name": "new"}).status_code == 403
    assert Dataset.objects.count() == 2


@pytest.mark.parametrize(
    ("owner", "token", "expected"),
    [
        (Role.LEAD, Role.VIEWER, [200, 403, 403]),
        (Role.LEAD, Role.MODERATOR, [200, 201, 403]),
        (Role.LEAD, None, [200, 201, 201]),
        (Role.VIEWER, Role.LEAD, [200, 403, 403]),
    ],
)
def test_a_token_acts_in_the_lower_of_its_role_and_its_owners(
    dataset, bob, owner, token, expected
):
    access.grant(dataset, bob, owner)
    client, root = program(bob, role=token), "/api/v1/datasets/shop/"
    replies = (
        client.get(root),
        client.post(f"{root}labels/", LABEL),
        client.post(f"{root}records/", {"records": SHOP}),
    )
    assert [reply.status_code for reply in replies] == expected


def test_an_admins_reading_token_cannot_import(dataset, alice):
    reply = program(alice, role=Role.VIEWER).post(
        "/api/v1/datasets/shop/records/", {"records": SHOP}
    )
    assert reply.status_code == 403


def test_a_scope_is_chosen_on_the_page_and_a_wrong_one_makes_no_token(
    pages, alice, dataset
):
    for wrong in ({"role": "9"}, {"name": "a\0"}, {"days": "0"}, {"dataset": "later"}):
        assert pages.post("/account/tokens/", {"name": "a"} | wrong).status_code == 302
    pages.post("/account/tokens/", {"name": "reader", "dataset": "shop", "role": "1"})
    assert list(alice.tokens.values_list("name", "dataset", "role")) == [
        ("reader", "shop", Role.VIEWER)
    ]
