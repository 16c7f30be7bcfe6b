"""Following up an audit's answers: asking again, and letting most looks decide."""

from collections import defaultdict

import numpy as np
from django.db import transaction
from django.utils.translation import ngettext

from annotation import queue
from annotation.answers import judgements, undoing
from annotation.models import Judgement, Purpose, Task, Verdict
from annotation.queue import Pair
from annotation.queue.second_looks import ask
from catalog.models import Dataset
from evaluation.audits import Snapshot, answers_mark
from evaluation.audits.verdicts import MAJORITY, verdicts_of
from evaluation.models import SecondLook
from evaluation.stats.tallies import SAME, UNSURE


def follow(dataset: Dataset) -> list[str]:
    """Bring the newest audit up to date with its answers, and say what is to do."""
    audit = dataset.audits.order_by("number").last()
    if audit is None or (mark := answers_mark(audit)) == audit.followed_mark:
        return []
    # Worked out before the lock is taken, and answers that come meanwhile wait.
    snapshot = Snapshot(audit)
    ids, looks = snapshot.pairs.positions.records, snapshot.looks
    shown = np.c_[ids[looks.left], ids[looks.right]].tolist()
    pairs = [(min(pair), max(pair)) for pair in shown]
    said = _said(snapshot)
    busy = {
        task.pair for task in snapshot.repeats if task.pk not in snapshot.opinions
    } | {
        pair
        for pair, answers in said.items()
        if any(one.task and one.task.state == Task.State.SECOND for one, _ in answers)
    }
    due = looks.due(
        len(snapshot.repeats), np.array([one in busy for one in pairs], bool)
    )
    disputed = looks.settled & ~looks.ruled & (looks.alarms * looks.agreeing > 0)
    rulings = _rulings(
        {pairs[at]: int(looks.verdict[at]) for at in np.flatnonzero(disputed)}, said
    )
    with transaction.atomic():
        now = dataset.lock().audits.get(pk=audit.pk)
        if now.followed_mark != audit.followed_mark:
            return []  # another process was first
        is_latest = answers_mark(audit) == mark
        questions = [(shown[at], said[pairs[at]][-1][0]) for at in due]
        SecondLook.objects.bulk_create(
            SecondLook(audit=audit, task=task)
            for task in ask(dataset, Purpose.AUDIT, questions)
        )
        ruled = {pairs[at] for at in np.flatnonzero(looks.ruled)}
        queue.retire(task.pk for task in snapshot.repeats if task.pair in ruled)
        _keep(dataset, snapshot, rulings)
        audit.followed_mark = answers_mark(audit) if is_latest else mark
        audit.save(update_fields=["followed_mark"])
    message = ngettext(
        "%(count)s audit question is asked again, to catch slips.",
        "%(count)s audit questions are asked again, to catch slips.",
        len(due),
    )
    return [message % {"count": len(due)}] if len(due) else []


def _said(snapshot: Snapshot) -> dict[Pair, list[tuple[Judgement, int]]]:
    """The answers on each pair, oldest first, each with its verdict on that pair."""
    said = defaultdict(list)
    for task in (*snapshot.pair_tasks, *snapshot.record_tasks, *snapshot.repeats):
        for answer in snapshot.opinions.get(task.pk, ()):
            answer.task = task
            for other, verdict in verdicts_of(task, answer).items():
                pair = min(task.left_id, other), max(task.left_id, other)
                said[pair].append((answer, verdict))
    return {
        pair: sorted(some, key=lambda one: one[0].pk) for pair, some in said.items()
    }


def _rulings(
    standing: dict[Pair, int], said: dict[Pair, list[tuple[Judgement, int]]]
) -> list[Judgement]:
    """What takes the place of the answers that were outvoted, so that no slip stays in
    the clusters or reaches training. Those of record audits come first.
    """
    on_records, on_pairs = dict[int | None, Judgement](), []
    for pair, verdict in standing.items():
        about_pair = [one for one, _ in said[pair] if one.verdict != Verdict.MATCHES]
        outvoted = [one for one, its in said[pair] if its not in (verdict, UNSURE)]
        if set(outvoted) & set(about_pair):
            label = Verdict.SAME if verdict == SAME else Verdict.DIFFERENT
            question = about_pair[0].task or pair
            on_pairs.append(
                judgements.Answer(question, label, is_ruling=True).as_judgement()
            )
        for answer in set(outvoted) - set(about_pair):
            # A record that was only left unticked binds nothing.
            if set(pair) <= set(answer.record_ids):
                ruling = on_records.setdefault(answer.task_id, _copy(answer))
                [other] = set(pair) - {answer.groups[0][0]}
                ruling.groups = [
                    [record for record in group if record != other]
                    for group in ruling.groups
                ]
    return [*on_records.values(), *on_pairs]


def _copy(answer: Judgement) -> Judgement:
    return Judgement(
        verdict=answer.verdict,
        groups=answer.groups,
        purpose=answer.purpose,
        task=answer.task,
        is_ruling=True,
    )


def _keep(dataset: Dataset, snapshot: Snapshot, rulings: list[Judgement]) -> None:
    """In place of the earlier ones. One that a lead has undone stays undone."""
    earlier = list(snapshot.audit.answers.filter(channel=MAJORITY))
    vetoed = {one.task_id for one in earlier if one.retracted_by_id}
    wanted = {_content(one): one for one in rulings if one.task_id not in vetoed}
    standing = {_content(one): one for one in earlier if not one.retracted_at}
    if stale := [one.pk for key, one in standing.items() if key not in wanted]:
        undoing.undo_all(dataset, stale, None)
    if new := [one for key, one in wanted.items() if key not in standing]:
        judgements.store(dataset, judgements.Author(None, MAJORITY), new)


def _content(ruling: Judgement) -> tuple[object, ...]:
    return ruling.task_id, *map(tuple, ruling.groups)
