"""Handing tasks out, and counting what is left.

It takes no lock on the dataset, so a task's holder is a courtesy: an answer counts
whoever holds it. What every turn of a moderator runs is in SQL, since building it
would take longer than running it.
"""

from collections.abc import Container
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import Q
from django.utils import timezone

from annotation.models import Purpose, Task
from annotation.queue import URGENT, WAITING, known_answers, stage_of
from catalog.accounts.models import User
from catalog.models import Dataset

LEASE = timedelta(minutes=10)
# A person's share of the urgent tasks, so that a burst of them spreads over the team.
MOST_URGENT = 2

_BY_THEM = "said.user_id = %(user)s AND said.retracted_at IS NULL"
# The waiting tasks that a person is not asked: those that they have answered, skipped,
# or must not check, and any with an answer on its way. Each list is short, however many
# tasks and answers there are.
_SEEN = f"""seen (id) AS (
SELECT task.id FROM annotation_task task
JOIN annotation_judgement said ON said.task_id = task.id AND {_BY_THEM}
WHERE task.dataset_id = %(dataset)s AND task.state = 'second'
UNION ALL SELECT task_id FROM annotation_judgement said
WHERE dataset_id = %(dataset)s AND verdict = 'skip' AND {_BY_THEM} AND task_id > 0
UNION ALL SELECT task.id FROM annotation_task task
JOIN annotation_judgement said ON said.id = task.earlier_id AND {_BY_THEM}
WHERE task.dataset_id = %(dataset)s AND task.state IN ('second', 'open')
AND task.earlier_id IS NOT NULL
AND (task.for_others_until IS NULL OR task.for_others_until > %(now)s)
UNION ALL SELECT task_id FROM annotation_receipt
WHERE dataset_id = %(dataset)s AND answer IS NOT NULL AND NOT is_undo
)"""
_NEW_TO_THEM = "dataset_id = %(dataset)s AND id NOT IN (SELECT id FROM seen)"
_COUNTS = f"""WITH {_SEEN}
SELECT stage, COUNT(*) FROM annotation_task
WHERE state IN ('second', 'open') AND {_NEW_TO_THEM} GROUP BY stage
UNION ALL SELECT NULL, COUNT(*) FROM annotation_judgement
WHERE dataset_id = %(dataset)s AND (held OR referred) AND held AND NOT disputed
AND user_id = %(user)s AND retracted_at IS NULL AND superseded_by_id IS NULL
"""
_THEIRS = "holder_id = %(user)s"
_FREE = (
    "(holder_id IS NULL OR (holder_id <> %(user)s AND lease_ends < %(now)s)) "
    "AND id NOT IN (SELECT id FROM tier0)"
)
# In serving order. Each fills the places that those before it have left.
_TIERS = (
    f"state = 'open' AND stage = {stage_of(Purpose.REVIEW)} AND rank = {URGENT} "
    f"AND (holder_id IS NULL OR {_THEIRS} OR lease_ends < %(now)s)",
    f"state IN ('second', 'open', 'test') AND {_THEIRS} "
    "AND id NOT IN (SELECT id FROM tier0)",
    f"state = 'second' AND {_FREE}",
    f"state = 'open' AND {_FREE}",
)


@dataclass(frozen=True)
class Work:
    open: dict[str, int]  # by purpose, with those that wait for a second person
    contradictions: int  # the person's own held answers


def _facts(dataset: Dataset, user: User | None) -> dict[str, Any]:
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    return {"dataset": dataset.pk, "user": user.pk if user else 0, "now": now}


def work_for(dataset: Dataset, user: User | None = None) -> Work:
    """Given a person, only the tasks that they may be asked."""
    with connection.cursor() as cursor:
        cursor.execute(_COUNTS, _facts(dataset, user))
        counts = dict(cursor.fetchall())
    return Work(
        {purpose: counts.get(stage, 0) for stage, purpose in enumerate(Purpose.values)},
        counts[None],
    )


def lease(dataset: Dataset, user: User, count: int, purpose: str = "") -> list[Task]:
    """The tasks that this person holds, topped up with the next free ones, all kept
    from others for a while.

    Record tasks have a screen of their own, so they come only when asked for.
    """
    now, facts = timezone.now(), _facts(dataset, user)
    with transaction.atomic(savepoint=False):
        tasks = list(Task.objects.raw(_choosing(count, purpose), facts))
        Task.objects.filter(pk__in=[task.pk for task in tasks]).update(
            holder=user, lease_ends=now + LEASE
        )
        mixed = list[Task]()
        for task in tasks:
            share = vars(task)["test_share"]
            mixed += [*known_answers.before(task, user, share), task]
    return mixed[:count]


def _choosing(count: int, purpose: str) -> str:
    wanted = f"stage = {stage_of(purpose)}" if purpose else "kind <> 'record'"
    # Row locks that are never waited for: handing out stalls behind no answer or run.
    can_lock = connection.features.has_select_for_update
    lock = "FOR NO KEY UPDATE SKIP LOCKED" if can_lock else ""
    tiers, listed, room = [_SEEN], [], f"{count:d}"
    for number, condition in enumerate(_TIERS):
        tiers.append(
            f"tier{number} AS (SELECT id FROM annotation_task WHERE {condition} "
            f"AND {wanted} AND {_NEW_TO_THEM} ORDER BY stage, rank, id "
            f"LIMIT {room if number else min(count, MOST_URGENT)} {lock})"
        )
        listed.append(f"SELECT id, {number} AS tier FROM tier{number}")
        room += f" - (SELECT COUNT(*) FROM tier{number})"
    return f"""WITH {", ".join(tiers)}
    SELECT task.*, CASE WHEN tier > 1 THEN policy.test_share END AS test_share
    FROM ({" UNION ALL ".join(listed)}) chosen
    JOIN annotation_task task ON task.id = chosen.id
    LEFT JOIN annotation_policy policy ON policy.dataset_id = task.dataset_id
    ORDER BY tier, stage, rank, task.id"""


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
