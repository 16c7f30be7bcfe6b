"""Moderators that a program plays, from known entities.

Their answers are marked as simulated.
"""

import random
from collections import defaultdict
from collections.abc import Mapping

from django.db import transaction

from annotation import queue
from annotation.answers import judgements
from annotation.models import BLIND, Judgement, Purpose, Task, Verdict
from catalog.models import Dataset
from evaluation.models import Search

AUTHOR = judgements.Author(None, Judgement.Channel.SIMULATED)


class Moderators:
    """`entities` names the entity of each record, by database id.

    Each verdict is wrong at `error_rate`.
    """

    def __init__(
        self,
        dataset: Dataset,
        entities: Mapping[int, str],
        error_rate: float = 0,
        seed: int = 0,
    ) -> None:
        self._dataset, self._entities, self._error_rate = dataset, entities, error_rate
        self._random = random.Random(seed)
        self._members = defaultdict(list)
        for record, entity in entities.items():
            self._members[entity].append(record)

    def work(
        self, purpose: str, most: int | None = None, *, second_look: bool = True
    ) -> int:
        """Answer the next open tasks of a purpose and count them, and then the second
        looks that they lead to.
        """
        waiting = queue.open_tasks(self._dataset, purpose)
        self._answer_all(tasks := list(waiting.filter(earlier=None)[:most]))
        again = queue.open_tasks(self._dataset, Purpose.AUDIT).exclude(earlier=None)
        while second_look and purpose in BLIND and (repeats := list(again.all())):
            self._answer_all(repeats)
        return len(tasks)

    def _answer_all(self, tasks: list[Task]) -> None:
        with transaction.atomic():
            judgements.answer_all(self._dataset, AUTHOR, [*map(self._answer, tasks)])
            Search.objects.bulk_create(
                Search(task=one, kind="simulated")
                for one in tasks
                if one.kind == one.Kind.RECORD
            )
        judgements.follow_up(self._dataset)

    def _looks_same(self, one: int, other: int) -> bool:
        return (self._entities[one] == self._entities[other]) != (
            self._random.random() < self._error_rate
        )

    def _answer(self, task: Task) -> judgements.Answer:
        first, *others = task.record_ids
        if task.kind == Task.Kind.RECORD:
            seen = dict.fromkeys([*others, *self._members[self._entities[first]]])
            matches = [
                record
                for record in seen
                if record != first and self._looks_same(first, record)
            ]
            return judgements.Answer(task, Verdict.MATCHES, matches=matches)
        groups = [[first]]
        for record in others:
            if group := next(
                (group for group in groups if self._looks_same(group[0], record)), None
            ):
                group.append(record)
            else:
                groups.append([record])
        return judgements.Answer(task, Verdict.SPLIT, groups=groups)
