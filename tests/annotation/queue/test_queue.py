from datetime import timedelta

import pytest
from django.utils import timezone

from annotation import queue
from annotation.answers import undoing
from annotation.models import Purpose, Task
from annotation.queue import leases, review
from catalog import datasets
from catalog.errors import Refusal
from tests import support
from tests.support import SHOP, author, cluster_ids, load, pks, say


@pytest.fixture
def dataset(db):
    return load(SHOP)


def ask(dataset, *pairs, purpose=Purpose.TRAIN):
    return queue.add(dataset, purpose, [tuple(pks(dataset, pair)) for pair in pairs])


def test_audits_are_served_first_and_each_purpose_in_its_order(dataset, alice):
    reviews, training = (
        ask(dataset, "a1 a2", purpose=Purpose.REVIEW),
        ask(dataset, "b1 b2", "a1 b1"),
    )
    audits = ask(dataset, "c1 d1", purpose=Purpose.AUDIT)
    assert leases.lease(dataset, alice, 10) == audits + training + reviews


def test_a_task_comes_back_when_its_lease_ends_and_the_late_answer_overwrites_nothing(
    dataset, alice, bob
):
    [task] = ask(dataset, "c1 d1")
    assert leases.lease(dataset, alice, 1) == [task]
    assert leases.lease(dataset, bob, 1) == []
    Task.objects.update(lease_ends=timezone.now() - timedelta(seconds=1))
    assert leases.lease(dataset, bob, 1) == [task]

    support.answer(dataset, author(bob), task, "same")
    late, _ = support.answer(dataset, author(alice), task, "different")
    assert late.is_held
    assert cluster_ids(dataset)["c1"] == cluster_ids(dataset)["d1"]


def test_leaving_gives_tasks_back(dataset, alice, bob):
    tasks = ask(dataset, "c1 d1")
    leases.lease(dataset, alice, 1)
    leases.release(dataset, alice)
    assert leases.lease(dataset, bob, 1) == tasks


def test_a_retried_or_doubled_answer_counts_once(dataset, alice):
    [task] = ask(dataset, "c1 d1")
    first, is_new = support.answer(
        dataset, author(alice), task, "same", request_id="r1"
    )
    assert is_new
    assert support.answer(
        dataset, author(alice), task, "same", request_id="other tab"
    ) == (first, False)
    undoing.undo(dataset, first, alice)
    assert support.answer(dataset, author(alice), task, "same", request_id="r1") == (
        first,
        False,
    )
    assert list(queue.open_tasks(dataset)) == [task]
    with pytest.raises(Refusal, match="another answer"):
        support.answer(dataset, author(alice), task, "different", request_id="r1")


def test_a_question_that_other_answers_settle_is_not_asked_except_in_an_audit(dataset):
    ask(dataset, "c1 e1", "c1 a1")
    audits = ask(dataset, "e1 c1", purpose=Purpose.AUDIT)
    say(dataset, "c1 d1", "same")
    say(dataset, "d1 e1", "same")
    say(dataset, "a1 e1", "different")
    assert list(queue.open_tasks(dataset)) == audits


def test_an_answer_keeps_the_versions_that_were_seen(dataset):
    load([{**SHOP[0], "price": "1"}, {**SHOP[1], "price": "1"}])
    left, right = pks(dataset, "a1 a2")
    judgement, _ = support.answer(
        dataset, author(), (left, right), "same", versions={left: 1}
    )
    assert dict(judgement.sightings.values_list("record", "version")) == {
        left: 1,
        right: 2,
    }


def test_review_asks_once_about_any_two_clusters_and_never_again_after_unsure(shop):
    datasets.configure(shop, review_threshold=0)
    review.renew(shop)
    ids = {
        record: cluster_ids(shop)[key]
        for record, key in shop.records.values_list("pk", "key")
    }
    tasks = list(queue.open_tasks(shop, Purpose.REVIEW))
    assert (
        len({frozenset(map(ids.get, task.record_ids)) for task in tasks})
        == len(tasks)
        > 0
    )

    support.answer(shop, author(), tasks[0], "unsure")
    review.renew(shop)
    assert tasks[0].pair not in {task.pair for task in queue.open_tasks(shop)}
