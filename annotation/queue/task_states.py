"""Keeping tasks' states in step with answers, decisions and withdrawals.

All of it needs the dataset's lock.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations

from django.db.models import Case, Exists, OuterRef, Q, When

from annotation.models import BLIND, PASSES, Judgement, Task, Verdict
from catalog.bulk import batches, placeholders
from catalog.clusters import settled
from catalog.models import Dataset
from dedup_engine.constraints import Constraints

State = Task.State
MOST_SKIPS = 2
# These ask again about something that is settled.
ASKED_AGAIN = (Task.Cause.CHANGED, Task.Cause.DOUBTED)
# These stay in the review queue when it is renewed.
KEPT = (*ASKED_AGAIN, Task.Cause.LIVE)
# In SQL, because every answer runs it under the lock, where building it would take
# longer than running it.
_ABOUT = """
SELECT * FROM annotation_task WHERE id IN (
    SELECT id FROM annotation_task WHERE left_id IN ({ids}) OR right_id IN ({ids})
    UNION SELECT task_id FROM annotation_task_members WHERE record_id IN ({ids})
)
"""


def judgements_on(tasks: Iterable[int]) -> dict[int, list[Judgement]]:
    """What stands on each task, oldest first."""
    found = defaultdict(list)
    for ids in batches(set(tasks)):
        for judgement in (
            Judgement.objects.standing().filter(task__in=ids).order_by("pk")
        ):
            found[judgement.task_id or 0].append(judgement)
    return found


def people(judgements: Iterable[Judgement]) -> int:
    """How many gave them. Those with no account count one each."""
    return len({judgement.user_id or -judgement.pk for judgement in judgements})


def follow_answers(dataset: Dataset, task_ids: Iterable[int]) -> None:
    """Close the tasks that have their answers, and offer the others again."""
    tasks = [
        task
        for ids in batches(set(task_ids))
        for task in Task.objects.filter(pk__in=ids)
    ]
    given = judgements_on(task.pk for task in tasks)
    reopened = _move(tasks, lambda task: _due(task, given[task.pk]))
    if reopened:
        _withdraw(dataset, Q(pk__in=[task.pk for task in reopened]))
        refresh_settled(task.left_id for task in reopened)


def _due(task: Task, given: list[Judgement]) -> State:
    if task.is_test:
        return State.ANSWERED if given else State.TEST
    answers = [judgement for judgement in given if judgement.verdict not in PASSES]
    skips = [judgement for judgement in given if judgement.verdict == Verdict.SKIP]
    with_lead = people(skips) >= MOST_SKIPS or any(
        one.is_ruling or one.verdict == Verdict.FLAG for one in given
    )
    if with_lead or people(answers) >= task.overlap:
        return State.ANSWERED
    if task.state == State.RETIRED:
        return State.RETIRED
    return State.SECOND if answers else State.OPEN


def _move(tasks: Iterable[Task], due: Callable[[Task], State]) -> list[Task]:
    """Give each task its due state. Returns those that wait now."""
    by_state = defaultdict(list)
    for task in tasks:
        by_state[due(task)].append(task)
    for state, moving in by_state.items():
        for ids in batches(task.pk for task in moving):
            Task.objects.filter(pk__in=ids).update(
                state=state, holder=Case(When(_keeps_holder(state), then="holder"))
            )
    return [
        task for state in (State.OPEN, State.SECOND) for task in by_state.get(state, ())
    ]


def _keeps_holder(state: State) -> Q:
    """A task that still waits may be on its holder's screen.

    A test keeps its holder, to whom undo gives it back.
    """
    if state not in (State.OPEN, State.SECOND):
        return Q(is_test=True)
    answers = Judgement.objects.standing().filter(
        task=OuterRef("pk"), user=OuterRef("holder")
    )
    return Q(is_test=True) | Q(~Exists(answers))


def follow_withdrawals(dataset: Dataset) -> None:
    """A question about a withdrawn record leaves the queue, and comes back if the
    record does.
    """
    _withdraw(dataset, Q())
    returning = dataset.tasks.filter(state=State.WITHDRAWN).exclude(
        _about_withdrawn(dataset)
    )
    follow_answers(dataset, returning.values_list("pk", flat=True))


def _about_withdrawn(dataset: Dataset) -> Q:
    groups = Task.members.through.objects.filter(
        task__dataset=dataset, record__withdrawn=True
    )
    return (
        Q(left__withdrawn=True)
        | Q(right__withdrawn=True)
        | Q(pk__in=groups.values("task"))
    )


def _withdraw(dataset: Dataset, among: Q) -> None:
    waiting = dataset.tasks.filter(
        among, state__in=(State.OPEN, State.SECOND, State.TEST, State.SETTLED)
    )
    _move(
        waiting.filter(_about_withdrawn(dataset)),
        lambda task: State.RETIRED if task.is_test else State.WITHDRAWN,
    )


def refresh_settled(records: Iterable[int]) -> set[int]:
    """Near these records, drop the questions that other answers settle, and restore
    those they no longer do. Returns the records that are near.
    """
    records = set(records)
    records |= settled.records_of(settled.around(records))
    tasks = {
        task
        for ids in batches(records)
        for task in Task.objects.raw(_ABOUT.format(ids=placeholders(ids)), 3 * ids)
        if task.state in (State.OPEN, State.SETTLED)
        and task.purpose not in BLIND
        and task.cause not in ASKED_AGAIN
    }
    constraints = Constraints(
        settled.around(record for task in tasks for record in task.record_ids).values()
    )

    def due(task: Task) -> State:
        return State.SETTLED if is_settled(task.record_ids, constraints) else State.OPEN

    _move([task for task in tasks if due(task) != task.state], due)
    return records


def is_settled(records: Iterable[int], constraints: Constraints) -> bool:
    return all(
        constraints.verdict(*pair) is not None for pair in combinations(records, 2)
    )
