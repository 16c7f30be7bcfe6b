"""Rounds of blind questions about the pairs that only one of two clusterings merges."""

import random
from collections.abc import Sequence
from typing import TypeVar

from django.db.models import Exists, OuterRef, QuerySet

from annotation import queue
from annotation.answers.judgements import final_answers
from annotation.models import Judgement, Purpose, Task
from catalog.models import Dataset
from evaluation.audits.verdicts import verdict_on
from evaluation.models import Challenge, ComparedPair, RunComparison
from evaluation.stats.disagreements import Sides
from evaluation.stats.tallies import SAME, UNSURE, Cell

Contested = TypeVar("Contested", Challenge, RunComparison)

# Also by skipping it, or a person who works alone could never finish a round.
_DEALT_WITH = Exists(Judgement.objects.standing().filter(task=OuterRef("task")))


def ask(dataset: Dataset, contested: Contested, counts: Sequence[int]) -> None:
    """Under the lock: queue the next pairs of each side. With none, it is closed."""
    chosen = [
        (side, (left, right))
        for side, pairs in enumerate(contested.reserve)
        for left, right in pairs[: counts[side]]
    ]
    random.Random(len(chosen)).shuffle(chosen)
    tasks = queue.add(dataset, Purpose.COMPARE, [pair for _side, pair in chosen])
    owner = "challenge" if isinstance(contested, Challenge) else "comparison"
    ComparedPair.objects.bulk_create(
        ComparedPair(task=task, merged_by_second=bool(side), **{owner: contested})
        for task, (side, _pair) in zip(tasks, chosen, strict=True)
    )
    contested.is_open = bool(chosen)
    contested.reserve = [
        pairs[counts[side] :] for side, pairs in enumerate(contested.reserve) if chosen
    ]
    contested.save(update_fields=["is_open", "reserve"])
    if not chosen:
        queue.retire(contested.questions.values_list("task", flat=True))


def _waiting() -> QuerySet[ComparedPair]:
    return ComparedPair.objects.filter(~_DEALT_WITH, task__state=Task.State.OPEN)


def left(contested: Contested) -> int:
    return (_waiting() & contested.questions.all()).count() if contested.is_open else 0


def answered_in_full(among: QuerySet[Contested], owner: str) -> QuerySet[Contested]:
    """The open ones that wait for no answer."""
    waiting = _waiting().filter(**{owner: OuterRef("pk")})
    return among.filter(~Exists(waiting), is_open=True)


def answered(contested: Contested) -> list[tuple[ComparedPair, int]]:
    """Each question that someone has dealt with, and its verdict."""
    done = list(contested.questions.filter(_DEALT_WITH).select_related("task"))
    given = final_answers(question.task_id for question in done)
    return [
        (question, verdict_on(question.task.pair, given.get(question.task_id)))
        for question in done
    ]


def sides(contested: Contested, sizes: Sequence[int]) -> Sides:
    given = answered(contested)
    return [
        Cell(size, len(verdicts), verdicts.count(SAME), verdicts.count(UNSURE))
        for side, size in enumerate(sizes)
        for verdicts in [[its for one, its in given if one.merged_by_second == side]]
    ]
