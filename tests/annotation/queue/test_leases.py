"""A task that is on someone's screen stays theirs, whatever else happens to it."""

import pytest

from annotation.answers import undoing
from annotation.queue import leases
from tests.annotation.asking import LABELS, as_moderator, ask, give

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("keep", [True, False])
def test_an_undone_question_can_stay_with_its_author(dataset, client, bob, carol, keep):
    [task] = ask(dataset, "c1 d1")
    label = give(dataset, bob, task, "same")
    as_moderator(client, dataset, bob).post(
        f"{LABELS}{label.pk}/undo/", {"keep_task": keep}, "application/json"
    )
    assert (leases.lease(dataset, carol, 1), leases.lease(dataset, bob, 1)) == (
        ([], [task]) if keep else ([task], [])
    )


def test_a_colleagues_late_answer_or_undo_does_not_end_a_lease(
    dataset, alice, bob, carol
):
    [task] = ask(dataset, "c1 d1", overlap_share=1)
    assert leases.lease(dataset, bob, 1) == [task]
    late = give(dataset, alice, task, "same")
    assert leases.lease(dataset, carol, 1) == []
    undoing.undo(dataset, late, alice)
    leases.keep(task, alice)
    assert (leases.lease(dataset, alice, 1), leases.lease(dataset, bob, 1)) == (
        [],
        [task],
    )


def test_leaving_keeps_the_tasks_whose_answers_are_still_on_their_way(
    dataset, client, bob, carol
):
    answered, unseen = ask(dataset, "c1 d1", "d1 e1")
    leases.lease(dataset, bob, 2)
    as_moderator(client, dataset, bob).post(
        "/datasets/shop/label/release/", {"keep": [answered.token, "\0"]}
    )
    assert leases.lease(dataset, carol, 2) == [unseen]
