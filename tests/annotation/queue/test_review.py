"""What the product asks by itself, and what it asks again."""

import re

import pytest

from annotation import corrections, queue
from annotation.answers import undoing
from annotation.models import Purpose, Task
from annotation.queue import leases, review
from annotation.team import doubts
from catalog.datasets import access
from catalog.models import Role
from tests.annotation.scored import among, scored
from tests.support import (
    SHOP,
    answer,
    author,
    cluster_ids,
    groups,
    load,
    pks,
    say,
    turn,
)

pytestmark = pytest.mark.django_db


def asked(dataset):
    key = dict(dataset.records.values_list("pk", "key"))
    tasks = queue.open_tasks(dataset, Purpose.REVIEW)
    return [
        (" ".join(sorted(map(key.get, task.record_ids))), task.cause) for task in tasks
    ]


def test_the_band_between_the_thresholds_is_asked_closest_first():
    dataset = scored({"a b": 0.3, "c d": 0.48, "e f": 0.1, "g h": 0.99, "i j": 0.6})
    assert asked(dataset) == [("c d", "close"), ("i j", "close"), ("a b", "close")]


def test_a_borderline_edge_between_two_tight_groups_is_cut_and_offered():
    dataset = scored(
        among("a b c d e", 0.99) | among("f g h i j", 0.99) | {"e f": 0.55, "d f": 0.3}
    )
    assert groups(dataset) == {"a b c d e", "f g h i j"}
    assert asked(dataset) == [("e f", "cut")]


def test_a_weak_bridge_is_asked_but_not_a_weak_edge_that_others_back_up():
    dataset = scored(
        {"a b": 0.99, "b c": 0.7, "a c": 0.4} | among("d e f", 0.99) | {"d f": 0.6}
    )
    assert groups(dataset) == {"a b c", "d e f"}
    assert asked(dataset) == [("b c", "bridge")]


def in_parts(dataset):
    key = dict(dataset.records.values_list("pk", "key"))
    return [
        [" ".join(sorted(map(key.get, part))) for part in task.divided]
        for task in queue.open_tasks(dataset, Purpose.REVIEW)
    ]


def test_a_large_cluster_is_one_question_in_parts_with_the_most_doubtful_first():
    core = "a b c d e f g"
    dataset = scored(
        among(f"{core} m n x", 0.6)
        | among(f"{core} m n", 0.85)
        | among(core, 0.999)
        | among("m n", 0.999)
    )
    assert in_parts(dataset) == [["x", "m n", core]]
    [task] = queue.open_tasks(dataset)
    x, others, main = task.divided
    answer(dataset, author(), task, "split", groups=[x, others + main])
    review.renew(dataset)
    assert (groups(dataset), asked(dataset)) == ({f"{core} m n"}, [])


def test_a_cluster_comes_with_its_neighbour_unless_people_keep_them_apart(pages):
    dataset = scored(
        among("a b c d x y", 0.3) | among("a b c d", 0.999) | among("x y", 0.999)
    )
    assert groups(dataset) == {"a b c d", "x y"}
    assert in_parts(dataset) == [["x y", "a b c d"]]
    html = turn(pages, dataset).json()["cards"].popitem()[1]["html"]
    assert re.findall(r'value="(\d)" name="group', html) == list("221111"), (
        "an answer that changes no mark merges nothing"
    )
    say(dataset, "b y", "different")
    review.renew(dataset)
    assert "large" not in dict(asked(dataset)).values()


def test_of_a_very_large_cluster_each_part_shows_its_share(monkeypatch):
    monkeypatch.setattr("annotation.queue.review_choice.MOST_SHOWN", 6)
    monkeypatch.setattr("catalog.clusters.parts.MOST_COMPARED", 9)
    core = " ".join("abcdefghijkl")
    dataset = scored(
        among(f"{core} x y", 0.7) | among(core, 0.999) | among("x y", 0.999)
    )
    [[doubtful, main]] = in_parts(dataset)
    assert (doubtful, len(main.split())) == ("x y", 4)


def test_every_pair_of_a_group_of_eight_is_one_question_that_settles_them():
    dataset = scored(among("a b c d e f g h", 0.4))
    assert asked(dataset) == [("a b c d e f g h", "close")]
    [task] = queue.open_tasks(dataset)
    queue.add(
        dataset, Purpose.TRAIN, [tuple(pks(dataset, "a b")), tuple(pks(dataset, "a h"))]
    )
    answer(
        dataset,
        author(),
        task,
        "split",
        groups=[pks(dataset, "a b c d e"), pks(dataset, "f g h")],
    )
    assert groups(dataset) == {"a b c d e", "f g h"}
    assert not queue.open_tasks(dataset).exists()


def test_renewing_keeps_waiting_tasks_and_a_skipped_one_but_not_an_unsure_one(alice):
    dataset = scored({"a b": 0.45, "c d": 0.4, "e f": 0.35})
    unsure, skipped, waiting = queue.open_tasks(dataset)
    answer(dataset, author(alice), unsure, "unsure")
    answer(dataset, author(alice), skipped, "skip")
    assert review.renew(dataset) == 0
    assert set(queue.open_tasks(dataset)) == {skipped, waiting}


@pytest.mark.parametrize(
    ("edit", "again"),
    [
        ({"title": "Loft on the river"}, True),
        ({"floor": "7"}, True),
        ({"area": "61"}, True),
        ({"deal": "rent"}, True),
        ({"address": "Mill Lane 5"}, True),
        ({"price": "90000"}, False),
        ({"title": "BRIGHT flat, by the park!"}, False),
        ({"area": "45.0"}, False),
        ({"floor": ""}, False),
    ],
)
def test_a_change_in_what_identifies_a_record_asks_again_while_the_old_answer_binds(
    edit, again
):
    flat = {
        "title": "Bright flat by the park",
        "address": "Oak Street 5",
        "floor": "3",
        "area": "45",
        "deal": "sale",
    }
    kinds = {
        "title": "name",
        "address": "address",
        "floor": "number",
        "area": "number",
        "deal": "category",
    }
    dataset = load(
        [{"id": key, **flat, "price": "100000"} for key in "ab"],
        kinds=kinds | {"price": "money"},
    )
    say(dataset, "a b", "same")
    for _repeat in range(2):
        load([{"id": "a", **edit}])
    assert asked(dataset) == [("a b", "changed")] * again
    assert groups(dataset) == {"a b"}


def test_the_answer_after_a_change_replaces_the_old_one_and_undo_brings_that_back(shop):
    old = say(shop, "c1 d1", "same")
    load([{**SHOP[5], "title": "Glass coffee table"}])
    review.renew(shop)
    new, _ = answer(
        shop, author(), shop.tasks.get(cause="changed", state="open"), "different"
    )
    old.refresh_from_db()
    assert (old.superseded_by, new.is_held, "c1 d1" in groups(shop)) == (
        new,
        False,
        False,
    )
    undoing.undo(shop, new, None)
    assert "c1 d1" in groups(shop)


def test_an_answer_given_on_a_record_that_changed_meanwhile_is_asked_again(shop):
    table, blanket = pks(shop, "c1 d1")
    load([{**SHOP[5], "title": "Glass coffee table"}])
    answer(shop, author(), (table, blanket), "same", versions={table: 1})
    assert ("c1 d1", "changed") in asked(shop)


def test_a_change_in_a_large_confirmed_cluster_asks_about_that_record_alone():
    dataset = scored(among(" ".join("abcdefghijklmn"), 0.99))
    corrections.confirm(dataset, author(), cluster_ids(dataset)["a"])
    load([{"id": "f", "title": "Oak dining table"}])
    assert asked(dataset) == [("a f", "changed")]


def test_a_withdrawn_record_takes_its_tasks_along_and_leaves_its_labels(shop):
    label = say(shop, "d1 e1", "same")
    tasks = queue.enqueue(
        shop,
        Purpose.TRAIN,
        [queue.question(pks(shop, keys)) for keys in ("c1 d1", "a1 b1 d1")],
    )
    load([row for row in SHOP if row["id"] != "d1"], replace_source=True)
    assert not set(tasks) & set(queue.open_tasks(shop))
    assert label in shop.judgements.binding()
    load(SHOP)
    assert set(tasks) <= set(queue.open_tasks(shop))


def test_labels_that_the_model_strongly_doubts_go_to_someone_else_once(alice, bob):
    dataset = scored({"a b": 0.99, "c d": 0.02, "e f": 0.7, "g h": 0.99})
    access.grant(dataset, bob, Role.MODERATOR)
    [audit] = queue.add(dataset, Purpose.AUDIT, [tuple(pks(dataset, "g h"))])
    answer(dataset, author(alice), audit, "different")
    slip, other = (
        say(dataset, "a b", "different", alice),
        say(dataset, "c d", "same", alice),
    )
    say(dataset, "e f", "different", alice)
    assert [doubt.judgement for doubt in doubts.doubted(dataset)] == [slip, other]
    assert (doubts.ask_again(dataset), doubts.ask_again(dataset)) == (2, 0)
    assert leases.lease(dataset, alice, 5) == []
    first, second = sorted(leases.lease(dataset, bob, 5), key=lambda task: task.pk)
    assert first.cause == Task.Cause.DOUBTED
    assert answer(dataset, author(bob), first, "same")[0].is_held
    assert not answer(dataset, author(bob), second, "same")[0].is_held
    assert doubts.doubted(dataset) == []
