"""The API does what the pages do. A new page fails here until it has its call."""

from datetime import UTC, datetime

import pytest
from django.urls import get_resolver

from annotation import queue
from annotation.models import Policy
from catalog import datasets
from catalog.datasets import access
from catalog.models import Role
from tests.annotation.asking import ask, give
from tests.annotation.scored import among, scored
from tests.support import cluster_ids, groups, rows, say

ROOT = "/api/v1/datasets/shop/"
CLUSTER = "clusters/<int:id>/"
# A page's name, and the calls under its dataset that do the same.
CALLS = {
    "activate": "POST models/<int:number>/activate/",
    "activity": "GET jobs/",
    "add-to-master-list": f"POST {CLUSTER}add-to-master-list/",
    "adjudicate": "GET labels/for-lead/",
    "adopt": "POST runs/adopt/",
    "answers": "GET labels/",
    "apply": "POST proposals/<int:id>/apply/",
    "cancel": "POST jobs/<int:id>/cancel/",
    "case": "GET labels/for-lead/",
    "choose-target": "GET clusters/, GET records/",
    "cluster": f"GET {CLUSTER}, GET {CLUSTER}parts/",
    "cluster-graph": f"GET {CLUSTER}parts/, GET explanation/",
    "clusters": "GET clusters/, GET new-places/, GET records/",
    "compare": "POST comparisons/",
    "comparing": "GET comparisons/",
    "confirm": f"POST {CLUSTER}confirm/",
    "data": "GET imports/, POST imports/",
    "delete": "DELETE ",
    "dismiss-alert": "POST alerts/<int:id>/dismiss/",
    "doubted": "GET team/doubted/, POST team/doubted/",
    "download-tasks": "GET tasks/file/",
    "earlier-answers": "GET labels/",
    "erase": "POST erasures/",
    "export": "GET export/",
    "find-more": "POST tasks/review/",
    "label": "POST tasks/lease/, POST labels/, GET team/policy/",
    "members": (
        "GET members/, PUT members/<str:username>/, DELETE members/<str:username>/"
    ),
    "merge": f"POST {CLUSTER}merge/",
    "merge-rules": "GET merge-rules/, PUT merge-rules/",
    "merged-record": "GET merged-records/<int:id>/, PATCH merged-records/<int:id>/",
    "mistakes": "GET report/",
    "model": "GET models/, GET pins/",
    "move": f"POST {CLUSTER}move/",
    "overview": "GET , GET runs/",
    "photo": "GET photo/",
    "pin": "POST pins/",
    "quality": "GET report/, GET plans/",
    "quality-summary": "GET report/, GET alerts/",
    "reasons": "GET explanation/",
    "record-audit": "POST tasks/lease/",
    "record-audit-answer": "POST labels/",
    "record-audit-search": "POST tasks/<str:id>/search/",
    "record-audit-undo": "POST labels/<int:id>/undo/",
    "regroupings": "GET proposals/<int:id>/regroupings/",
    "release": "POST tasks/release/",
    "report-html": "GET report/html/",
    "report-json": "GET report/",
    "reshape": "POST sources/remove/, POST columns/remove/, POST columns/make-id/",
    "retract": "POST team/retractions/",
    "roll-back": "POST rollback/",
    "rule": "POST labels/",
    "runs": "GET runs/, GET jobs/",
    "sample": "POST samples/",
    "score": "POST score/",
    "settings": "GET , PATCH ",
    "setup": "GET setup/, POST setup/",
    "source-rates": "GET sources/",
    "split": f"POST {CLUSTER}split/",
    "start-run": "POST runs/",
    "stop-comparison": "POST comparisons/<int:id>/stop/",
    "take-out": f"POST {CLUSTER}take-out/",
    "team": "GET team/, PATCH team/policy/, GET team/retractions/",
    "train": "POST models/",
    "try-settings": "POST trials/",
    "tune": "POST proposals/",
    "tuning": "GET curve/, GET proposals/",
    "undo": "POST labels/<int:id>/undo/",
    "undo-import": "POST imports/<int:id>/undo/",
    "undo-retraction": "POST team/retractions/<int:id>/undo/",
    "undo-ruling": "POST labels/<int:id>/undo/",
    "unpin": "DELETE pins/<int:id>/",
    "upload-labels": "POST labels/import/",
    "upload-photos": "POST photos/",
    "version": "GET models/<int:number>/",
    "watching": "GET watching/, PATCH watching/, GET alerts/",
    "why": "GET explanation/",
    "withdraw": "POST records/withdraw/",
}


def under(prefix, patterns=None, route=""):
    for pattern in patterns or get_resolver().url_patterns:
        full = route + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from under(prefix, pattern.url_patterns, full)
        elif full.startswith(prefix):
            yield full.removeprefix(prefix), pattern


def test_every_page_of_a_dataset_has_its_calls():
    assert {page.name for _route, page in under("datasets/<str:name>/")} == set(CALLS)
    offered = {
        f"{method} {route}"
        for route, call in under("api/v1/datasets/<str:name>/")
        for method in call.callback.cls().allowed_methods
    }
    assert {
        one for calls in CALLS.values() for one in calls.split(", ")
    } - offered == set()


def test_members_and_roles(api, shop, bob):
    assert api.put(f"{ROOT}members/bob/", {"role": "moderator"}).status_code == 200
    assert api.get(f"{ROOT}members/").json()["results"] == [
        {"username": "alice", "role": "lead", "admin": True},
        {"username": "bob", "role": "moderator", "admin": False},
    ]
    assert access.role_of(bob, shop) == Role.MODERATOR
    for name, role, status in (
        ("bob", "king", 400),
        ("eve", "lead", 404),
        ("alice", "viewer", 400),
    ):
        assert api.put(f"{ROOT}members/{name}/", {"role": role}).status_code == status
    assert api.delete(f"{ROOT}members/bob/").status_code == 204
    assert access.role_of(bob, shop) is None


def test_guidelines_overlap_and_team_figures(api, shop, bob, carol):
    [task] = ask(shop, "c1 d1")
    api.patch(f"{ROOT}team/policy/", {"overlap_share": 1})
    assert api.patch(
        f"{ROOT}team/policy/", {"guidelines": "Colour counts."}
    ).json() == {
        "overlap_share": 1,
        "test_share": 0,
        "guidelines": "Colour counts.",
    }
    for share in (0.6, -1, "nan"):
        assert (
            api.patch(f"{ROOT}team/policy/", {"test_share": share}).status_code == 400
        )
    assert Policy.of(shop).test_share == 0
    for user in (bob, carol):
        give(shop, user, task, "different")
    figures = api.get(f"{ROOT}team/").json()
    assert (figures["answered_twice"], figures["fit_for_tests"]) == (1, 1)
    assert [one["agreement"] for one in figures["people"]] == [
        {"hits": 1, "count": 1}
    ] * 2


def test_retracting_and_doubting(api, bob):
    dataset, today = scored({"a b": 0.99}), f"{datetime.now(UTC):%Y-%m-%d}"
    label = say(dataset, "a b", "different", bob)
    [doubt] = api.get(f"{ROOT}team/doubted/").json()["results"]
    assert doubt["answer"]["id"] == str(label.pk)
    assert api.post(f"{ROOT}team/doubted/").json() == {"queued": 1}
    days = {"person": "bob", "first": "2020-01-01", "last": today}
    made = api.post(f"{ROOT}team/retractions/", days).json()
    assert (made["labels"], groups(dataset)) == ([str(label.pk)], {"a b"})
    assert api.post(f"{ROOT}team/retractions/", days).status_code == 200
    assert api.post(f"{ROOT}team/retractions/{made['id']}/undo/").json()["undone_at"]
    assert (groups(dataset), api.get(f"{ROOT}team/retractions/").json()["count"]) == (
        set(),
        1,
    )


@pytest.mark.django_db
def test_review_sampling_parts_and_the_spreadsheet(api):
    dataset = scored(among("a b c d e", 0.7) | among("a b c d", 0.999) | {"x y": 0.4})
    dataset.tasks.all().delete()
    assert api.post(f"{ROOT}tasks/review/").json() == {"queued": 2}
    found = api.get(f"{ROOT}clusters/{cluster_ids(dataset)['a']}/parts/").json()
    assert [len(part["records"]) for part in found] == [1, 4]
    leased = api.post(f"{ROOT}tasks/lease/", {"count": 5}).json()
    assert sorted(task["parts"] for task in leased) == [[], [1, 4]]
    api.post(f"{ROOT}tasks/release/")
    assert not queue.open_tasks(dataset).exclude(holder=None).exists()
    [row] = rows(api.get(f"{ROOT}tasks/file/").getvalue().decode("utf-8-sig"))
    assert (row["left_id"], row["right_id"]) == ("x", "y")


def test_new_places_and_sources(api, shop):
    assert api.get(f"{ROOT}new-places/").status_code == 400
    datasets.configure(shop, reference="north")
    found = api.get(f"{ROOT}new-places/").json()["results"]
    assert {one["records"][0]["id"] for one in found} == {"d1", "e1"}
    assert api.get(f"{ROOT}sources/").json()["results"][0] == {
        "source": "north",
        "records": 3,
        "duplicated": 2,
    }
