"""An audit's answers are asked again, and most looks decide."""

from datetime import timedelta

import pytest
from django.utils import timezone

from annotation import queue
from annotation.answers import judgements, undoing
from annotation.answers.label_files import import_labels, task_table
from annotation.models import Judgement, Purpose
from annotation.queue import leases
from catalog.datasets import access
from catalog.files.objects import sheet_from_objects
from catalog.models import Role
from evaluation import audits, reports
from evaluation.audits import second_looks
from evaluation.simulation.simulated import Moderators
from evaluation.stats.tallies import SAME
from evaluation.training.training_labels import training_labels
from tests import support
from tests.evaluation.support import entities, report, sample
from tests.support import author, groups, pks

CLUSTERS = {"a1 a2 a3", "b1 b2"}


def task_on(dataset, keys, purpose=Purpose.AUDIT):
    wanted = set(pks(dataset, keys))
    return next(
        (
            task
            for task in queue.open_tasks(dataset, purpose)
            if wanted == (set(task.pair) if task.right_id else {task.left_id})
        ),
        None,
    )


def look(dataset, user, keys, verdict):
    given = support.answer(dataset, author(user), task_on(dataset, keys), verdict)[0]
    judgements.follow_up(dataset)
    return given


def open_rows(dataset):
    header, rows = task_table(dataset)
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.fixture
def audited(shop):
    """With room for second looks: every pair but one is answered rightly."""
    sample(shop, Purpose.AUDIT, 100)
    for row in (rows := [one for one in open_rows(shop) if one["purpose"] == "audit"]):
        ids = row["left_id"], row["right_id"]
        same = ids[0][0] == ids[1][0]
        row["label"] = "" if set(ids) == {"b1", "b2"} else ["different", "same"][same]
    import_labels(shop, sheet_from_objects(rows))
    return shop


def test_a_slip_is_outvoted_and_leaves_the_clusters_and_the_figures(audited, alice):
    slip = look(audited, alice, "b1 b2", "different")
    assert groups(audited) == {"a1 a2 a3"}
    second = look(audited, alice, "b1 b2", "same")
    assert second.is_held and not second.is_contradiction, "the third is blind too"
    look(audited, alice, "b1 b2", "same")
    slip.refresh_from_db()
    assert (groups(audited), task_on(audited, "b1 b2")) == (CLUSTERS, None)
    assert slip.superseded_by.channel == Judgement.Channel.MAJORITY
    assert not audited.judgements.for_lead().exists()
    found = report(audited)
    assert found["precision"]["estimate"] == 1
    assert 0 < found["slip_rate"]["estimate"] <= found["slip_rate"]["high"]
    assert training_labels(audited) == {}, "second looks measure too"


def test_undoing_a_look_undoes_the_majority(audited, alice):
    *_, third = [
        look(audited, alice, "b1 b2", one) for one in ("different", "same", "same")
    ]
    undoing.undo(audited, third, alice)
    judgements.follow_up(audited)
    assert groups(audited) == {"a1 a2 a3"}
    assert report(audited)["audit"]["unsure_or_skipped"] == 1
    assert task_on(audited, "b1 b2") == third.task


def test_a_leads_ruling_is_the_last_word(audited, alice):
    look(audited, alice, "b1 b2", "different")
    pair = tuple(pks(audited, "b1 b2"))
    support.answer(audited, author(alice), pair, "same", is_ruling=True)
    judgements.follow_up(audited)
    assert (groups(audited), task_on(audited, "b1 b2")) == (CLUSTERS, None)
    assert report(audited)["precision"]["estimate"] == 1


def test_a_wrong_tick_is_taken_out_of_its_answer_and_the_rest_stands(audited, alice):
    sample(audited, Purpose.RECORD_AUDIT, 8)
    task = task_on(audited, "a1", Purpose.RECORD_AUDIT)
    # The other pairs' answers would hold it back as a contradiction.
    undoing.undo_all(audited, audited.judgements.values_list("pk", flat=True), None)
    ticked = pks(audited, "a2 a3 e1")
    support.answer(audited, author(alice), task, "matches", matches=ticked)
    assert "a1 a2 a3 e1" in groups(audited)
    judgements.follow_up(audited)
    while repeat := queue.open_tasks(audited).exclude(earlier=None).first():
        verdict = "different" if ticked[2] in repeat.pair else "same"
        support.answer(audited, author(alice), repeat, verdict)
        judgements.follow_up(audited)
    assert groups(audited) == CLUSTERS
    assert audited.judgements.binding().get(task=task).groups[0] == pks(
        audited, "a1 a2 a3"
    )


@pytest.mark.parametrize("role", [Role.VIEWER, Role.MODERATOR])
def test_it_goes_to_a_colleague_or_else_to_its_author_later(audited, alice, bob, role):
    access.grant(audited, bob, role)
    slip = look(audited, alice, "b1 b2", "different")
    again = task_on(audited, "b1 b2")
    assert (again in leases.lease(audited, alice, 50)) == (role == Role.VIEWER)
    assert slip not in audited.judgements.shown_to(bob)
    audited.tasks.update(for_others_until=timezone.now() - timedelta(seconds=1))
    assert again in leases.lease(audited, alice, 50)


def test_they_come_amid_the_queue_and_not_at_once(flats, alice):
    tasks = sample(flats, Purpose.AUDIT, 300)
    for task in tasks[:20]:
        support.answer(flats, author(alice), task, "same")
    judgements.follow_up(flats)
    waiting = list(queue.open_tasks(flats, Purpose.AUDIT))
    places = [at for at, task in enumerate(waiting) if task.earlier_id]
    assert 25 < min(places) <= max(places) < 150


@pytest.mark.parametrize("error_rate", [0.1, 0.5])
def test_they_take_out_slips_within_half_of_the_audit(flats, error_rate):
    sample(flats, Purpose.AUDIT, 300)
    moderators, entity = Moderators(flats, entities(flats), error_rate), entities(flats)
    moderators.work(Purpose.AUDIT, second_look=False)

    def false_misses():
        snapshot = audits.current(flats)
        return sum(
            verdict == SAME and entity[task.left_id] != entity[task.right_id]
            for task, verdict in zip(
                snapshot.served_pairs, snapshot.answers.verdict, strict=True
            )
        )

    before, slips_before = report(flats), false_misses()
    assert "An error that everyone repeats cannot be seen." in reports.as_text(before)
    moderators.work(Purpose.AUDIT)
    after = report(flats)
    assert after["audit"]["awaiting_second_look"] == 0
    assert (
        before["audit"]["awaiting_second_look"] <= after["audit"]["second_looks"] <= 150
    )
    if error_rate < 0.5:
        assert false_misses() < slips_before / 4
        assert after["slip_rate"]["low"] < error_rate < after["slip_rate"]["high"]


def test_a_blank_row_is_open_and_a_skipped_question_is_unsure(flats, alice):
    sample(flats, Purpose.AUDIT, 143)
    *blank, last = [row for row in open_rows(flats) if row["purpose"] == "audit"]
    import_labels(flats, sheet_from_objects([*blank, last | {"label": "different"}]))
    assert report(flats)["precision"] is None
    first = queue.open_tasks(flats, Purpose.AUDIT).first()
    Moderators(flats, entities(flats)).work(Purpose.AUDIT, 100)
    undoing.undo_all(flats, first.judgements.values_list("pk", flat=True), None)
    support.answer(flats, author(alice), first, "skip")
    found = report(flats)
    assert (found["audit"]["unsure_or_skipped"], found["audit"]["left_open"]) == (1, 42)
    assert "If they are the hard ones" in reports.as_text(found)


def test_a_busy_team_does_not_hold_second_looks_back(flats, alice, monkeypatch):
    *tasks, late = sample(flats, Purpose.AUDIT, 60)[:41]
    for task in tasks:
        support.answer(flats, author(alice), task, "same")
    said = second_looks._said

    def while_someone_answers(snapshot):
        support.answer(flats, author(alice), late, "same")
        return said(snapshot)

    monkeypatch.setattr(second_looks, "_said", while_someone_answers)
    assert second_looks.follow(flats)
    audit = flats.audits.get()
    assert audit.followed_mark != audits.answers_mark(audit), "the late answer is next"


def test_the_report_opens_while_a_majority_outlives_the_answers_it_replaced(
    audited, alice
):
    slip, *_ = [
        look(audited, alice, "b1 b2", one) for one in ("different", "same", "same")
    ]
    undoing.undo(audited, slip, alice)
    assert report(audited)["audit"]["simulated"] == 0
