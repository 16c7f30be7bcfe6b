"""People who act at the same instant, each on a connection of their own."""

from functools import partial

import pytest

from annotation import corrections, queue
from annotation.models import Policy, Purpose
from annotation.queue import leases
from catalog.errors import Refusal
from catalog.models import Dataset
from tests.racing import race
from tests.support import (
    SHOP,
    answer,
    author,
    cluster_ids,
    groups,
    load,
    pks,
    run,
    say,
    stamp,
)

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def people(django_user_model):
    return [django_user_model.objects.create_user(f"moderator{n}") for n in range(6)]


def fresh():
    return Dataset.objects.get()


def test_people_who_ask_at_once_get_different_tasks_and_each_task_exactly_its_overlap(
    people,
):
    dataset = load([{"id": str(n), "title": f"Thing {n}"} for n in range(24)])
    Policy.objects.create(dataset=dataset, overlap_share=1)
    tasks = queue.add(
        dataset,
        Purpose.TRAIN,
        [tuple(pks(dataset, f"{n} {n + 1}")) for n in range(0, 24, 2)],
    )

    def work(person):
        handed = []
        while leased := leases.lease(fresh(), person, 1):
            handed += leased
            answer(fresh(), author(person), leased[0], "same")
        return handed

    handed = race(*(partial(work, person) for person in people))
    for own, person in zip(handed, people, strict=True):
        own += work(person)  # second opinions that came up after they had left
    assert [sum(task in own for own in handed) for task in tasks] == [2] * len(tasks)
    assert dataset.judgements.count() == 2 * len(tasks)


def test_a_submit_from_several_tabs_at_once_is_one_label(people):
    dataset = load(SHOP)
    [task] = queue.add(dataset, Purpose.TRAIN, [tuple(pks(dataset, "c1 d1"))])
    outcomes = race(
        *(
            lambda tab=tab: answer(fresh(), author(people[0]), task, "same", tab)
            for tab in "aabc"
        )
    )
    assert sorted(is_new for _label, is_new in outcomes) == [False, False, False, True]
    assert dataset.judgements.count() == 1


def test_of_three_answers_that_cannot_all_hold_exactly_one_is_held(people):
    load(SHOP)
    said = [("c1 d1", "same"), ("d1 e1", "same"), ("c1 e1", "different")]
    labels = race(*(lambda one=one: say(fresh(), *one, people[0]) for one in said))
    assert sum(label.is_held for label in labels) == 1


def test_of_two_corrections_from_the_same_page_one_is_refused(people):
    dataset = load(SHOP)
    run(dataset)
    number, seen = cluster_ids(dataset)["a1"], stamp(dataset, "a1 a2 a3")
    outcomes = race(
        *(
            lambda one=one: corrections.take_out(fresh(), author(), number, one, seen)
            for one in pks(dataset, "a2 a3")
        )
    )
    assert sum(isinstance(outcome, Refusal) for outcome in outcomes) == 1
    assert groups(dataset) - {"b1 b2"} in ({"a1 a2"}, {"a1 a3"})
