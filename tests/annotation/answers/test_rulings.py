"""A ruling closes its case, and a retraction can be taken back."""

import pytest
from django.utils import timezone

from annotation import queue, team
from annotation.answers import adjudication, retractions, undoing
from annotation.models import Policy, Task
from annotation.queue import leases
from tests.annotation.asking import LABELS, ask, give, troubles
from tests.support import author, groups, pks, say

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("ruled", "late"), [("same", "different"), ("unsure", "flag")])
def test_the_same_ruling_again_closes_a_case_that_a_late_answer_opened(
    dataset, alice, bob, carol, ruled, late
):
    [task] = ask(dataset, "c1 d1")
    adjudication.rule(
        dataset, author(alice), give(dataset, bob, task, "unsure").pk, ruled
    )
    reopening = give(dataset, carol, task, late)
    assert len(troubles(dataset)) == 1
    ruling = adjudication.rule(dataset, author(alice), reopening.pk, ruled)
    assert troubles(dataset) == []
    assert give(dataset, alice, task, ruled, is_ruling=True) == ruling


@pytest.mark.parametrize(
    ("ruled", "merged"),
    [("unsure", set()), ("different", set()), ("same", {"a1 a2 a3"})],
)
def test_any_ruling_closes_a_disagreement_about_one_records_duplicates(
    dataset, alice, bob, carol, ruled, merged
):
    subject, first, second = pks(dataset, "a3 a1 a2")
    [task] = queue.add_records(dataset, [(subject, [first, second])])
    give(dataset, bob, task, "matches", matches=[second])
    other = give(dataset, carol, task, "matches")
    ruling = adjudication.rule(dataset, author(alice), other.pk, ruled)
    assert (
        troubles(dataset),
        groups(dataset),
        list(dataset.judgements.in_force()),
    ) == ([], merged, [ruling])


def test_a_test_whose_expected_answer_was_wrong_counts_against_nobody(
    dataset, alice, bob, carol
):
    known, _beside = ask(dataset, "c1 d1", "d1 e1")
    mistaken = give(dataset, alice, known, "same", is_ruling=True)
    Policy.objects.update(test_share=1)
    test, _task = leases.lease(dataset, bob, 2)
    give(dataset, bob, test, "different")
    assert team.report(dataset).people[1].tests == team.Tally(0, 1)
    undoing.undo(dataset, mistaken, alice)
    assert team.report(dataset).people[0].tests == team.Tally(0, 0)


@pytest.mark.parametrize("seconds", ["nan", "inf", -1])
def test_a_time_that_would_spoil_the_pace_is_refused(dataset, api, seconds):
    [task] = ask(dataset, "c1 d1")
    assert (
        api.post(
            LABELS, {"task": task.token, "label": "same", "seconds": seconds}
        ).status_code
        == 400
    )


def retract_all(dataset, person, lead):
    today = timezone.localdate()
    return retractions.retract(
        dataset, lead, person, today, today, newest=dataset.judgements.latest("pk").pk
    )


def test_undoing_a_retraction_restores_clusters_tasks_and_rulings(
    dataset, pages, alice, bob, carol
):
    pair, disputed, skipped = ask(dataset, "a1 a2", "c1 d1", "d1 e1")
    give(dataset, bob, pair, "same")
    give(dataset, bob, skipped, "skip")
    give(dataset, carol, disputed, "same")
    adjudication.rule(
        dataset, author(bob), give(dataset, bob, disputed, "unsure").pk, "different"
    )
    undoing.undo(dataset, say(dataset, "b1 b2", "same", bob), bob)

    def state():
        return (
            groups(dataset),
            set(dataset.judgements.in_force()),
            dict(Task.objects.values_list("pk", "state")),
        )

    before = state()
    retraction = retract_all(dataset, bob, alice)
    assert groups(dataset) == {"c1 d1"}
    undo = f"/datasets/shop/team/retractions/{retraction.pk}/undo/"
    assert undo in pages.get("/datasets/shop/team/").text
    assert "4 answers are back" in pages.post(undo, follow=True).text
    assert (state(), troubles(dataset)) == (before, [])
    undoing.undo(dataset, dataset.judgements.get(task=pair), bob)
    pages.post(undo)
    assert groups(dataset) == set()


def test_a_restored_answer_overwrites_nothing_that_was_said_meanwhile(
    dataset, alice, bob, carol
):
    by_carol, by_bob = ask(dataset, "a1 a2", "b1 b2")
    for task in (by_carol, by_bob):
        give(dataset, bob, task, "same")
    retraction = retract_all(dataset, bob, alice)
    give(dataset, carol, by_carol, "different")
    give(dataset, bob, by_bob, "different")
    assert retractions.undo(dataset, retraction, alice) == 1
    assert (groups(dataset), troubles(dataset)) == (set(), ["disagreement"])
