"""The labelling page's answers: each saved once, as its author's, in a few queries."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotation import queue
from annotation.answers import receipts
from annotation.models import Purpose, Receipt
from catalog.datasets import access
from catalog.models import Dataset
from tests.annotation.asking import as_moderator, ask
from tests.support import SHOP, groups, load, pks, run, turn
from tests.system.installation import wait_for
from twinsift.cli.commands import cli

pytestmark = pytest.mark.django_db


def sent(task, label="same", request_id="1", **more):
    return {"task": task.token, "label": label, "request_id": request_id, **more}


def standing(dataset):
    receipts.apply_all()
    found = dataset.judgements.standing()
    return sorted(found.values_list("user__username", "task", "verdict", "comment"))


@pytest.mark.parametrize("size", [4, 200])
def test_a_turn_takes_under_ten_queries_and_never_the_datasets_lock(
    client, bob, size, monkeypatch
):
    dataset = load(
        [{"id": str(n), "title": f"Thing {n}", "price": "9"} for n in range(2 * size)]
    )
    run(dataset)
    pairs = [tuple(pks(dataset, f"{2 * n} {2 * n + 1}")) for n in range(size)]
    first, *_others = queue.add(dataset, Purpose.AUDIT, pairs)
    turn(as_moderator(client, dataset, bob), dataset)
    body = {"author": str(bob.pk), "answer": sent(first), "have": []}
    monkeypatch.delattr(Dataset, "lock")
    with CaptureQueriesContext(connection) as captured:
        reply = client.post(f"/api/v1/turns/{dataset.uid}/", body, "application/json")
    assert len(reply.json()["cards"]) >= 3
    assert first.token not in reply.json()["order"]
    assert len([one for one in captured if "SAVEPOINT" not in one["sql"]]) < 10


@pytest.mark.django_db(transaction=True)
def test_answers_are_saved_while_the_dataset_is_locked_and_take_effect_after(
    bob, carol, monkeypatch
):
    if connection.vendor == "sqlite":
        pytest.skip("SQLite has one writer at a time")
    dataset = load(SHOP)
    tasks = ask(dataset, "a1 a2", "c1 d1")
    clients = [as_moderator(Client(), dataset, user) for user in (bob, carol)]

    apply = receipts._apply_in_thread
    monkeypatch.setattr(
        receipts, "_apply_in_thread", lambda pk: (apply(pk), connection.close())
    )

    def give(client, task):
        try:
            return turn(client, dataset, answer=sent(task)).status_code
        finally:
            connection.close()

    with transaction.atomic(), ThreadPoolExecutor(2) as pool:
        dataset.lock()
        assert list(pool.map(give, clients, tasks, timeout=60)) == [200, 200]
        assert (receipts.waiting().count(), groups(dataset)) == (2, set())
    wait_for(lambda: groups(dataset) == {"a1 a2", "c1 d1"})


def test_an_answer_is_taken_only_from_its_author_and_kept_while_their_role_is_gone(
    client, dataset, bob, carol
):
    [task] = ask(dataset, "c1 d1")
    as_moderator(client, dataset, carol)
    assert (
        turn(client, dataset, answer=sent(task), author=str(bob.pk)).status_code == 403
    )
    access.grant(dataset, carol, None)
    assert turn(client, dataset, answer=sent(task)).status_code == 403
    assert standing(dataset) == []
    Dataset.objects.all().delete()
    assert turn(client, dataset, answer=sent(task)).status_code == 410


@pytest.mark.parametrize(
    "fault",
    [{"task": "t-0"}, {"label": "split"}, {"label": "matches"}, {"versions": [1]}],
)
def test_what_could_not_be_stored_is_refused_at_once(pages, dataset, fault):
    [task] = ask(dataset, "c1 d1")
    assert turn(pages, dataset, answer=sent(task) | fault).status_code == 400
    assert not Receipt.objects.exists()


def test_a_second_tab_adds_its_comment_and_a_change_replaces_it(pages, dataset):
    [task] = ask(dataset, "c1 d1")
    for number, (given, left) in enumerate(
        [
            ({"comment": "one"}, ("same", "one")),
            ({"comment": ""}, ("same", "one")),
            ({"comment": "two", "label": "different"}, ("different", "one · two")),
            (
                {"comment": "three", "change": True, "label": "different"},
                ("different", "three"),
            ),
        ]
    ):
        turn(pages, dataset, answer=sent(task, request_id=str(number)) | given)
        assert standing(dataset) == [("alice", task.pk, *left)]
    assert dataset.judgements.count() == 2


def test_what_a_killed_server_left_waiting_takes_effect_at_the_next_command(
    pages, dataset
):
    [task] = ask(dataset, "c1 d1")
    turn(pages, dataset, answer=sent(task))
    assert groups(dataset) == set()
    cli(["datasets"], standalone_mode=False)
    assert groups(dataset) == {"c1 d1"}


def test_one_that_fails_holds_back_only_its_own_task(pages, dataset, monkeypatch):
    first, second = ask(dataset, "c1 d1", "a1 a2")
    turn(pages, dataset, answer=sent(first))
    turn(pages, dataset, answer=sent(first, "different", "2", change=True))
    turn(pages, dataset, answer=sent(second, "same", "3"))
    apply = receipts._apply
    with monkeypatch.context() as patch:
        patch.setattr(
            receipts,
            "_apply",
            lambda one: 1 / 0 if one.request_id == "1" else apply(one),
        )
        assert standing(dataset) == [("alice", second.pk, "same", "")]
    assert [row[2] for row in standing(dataset)] == ["different", "same"]


@pytest.mark.parametrize("seed", range(6))
def test_no_answer_is_lost_or_doubled_by_undo_retries_and_tabs(
    dataset, bob, carol, seed
):
    """A browser sends in order, and again when a reply is lost. Its other tabs send the
    same requests, however late.
    """
    rng = random.Random(seed)
    tasks = ask(dataset, "a1 a2", "a2 a3", "a1 a3", "c1 d1", overlap_share=0.5)
    clients = {user: as_moderator(Client(), dataset, user) for user in (bob, carol)}
    outboxes, delivered, meant = {bob: [], carol: []}, {bob: [], carol: []}, {}

    def send(user):
        delivered[user].append(outboxes[user][0])
        assert turn(clients[user], dataset, **outboxes[user][0]).status_code == 200

    for step in range(90):
        user, task = rng.choice([bob, carol]), rng.choice(tasks)
        earlier, move = meant.get((user, task)), rng.random()
        if move < 0.3:
            label = rng.choice(["same", "different", "unsure", "skip"])
            answer = sent(
                task, label, str(step), comment=rng.choice(["", f"note {step}"])
            )
            answer["change"] = bool(earlier) and rng.random() < 0.5
            kept = earlier["comment"] if earlier and not answer["change"] else ""
            comment = " · ".join(filter(None, [kept, answer["comment"]]))
            meant[user, task] = answer | {"comment": comment}
            outboxes[user].append({"answer": answer})
        elif move < 0.4 and earlier:
            outboxes[user].append({"answer": meant.pop((user, task)), "undo": True})
        elif move < 0.7 and outboxes[user]:
            send(user)
            if rng.random() < 0.7:
                outboxes[user].pop(0)
        elif move < 0.85 and delivered[user]:
            turn(clients[user], dataset, **rng.choice(delivered[user]))
        else:
            receipts.apply_all()
    for user, outbox in outboxes.items():
        while outbox:
            send(user)
            outbox.pop(0)
    assert standing(dataset) == sorted(
        (user.username, task.pk, answer["label"], answer["comment"])
        for (user, task), answer in meant.items()
    )
    assert not receipts.waiting().exists()
    cluster = dict(dataset.memberships.values_list("record", "cluster"))
    for one in dataset.judgements.binding():
        assert len({cluster[record] for record in one.record_ids}) == len(one.groups)
