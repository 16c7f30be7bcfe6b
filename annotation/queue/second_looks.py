"""Asking a question again, blind: of a colleague, or else of the same person later."""

import random
from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from annotation import queue
from annotation.models import Judgement, Purpose, Task
from catalog.bulk import update_rows
from catalog.datasets import access
from catalog.models import Dataset, Role

# What no colleague has taken up by then may go back to its author.
FOR_COLLEAGUES = timedelta(days=1)
# They come this many places into the queue: late enough for the first answer to be
# forgotten, and mixed with other questions, so that nobody can tell them.
PLACES = (30, 130)


def ask(
    dataset: Dataset,
    purpose: Purpose,
    questions: Sequence[tuple[Sequence[int], Judgement]],
) -> list[Task]:
    """Under the lock: queue each question, which is some records and the last answer on
    them.
    """
    has_team = access.members(dataset, Role.MODERATOR).count() > 1
    until = timezone.now() + has_team * FOR_COLLEAGUES
    tasks = [
        queue.question(
            records, cause=Task.Cause.DOUBTED, earlier=earlier, for_others_until=until
        )
        for records, earlier in questions
    ]
    waiting = queue.open_tasks(dataset, purpose).exclude(rank=queue.URGENT).first()
    queue.enqueue(dataset, purpose, tasks)
    if tasks:
        head = (waiting or tasks[0]).rank
        ranks = ((head + random.randint(*PLACES), task.pk) for task in tasks)
        update_rows(Task, ["rank"], ranks)
    return tasks
