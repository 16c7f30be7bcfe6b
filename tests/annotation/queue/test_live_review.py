"""Records that live matching is unsure about, from pending to decided."""

import pytest
from django.db import transaction

from annotation import queue
from annotation.answers import adjudication, undoing
from annotation.models import Purpose
from annotation.queue import leases, live_review, review
from catalog.clusters import events
from evaluation.alerts import decision_hooks
from evaluation.models import DecisionHook
from tests.annotation.asking import give
from tests.annotation.scored import scored
from tests.support import author, pks, say

pytestmark = pytest.mark.django_db
ROOT = "/api/v1/datasets/shop/"


def arrived(scores, keys="x"):
    """Records whose ids begin with m are the master list."""
    named = sorted({key for pair in scores for key in pair.split()})
    rows = [
        {
            "id": key,
            "source": "master" if key[0] == "m" else key,
            "title": f"Hotel Sun {key}",
        }
        for key in named
    ]
    dataset = scored(scores, rows=rows)
    dataset.tasks.all().delete()
    dataset.reference = "master"
    dataset.save()
    with transaction.atomic():
        dataset.lock().want_matching()
        live_review.follow_matching(dataset, pks(dataset, keys))
    return dataset


def asked(dataset):
    return [f"{one.left.key} {one.right.key}" for one in queue.open_tasks(dataset)]


def reported(dataset):
    return [
        (one.kind, one.record.key, *([one.master.key] if one.master else []))
        for one in events.feed(dataset, 0, 1000).events
        if one.kind in ("pending", "decided")
    ]


@pytest.mark.parametrize(
    ("scores", "question"),
    [
        ({"x m1": 0.9}, []),
        ({"x m1": 0.1}, []),
        ({"x m1": 0.9, "x m2": 0.3}, []),
        ({"x m1": 0.6}, ["x m1"]),
        ({"x m1": 0.3, "x m2": 0.4}, ["x m2"]),
        ({"x y": 0.99, "x m1": 0.4}, ["x m1"]),
        ({"x y": 0.99, "x z": 0.4}, []),
    ],
)
def test_only_an_unsure_record_is_asked_about(scores, question):
    dataset = arrived(scores)
    assert (asked(dataset), len(reported(dataset))) == (question, len(question))


def test_it_goes_before_all_else_and_outlasts_a_renewal(alice, bob):
    dataset = arrived({"x m1": 0.4, "a b": 0.4, "c d": 0.4})
    queue.add(dataset, Purpose.AUDIT, [tuple(pks(dataset, "a b"))])
    review.renew(dataset)
    assert [one.cause for one in leases.lease(dataset, alice, 2)] == ["live", ""]
    assert [one.cause for one in leases.lease(dataset, bob, 2)] == ["close"]


def test_the_next_candidate_is_asked_and_undo_makes_it_pending_again(alice, api):
    dataset = arrived({"x m1": 0.45, "x m2": 0.4})
    first = give(dataset, alice, queue.open_tasks(dataset).get(), "different")
    assert (asked(dataset), reported(dataset)) == (["x m2"], [("pending", "x")])
    assert api.get(f"{ROOT}records/?id=x").json()["results"][0]["pending"]
    second = give(dataset, alice, queue.open_tasks(dataset).get(), "same")
    assert reported(dataset)[1:] == [("decided", "x", "m2")]
    assert not api.get(f"{ROOT}records/?id=x").json()["results"][0]["pending"]
    for judgement in (second, first):
        undoing.undo(dataset, judgement, alice)
    assert (asked(dataset), reported(dataset)[2:]) == (["x m1"], [("pending", "x")])


@pytest.mark.parametrize(
    ("ruling", "master"), [("same", ["m1"]), ("different", []), ("unsure", [])]
)
def test_an_unsure_answer_leaves_it_pending_until_a_lead_rules(
    alice, bob, ruling, master
):
    dataset = arrived({"x m1": 0.4})
    unsure = give(dataset, bob, queue.open_tasks(dataset).get(), "unsure")
    assert reported(dataset) == [("pending", "x")]
    adjudication.rule(dataset, author(alice), unsure.pk, ruling)
    assert reported(dataset)[1:] == [("decided", "x", *master)]


def test_a_decision_made_elsewhere_or_a_withdrawal_ends_the_wait(api):
    dataset = arrived({"x m1": 0.4, "y m2": 0.4, "z m3": 0.4}, "x y z")
    say(dataset, "x m1", "same")
    api.post(f"{ROOT}records/withdraw/", {"ids": ["m2", "z"]})
    assert reported(dataset)[3:] == [("decided", "x", "m1"), ("decided", "y")]
    assert (asked(dataset), dataset.live_reviews.exclude(task=None).count()) == ([], 0)


def test_the_webhook_gets_each_decision_in_order_once_it_accepts_them(
    api, pages, settings, webhook
):
    dataset = arrived({"x m1": 0.4, "y m2": 0.4}, "x y")
    api.patch(f"{ROOT}watching/", {"decision_webhook": webhook.url})
    say(dataset, "x m1", "same")
    decision_hooks.post_all()
    assert "address is private" in pages.get("/datasets/shop/quality/watching/").text

    settings.ALLOW_PRIVATE_WEBHOOKS = True
    say(dataset, "y m2", "different")
    for webhook.status in (500, 204, 204):
        DecisionHook.objects.update(due_at=dataset.created_at)
        decision_hooks.post_all()
    refused, accepted = webhook.posted
    assert refused == accepted
    assert [(one["record"]["id"], one["master"]) for one in accepted["events"]] == [
        ("x", {"id": "m1", "source": "master"}),
        ("y", None),
    ]
    assert DecisionHook.objects.get().error == ""
