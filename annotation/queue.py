"""The queue of questions: adding them, handing them out, and taking back those that need no answer."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Case, Count, Max, Q, QuerySet, When
from django.utils import timezone

from accounts.models import User
from annotation.models import ANSWERS, Purpose, Task
from catalog import settled
from catalog.bulk import batches
from catalog.models import Dataset
from dedup_engine.constraints import Constraints

LEASE = timedelta(minutes=10)

Pair = tuple[int, int]


def open_tasks(dataset: Dataset, purpose: str = "") -> QuerySet[Task]:
    """In serving order."""
    tasks = dataset.tasks.filter(state=Task.State.OPEN)
    if purpose:
        return tasks.filter(purpose=purpose).order_by("rank")
    by_purpose = Case(*(When(purpose=name, then=place) for place, name in enumerate(Purpose.values)))
    return tasks.order_by(by_purpose, "rank")


def open_counts(dataset: Dataset) -> dict[str, int]:
    counts = dict(dataset.tasks.filter(state=Task.State.OPEN).values_list("purpose").annotate(Count("pk")))
    return {purpose: counts.get(purpose, 0) for purpose in Purpose.values}


def asked_already(dataset: Dataset, waiting: Iterable[Purpose]) -> set[Pair]:
    """The pairs that someone was unsure of, and those waiting in the queue for one of these purposes."""
    pairs = {task.pair for task in open_tasks(dataset).filter(purpose__in=waiting)}
    unsettling = dataset.judgements.standing().filter(decision=None, verdict__in=ANSWERS)
    return pairs | {(min(judgement.record_ids), max(judgement.record_ids)) for judgement in unsettling}


def add(dataset: Dataset, purpose: Purpose, pairs: Sequence[Pair]) -> list[Task]:
    """Under the lock: queue pairs in this order. One that waits for review is asked for the new purpose instead."""
    wanted = {(min(pair), max(pair)) for pair in pairs}
    retire([task.pk for task in open_tasks(dataset, Purpose.REVIEW) if task.pair in wanted])
    first = dataset.tasks.filter(purpose=purpose).aggregate(last=Max("rank", default=0))["last"] + 1
    tasks = Task.objects.bulk_create(
        Task(dataset=dataset, purpose=purpose, left_id=left, right_id=right, rank=rank)
        for rank, (left, right) in enumerate(pairs, first)
    )
    follow_withdrawals(dataset)
    if purpose != Purpose.AUDIT:
        refresh_settled({record for pair in pairs for record in pair})
    return tasks


def retire(tasks: Iterable[int]) -> None:
    """Stop asking, for good. An answer that still comes, from a spreadsheet for one, is kept."""
    for ids in batches(tasks):
        Task.objects.filter(pk__in=ids).exclude(state=Task.State.ANSWERED).update(state=Task.State.RETIRED, holder=None)


def follow_withdrawals(dataset: Dataset, **_signal: object) -> None:
    """A question about a withdrawn record leaves the queue, and comes back if the record does."""
    withdrawn = Q(left__withdrawn=True) | Q(right__withdrawn=True)
    waiting = dataset.tasks.filter(state__in=(Task.State.OPEN, Task.State.SETTLED))
    waiting.filter(withdrawn).update(state=Task.State.WITHDRAWN, holder=None)
    returning = dataset.tasks.filter(state=Task.State.WITHDRAWN).exclude(withdrawn)
    records = list(returning.values_list("left", flat=True))
    returning.update(state=Task.State.OPEN)
    refresh_settled(records)


def refresh_settled(records: Iterable[int]) -> None:
    """Near these records, drop the questions that other answers settle, and restore those they no longer do."""
    records = set(records)
    records |= {record for groups in settled.around(records).values() for group in groups for record in group}
    waiting = Task.objects.filter(state__in=(Task.State.OPEN, Task.State.SETTLED)).exclude(purpose=Purpose.AUDIT)
    tasks = {task for ids in batches(records) for task in waiting.filter(Q(left__in=ids) | Q(right__in=ids))}
    constraints = Constraints(settled.around(record for task in tasks for record in task.pair).values())
    for state, is_open in ((Task.State.OPEN, True), (Task.State.SETTLED, False)):
        due = (task for task in tasks if task.state != state and (constraints.verdict(*task.pair) is None) == is_open)
        for ids in batches(task.pk for task in due):
            Task.objects.filter(pk__in=ids).update(state=state, holder=None)


def lease(dataset: Dataset, user: User, count: int, purpose: str = "") -> list[Task]:
    """The next tasks for this person, kept from everyone else for a while."""
    now = timezone.now()
    with transaction.atomic():
        dataset.lock()
        free = open_tasks(dataset, purpose).filter(Q(holder=None) | Q(holder=user) | Q(lease_ends__lt=now))
        tasks = list(free[:count])
        Task.objects.filter(pk__in=[task.pk for task in tasks]).update(holder=user, lease_ends=now + LEASE)
    return tasks


def release(dataset: Dataset, user: User) -> None:
    dataset.tasks.filter(state=Task.State.OPEN, holder=user).update(holder=None)
