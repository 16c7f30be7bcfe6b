"""The queue of questions: adding them and handing them out.

It reads judgements and never writes one. Adding takes the dataset's lock. Handing out
does not, so a task's holder is a courtesy: an answer counts whoever holds it.
"""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import BooleanField, Count, Max, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from annotation.models import BLIND, Purpose, Task
from annotation.queue import known_answers, task_states
from catalog.accounts.models import User
from catalog.bulk import batches
from catalog.models import Dataset

LEASE = timedelta(minutes=10)
LARGEST_GROUP = 12
WAITING = (Task.State.SECOND, Task.State.OPEN)
# In SQL, because each turn of a moderator needs it four times, and building it would
# take longer than running it.
_BY_THEM = (
    "SELECT 1 FROM annotation_judgement said WHERE said.user_id = %s AND "
    "said.retracted_at IS NULL"
)
_UNSEEN = f"""
NOT EXISTS ({_BY_THEM} AND said.task_id = annotation_task.id)
AND NOT EXISTS ({_BY_THEM} AND said.id = annotation_task.earlier_id)
"""

Pair = tuple[int, int]


def stage_of(purpose: str) -> int:
    return Purpose.values.index(purpose)


def open_tasks(dataset: Dataset, purpose: str = "") -> QuerySet[Task]:
    """Those that nobody has answered, in serving order."""
    tasks = dataset.tasks.filter(state=Task.State.OPEN).order_by("stage", "rank")
    return tasks.filter(stage=stage_of(purpose)) if purpose else tasks


def open_counts(dataset: Dataset, user: User | None = None) -> dict[str, int]:
    """By purpose, with those that wait for a second person.

    Given a person, only those that they may be asked.
    """
    tasks = dataset.tasks.filter(state__in=WAITING)
    counts = dict(
        (_new_to(user, tasks) if user else tasks)
        .values_list("stage")
        .annotate(Count("pk"))
    )
    return {
        purpose: counts.get(stage, 0) for stage, purpose in enumerate(Purpose.values)
    }


def _new_to(user: User, tasks: QuerySet[Task]) -> QuerySet[Task]:
    return tasks.filter(RawSQL(_UNSEEN, [user.pk, user.pk], BooleanField()))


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
        .exclude(cause__in=task_states.ASKED_AGAIN)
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
    first = (
        dataset.tasks.filter(purpose=purpose).aggregate(last=Max("rank", default=0))[
            "last"
        ]
        + 1
    )
    for rank, task in enumerate(tasks, first):
        task.dataset, task.purpose, task.stage, task.rank = (
            dataset,
            purpose,
            stage_of(purpose),
            rank,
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


def ask_again(task: Task) -> None:
    """Under the lock: have a second person answer it, blind to the first."""
    if Task.objects.filter(pk=task.pk, overlap=1, is_test=False).update(
        overlap=2, cause=Task.Cause.DOUBTED
    ):
        task_states.follow_answers(task.dataset, [task.pk])


def lease(dataset: Dataset, user: User, count: int, purpose: str = "") -> list[Task]:
    """The tasks that this person holds, topped up with the next free ones, all kept
    from others for a while.

    Record tasks have a screen of their own, so they come only when asked for.
    """
    now = timezone.now()
    tasks = (
        Task.objects.filter(stage=stage_of(purpose))
        if purpose
        else Task.objects.exclude(kind=Task.Kind.RECORD)
    )
    # Row locks that are never waited for: on PostgreSQL, handing out stalls behind no
    # answer and no run.
    tasks = _new_to(user, tasks.filter(dataset=dataset)).order_by("stage", "rank")
    tasks = tasks.select_for_update(skip_locked=True, no_key=True)
    with transaction.atomic():
        own = list(
            tasks.filter(holder=user, state__in=(*WAITING, Task.State.TEST))[:count]
        )
        free = tasks.filter(Q(holder=None) | Q(lease_ends__lt=now)).exclude(
            pk__in=[task.pk for task in own]
        )
        new: list[Task] = []
        for state in WAITING:
            new += free.filter(state=state)[: count - len(own) - len(new)]
        Task.objects.filter(pk__in=[task.pk for task in own + new]).update(
            holder=user, lease_ends=now + LEASE
        )
        return (own + known_answers.mix_in(dataset, user, new))[:count]


def keep(task: Task, user: User) -> None:
    """Lease this very task, if it is free."""
    now = timezone.now()
    free = Task.objects.filter(
        Q(holder=None) | Q(lease_ends__lt=now), pk=task.pk, state__in=WAITING
    )
    free.update(holder=user, lease_ends=now + LEASE)


def release(dataset: Dataset, user: User, but: Container[str] = ()) -> None:
    """End a person's leases, but for the tasks with these tokens."""
    with transaction.atomic():
        held = dataset.tasks.filter(state__in=WAITING, holder=user).select_for_update(
            skip_locked=True, no_key=True
        )
        Task.objects.filter(
            pk__in=[task.pk for task in held if task.token not in but]
        ).update(holder=None)
