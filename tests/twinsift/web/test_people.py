from functools import partial

import pytest
from django.core.exceptions import PermissionDenied
from django.test import Client

from catalog.accounts import tokens
from catalog.accounts.models import User
from catalog.accounts.people import set_standing
from catalog.datasets import access
from catalog.models import Role
from tests.racing import race
from tests.support import SHOP, load

pytestmark = pytest.mark.django_db

MEMBERS = "/datasets/shop/settings/members/"


def signs_in(name, password):
    return (
        Client().post("/sign-in/", {"username": name, "password": password}).status_code
        == 302
    )


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def test_an_admin_adds_a_person_whose_password_is_shown_once(pages):
    added = pages.post("/people/", {"username": "Жофия"})
    assert "no-store" in added["Cache-Control"]
    assert signs_in("Жофия", added.context["password"])
    assert not User.objects.get(username="Жофия").is_superuser
    for name in ("жОФИЯ", "", "two words", "<b>", "nul\0", "x" * 200):
        assert pages.post("/people/", {"username": name}).context["form"].errors, name
    assert User.objects.count() == 2


def test_a_new_password_signs_the_person_out_but_not_the_admin_who_resets_their_own(
    pages, alice, bob
):
    his = signed_in(bob)
    for person in (alice, bob):
        password = pages.post(f"/people/{person.pk}/password/").context["password"]
        assert signs_in(person.username, password)
    assert (his.get("/").status_code, pages.get("/").status_code) == (302, 200)


def test_an_admin_issues_and_revokes_another_persons_token(pages, bob):
    load(SHOP)
    bearer = {
        "Authorization": "Bearer "
        + pages.post(f"/people/{bob.pk}/tokens/", {"name": "a"}).context["secret"]
    }
    # It has his roles, not the admin's.
    assert Client().get("/api/v1/datasets/", headers=bearer).json()["count"] == 0
    pages.post(f"/people/{bob.pk}/tokens/{bob.tokens.get().pk}/revoke/")
    assert Client().get("/api/v1/datasets/", headers=bearer).status_code == 401


def test_deactivating_stops_sessions_and_tokens_until_it_is_reversed(pages, bob):
    his, bearer = (
        signed_in(bob),
        {"Authorization": f"Bearer {tokens.issue(bob, 'his')}"},
    )
    pages.post(f"/people/{bob.pk}/", {})
    assert (
        his.get("/").status_code,
        Client().get("/api/v1/datasets/", headers=bearer).status_code,
    ) == (302, 401)
    pages.post(f"/people/{bob.pk}/", {"active": "on", "admin": "on"})
    assert signed_in(bob).get("/people/").status_code == 200


def test_an_admin_cannot_demote_themselves(pages, alice):
    assert "Ask another admin" in str(
        list(pages.post(f"/people/{alice.pk}/", follow=True).context["messages"])
    )
    assert User.objects.filter(is_superuser=True, is_active=True).get() == alice


def test_of_two_admins_who_demote_each_other_at_once_one_is_left(
    transactional_db, alice
):
    def demote(admin, person):
        try:
            set_standing(admin, person, is_admin=False, is_active=True)
        except PermissionDenied:
            return "refused"
        return "done"

    carol = User.objects.create_user("carol", is_superuser=True)
    assert sorted(
        race(partial(demote, alice, carol), partial(demote, carol, alice))
    ) == ["done", "refused"]
    assert User.objects.filter(is_superuser=True).count() == 1


def test_a_lead_adds_changes_and_removes_members_and_may_leave(bob):
    dataset, carol = load(SHOP), User.objects.create_user("carol")
    access.grant(dataset, bob, Role.LEAD)
    lead = signed_in(bob)
    for given, role in (
        ({"role": 2}, Role.MODERATOR),
        ({"role": 1}, Role.VIEWER),
        ({"role": 9}, Role.VIEWER),
    ):
        assert (
            lead.post(MEMBERS, {"person": carol.pk, **given}, follow=True).status_code
            == 200
        )
        assert access.role_of(carol, dataset) == role
    for person in ("", "x", 10**30):
        assert (
            "Person:"
            in lead.post(MEMBERS, {"person": person, "role": 3}, follow=True).text
        )
    lead.post(MEMBERS, {"person": carol.pk, "role": 1, "remove": ""})
    assert lead.post(MEMBERS, {"person": bob.pk, "role": 3, "remove": ""}).url == "/"
    assert not dataset.grants.exists()
