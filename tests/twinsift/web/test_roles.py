"""Every route of the URL configuration, by every method, as a stranger and as each
role.

A new route is held to the usual rule, that a write takes a lead, until it is listed
here.
"""

import re

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver
from PIL import Image

from catalog.accounts import tokens
from catalog.datasets import access
from catalog.models import Role
from catalog.records import photos
from tests.support import load, rows, say

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
DATASET = re.compile(r"/(?:api/v1/)?datasets/<str:name>/")
PUBLIC = re.compile(r"/(sign-in|languages|health|ready)/")
FOR_ADMINS = re.compile(r"\w+ /people/.*|POST /api/v1/datasets/|POST /uploads/")
# What follows the dataset's name, on pages and in the API alike. The first line that
# fits holds.
NEEDS = {
    r"GET team/policy/": Role.VIEWER,
    r"\w+ (settings|team|members|adjudicat\w+)/.*": Role.LEAD,
    r"\w+ (label|tasks|record-audits?)/.*": Role.MODERATOR,
    r"POST clusters/<int:\w+>/(confirm|split|merged?|take-out|move)/.*": Role.MODERATOR,
    r"PATCH merged-records/<int:id>/": Role.MODERATOR,
    r"POST labels/": Role.MODERATOR,
    r"POST (answers|labels)/(upload|import|<int:\w+>/undo)/": Role.MODERATOR,
    r"GET (|export/|photo/|data/|records/|merged-records/.*|feed/|"
    r"clusters/(<int:\w+>/(merged/)?)?)": Role.VIEWER,
}
EXAMPLES = {
    "str": "en",
    "slug": "x",
    "path": "x",
    "uuid": "00000000-0000-0000-0000-000000000000",
}


def routes(patterns=None, prefix="/"):
    for pattern in patterns or get_resolver().url_patterns:
        route = prefix + str(pattern.pattern)
        yield from (
            routes(pattern.url_patterns, route)
            if hasattr(pattern, "url_patterns")
            else [route]
        )


def listed_need(method, route):
    asked = f"{method} {DATASET.sub('', route)}"
    return next(
        (role for pattern, role in NEEDS.items() if re.fullmatch(pattern, asked)), None
    )


class Visitor:
    """Signed in for the pages, and with a token for the API.

    Nothing that it does is kept.
    """

    def __init__(self, user, shop):
        self.client, self.user = Client(), user
        self.token = user and {"Authorization": f"Bearer {tokens.issue(user, 'walk')}"}
        answer = shop.judgements.get().pk
        cluster = shop.live_clusters.earliest("number").number
        self.ids = {
            "jobs": shop.jobs.earliest("pk").pk,
            "clusters": cluster,
            "merged-records": cluster,
        }
        self.ids |= dict.fromkeys(("answers", "labels", "adjudicate"), answer)
        if user:
            self.client.force_login(user)

    def ask(self, method, route, dataset="shop"):
        path = route.replace("<str:name>", dataset)
        path = re.sub(
            r"([\w-]*)/<int:\w+>",
            lambda found: f"{found[1]}/{self.ids.get(found[1], 1)}",
            path,
        )
        path = re.sub(r"<(\w+):\w+>", lambda found: EXAMPLES.get(found[1], "1"), path)
        with transaction.atomic():
            response = self.client.generic(
                method, path, headers=self.token if "/api/" in path else None
            )
            transaction.set_rollback(True)
        return response

    def walk(self, wanted):
        chosen = [route for route in routes() if wanted(route)]
        assert len(chosen) > 10
        for route in chosen:
            for method in METHODS:
                response = self.ask(method, route)
                if method in response.get("Allow", method):
                    yield method, route, response


@pytest.fixture
def visitor(shop, bob):
    say(shop, "c1 d1", "different", bob)
    return lambda user: Visitor(user, shop)


def test_a_stranger_is_turned_away_from_every_route(visitor):
    for method, route, response in visitor(None).walk(
        lambda route: not PUBLIC.match(route)
    ):
        assert response.status_code == 401 or response.get("Location", "").startswith(
            "/sign-in/"
        ), (method, route)


def test_a_deactivated_lead_is_a_stranger_although_signed_in(visitor, shop, bob):
    access.grant(shop, bob, Role.LEAD)
    former = visitor(bob)
    bob.is_active = False
    bob.save()
    for method, route, response in former.walk(DATASET.match):
        assert response.status_code == 401 or response.get("Location", "").startswith(
            "/sign-in/"
        ), (method, route)


def test_to_the_lead_of_another_dataset_this_one_does_not_exist(visitor, bob):
    access.grant(load(rows("id,title\n1,Lamp\n"), name="other"), bob, Role.LEAD)
    outsider = visitor(bob)
    for method, route, response in outsider.walk(DATASET.match):
        assert response.status_code == 404, (method, route)
    for route in ("/", "/api/v1/datasets/"):
        listed = outsider.ask("GET", route).text
        assert "other" in listed
        assert "shop" not in listed


def test_ids_of_this_dataset_mean_nothing_under_another(visitor, bob):
    access.grant(load(rows("id,title\n1,Lamp\n"), name="other"), bob, Role.LEAD)
    outsider = visitor(bob)
    borrowed = [
        route for route in routes() if re.search(r"/(jobs|answers|labels)/<int", route)
    ]
    assert len(borrowed) >= 5
    for route in borrowed:
        assert {
            outsider.ask(method, route, "other").status_code for method in METHODS
        } == {404, 405}, route


@pytest.mark.parametrize("role", Role, ids=lambda role: role.name.lower())
def test_each_role_may_do_what_is_its_own_and_no_more(visitor, shop, bob, role):
    access.grant(shop, bob, role)
    wrong = []
    for method, route, response in visitor(bob).walk(DATASET.match):
        need = listed_need(method, route)
        # Pages tell only GET from POST. A reading that is not listed may be kept from
        # anyone but a lead.
        if method not in ("GET", "POST") and "/api/" not in route:
            continue
        if method == "GET" and need is None and role < Role.LEAD:
            continue
        if (response.status_code == 403) != (role < (need or Role.LEAD)):
            wrong.append(f"{method} {route}: {response.status_code}")
    assert not wrong, "\n".join(["See NEEDS:", *wrong])


def test_only_admins_manage_people_and_create_datasets(visitor, shop, alice, bob):
    access.grant(shop, bob, Role.LEAD)
    for user in (alice, bob):
        for method, route, response in visitor(user).walk(
            lambda route: not DATASET.match(route) and "sign-" not in route
        ):
            refused = user == bob and bool(FOR_ADMINS.fullmatch(f"{method} {route}"))
            assert (response.status_code == 403) == refused, (user, method, route)


def test_a_photo_is_served_only_under_its_own_dataset_and_only_to_its_members(
    client, bob, tmp_path
):
    Image.new("RGB", (80, 60), "teal").save(tmp_path / "a.jpg")
    shop, other = (
        load(rows("id,title,photos\n1,Lamp,a.jpg\n"), name=name)
        for name in ("shop", "other")
    )
    photos.add(shop, tmp_path)
    access.grant(other, bob, Role.LEAD)
    client.force_login(bob)

    def status(path):
        return client.get(f"/datasets/{path}").status_code

    assert (
        status("shop/photo/?of=a.jpg")
        == status("other/photo/?of=a.jpg")
        == status("shop/export/")
        == 404
    )
    assert status(f"other/photo/?of=../../{shop.uid.hex}/photos/a.jpg") == 404
    access.grant(shop, bob, Role.VIEWER)
    assert status("shop/photo/?of=a.jpg") == status("shop/export/") == 200
