"""The questions that the product asks by itself."""

from django.db import transaction

from annotation import queue
from annotation.models import Purpose, Task
from annotation.queue import live_review, task_states
from annotation.queue.review_choice import Question, worth_asking
from catalog.bulk import update_rows
from catalog.models import Dataset


def renew(dataset: Dataset) -> int:
    """Make the review queue fit the live clusters, and count its new tasks."""
    with transaction.atomic():
        pending = dataset.lock().live_reviews.exclude(task=None)
        live_review.follow(dataset, pending.values_list("record", flat=True))
    reviews = queue.open_tasks(dataset, Purpose.REVIEW).exclude(
        cause__in=task_states.KEPT
    )
    elsewhere = dataset.tasks.filter(state__in=queue.WAITING).exclude(
        pk__in=reviews.values("pk")
    )
    unsettling = dataset.judgements.in_force().filter(decision=None)
    asked = {
        frozenset(one.record_ids) for found in (elsewhere, unsettling) for one in found
    }
    wanted = {
        frozenset(question.records): question
        for question in worth_asking(dataset, asked)
    }
    with transaction.atomic():
        dataset.lock()
        waiting = {frozenset(task.record_ids): task for task in reviews}
        tasks = [
            kept if (kept := waiting.get(records)) and _is_as(kept, one) else _task(one)
            for records, one in wanted.items()
        ]
        staying = {task.pk for task in tasks}
        # One that was skipped counts as asked, yet still waits for someone else.
        queue.retire(
            task.pk
            for records, task in waiting.items()
            if task.pk not in staying and records not in asked
        )
        new = queue.enqueue(
            dataset, Purpose.REVIEW, [task for task in tasks if not task.pk]
        )
        if len(new) < len(tasks):
            update_rows(
                Task,
                ["rank"],
                enumerate(
                    (task.pk for task in tasks), max(task.rank for task in tasks) + 1
                ),
            )
    return len(new)


def _task(one: Question) -> Task:
    return queue.question(
        one.records, cause=one.cause, parts=one.parts, part_groups=one.part_groups
    )


def _is_as(task: Task, question: Question) -> bool:
    """Whether it shows its records in the same parts and groups."""
    fresh = _task(question)
    return (task.divided, task.part_groups) == (fresh.divided, fresh.part_groups)
