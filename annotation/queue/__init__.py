"""The queue of questions: adding them here, and handing them out in `leases`.

It reads judgements and never writes one. Adding takes the dataset's lock.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from django.db.models import Max, QuerySet

from annotation.models import BLIND, Purpose, Task
from annotation.queue import task_states
from catalog.bulk import batches
from catalog.models import Dataset

LARGEST_GROUP = 12
URGENT = 0  # the rank of review tasks that go before every other purpose
WAITING = (Task.State.SECOND, Task.State.OPEN)

Pair = tuple[int, int]


def stage_of(purpose: str) -> int:
    return Purpose.values.index(purpose)


def open_tasks(dataset: Dataset, purpose: str = "") -> QuerySet[Task]:
    """Those that nobody has answered, in serving order."""
    tasks = dataset.tasks.filter(state=Task.State.OPEN).order_by("stage", "rank")
    return tasks.filter(stage=stage_of(purpose)) if purpose else tasks


def asked_already(dataset: Dataset, waiting: Iterable[Purpose]) -> set[Pair]:
    """The pairs that were asked about and settled nothing, and those in the queue for
    one of these purposes.
    """
    pairs = {
        task.pair
        for task in open_tasks(dataset).filter(purpose__in=waiting, kind=Task.Kind.PAIR)
    }
    unsettling = (
        judgement.record_ids
        for judgement in dataset.judgements.in_force().filter(decision=None)
    )
    return pairs | {
        (min(records), max(records)) for records in unsettling if len(records) == 2
    }


def add(
    dataset: Dataset, purpose: Purpose, pairs: Sequence[Pair], *, folded: bool = True
) -> list[Task]:
    """Under the lock: queue pairs in this order.

    One that waits for review is asked for the new purpose instead.

    A blind purpose gets a task for each pair. For the others, the pairs of a tight
    group become one question, unless not `folded`: a spreadsheet can only ask about
    pairs.
    """
    wanted = {(min(pair), max(pair)) for pair in pairs}
    reviews = (
        open_tasks(dataset, Purpose.REVIEW)
        .filter(kind=Task.Kind.PAIR)
        .exclude(cause__in=task_states.KEPT)
    )
    retire([task.pk for task in reviews if task.pair in wanted])
    asked = fold(pairs) if folded and purpose not in BLIND else pairs
    return enqueue(dataset, purpose, [question(records) for records in asked])


def add_records(
    dataset: Dataset, listings: Iterable[tuple[int, Sequence[int]]]
) -> list[Task]:
    """Under the lock: queue a record audit, each record with those that are offered as
    its duplicates.
    """
    tasks = [
        Task(kind=Task.Kind.RECORD, left_id=record, listed=list(listed))
        for record, listed in listings
    ]
    return enqueue(dataset, Purpose.RECORD_AUDIT, tasks)


def question(records: Sequence[int], **details: object) -> Task:
    """An unsaved task about two or more records."""
    first, *rest = records
    if len(rest) == 1:
        return Task(left_id=first, right_id=rest[0], **details)
    return Task(kind=Task.Kind.GROUP, left_id=first, listed=rest, **details)


def fold(pairs: Sequence[Pair]) -> list[Sequence[int]]:
    """Connected records that have more pairs than records become one group, in the
    place of their first pair.
    """
    group_of: dict[int, set[int]] = {}
    for pair in pairs:
        smaller, larger = sorted(
            (group_of.setdefault(record, {record}) for record in pair), key=len
        )
        if smaller is not larger:
            larger |= smaller
            group_of |= dict.fromkeys(smaller, larger)
    pairs_in = Counter(id(group_of[left]) for left, _right in pairs)
    questions = (
        tuple(sorted(group))
        if len(group) < pairs_in[id(group)] and len(group) <= LARGEST_GROUP
        else tuple(pair)
        for pair in pairs
        for group in [group_of[pair[0]]]
    )
    return list(dict.fromkeys(questions))


def enqueue(dataset: Dataset, purpose: Purpose, tasks: list[Task]) -> list[Task]:
    """Under the lock: save tasks at the end of their purpose's queue."""
    ranks = dataset.tasks.filter(purpose=purpose).aggregate(last=Max("rank", default=0))
    for rank, task in enumerate(tasks, ranks["last"] + 1):
        task.dataset, task.purpose, task.stage, task.rank = (
            dataset,
            purpose,
            stage_of(purpose),
            URGENT if task.cause == Task.Cause.LIVE else rank,
        )
    Task.objects.bulk_create(tasks)
    member = Task.members.through
    groups = (task for task in tasks if task.kind == Task.Kind.GROUP)
    member.objects.bulk_create(
        member(task=task, record_id=record)
        for task in groups
        for record in task.record_ids
    )
    task_states.follow_withdrawals(dataset)
    if purpose not in BLIND:
        task_states.refresh_settled(task.left_id for task in tasks)
    return tasks


def retire(tasks: Iterable[int]) -> None:
    """Stop asking, for good.

    An answer that still comes, from a spreadsheet for one, is kept.
    """
    for ids in batches(tasks):
        Task.objects.filter(pk__in=ids).exclude(state=Task.State.ANSWERED).update(
            state=Task.State.RETIRED, holder=None
        )
