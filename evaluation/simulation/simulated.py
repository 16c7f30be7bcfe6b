"""Moderators that a program plays, from known entities.

Their answers are marked as simulated.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping

from django.db import transaction

from annotation import queue
from annotation.answers import judgements
from annotation.models import Judgement, Task, Verdict
from annotation.queue import second_looks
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
        self, purpose: str, most: int | None = None, *, second_look: bool = False
    ) -> int:
        """Answer the next open tasks of a purpose, and count them."""
        tasks = list(queue.open_tasks(self._dataset, purpose)[:most])
        with transaction.atomic():
            first = self._store(map(self._answer, tasks))
            Search.objects.bulk_create(
                Search(task=one, kind="simulated")
                for one in tasks
                if one.kind == one.Kind.RECORD
            )
            if second_look:
                self._look_again(second_looks.disagreeing(first))
        return len(tasks)

    def _look_again(self, doubted: list[Judgement]) -> None:
        second_looks.ask_again(doubted)
        tasks = [one.task for one in doubted if one.task]
        second = self._store(map(self._answer, tasks))
        disputes = [
            (task, a, b)
            for task, a, b in zip(tasks, doubted, second, strict=True)
            if not a.agrees_with(b)
        ]
        self._store(self._rule(*dispute) for dispute in disputes)

    def _store(self, answers: Iterable[judgements.Answer]) -> list[Judgement]:
        return [
            judgement
            for judgement, _is_new in judgements.answer_all(
                self._dataset, AUTHOR, list(answers)
            )
        ]

    def _looks_same(self, one: int, other: int) -> bool:
        return (self._entities[one] == self._entities[other]) != (
            self._random.random() < self._error_rate
        )

    def _answer(self, task: Task, is_ruling: bool = False) -> judgements.Answer:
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
        return judgements.Answer(
            task, Verdict.SPLIT, groups=groups, is_ruling=is_ruling
        )

    def _rule(self, task: Task, one: Judgement, other: Judgement) -> judgements.Answer:
        """A lead looks only at what the two disagree on."""
        if task.kind != Task.Kind.RECORD:
            return self._answer(task, is_ruling=True)
        ticked, also = set(one.groups[0][1:]), set(other.groups[0][1:])
        upheld = [
            record
            for record in sorted(ticked ^ also)
            if self._looks_same(task.left_id, record)
        ]
        return judgements.Answer(
            task, Verdict.MATCHES, matches=[*(ticked & also), *upheld], is_ruling=True
        )
