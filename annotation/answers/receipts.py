"""The labelling page's answers: saved at once, and given effect a moment later.

Saving is one insert and takes no lock, so nobody waits for a colleague or a run. A
thread then turns receipts into judgements in the order they came. What a crash leaves
waiting is taken up by the next answer, the scheduler or any command.
"""

import logging
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.db import close_old_connections, transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.answers import judgements, undoing
from annotation.models import Judgement, Receipt, Task
from annotation.queue import leases
from catalog.accounts.models import User
from catalog.models import Dataset

KEPT_FOR = timedelta(days=30)
# A worker runs at a low priority and would hold the lock for long, so it takes up only
# what the web app has left for this long.
ABANDONED = timedelta(seconds=30)

logger = logging.getLogger(__name__)
_threads = ThreadPoolExecutor(4, "receipts")
# One dataset whose lock is long taken must not occupy every thread.
_scheduled: set[int] = set()
_applying: dict[int, threading.Lock] = defaultdict(threading.Lock)


def save(task: Task, user: User, answer: dict[str, Any], is_undo: bool) -> None:
    """`answer` is for `Answer.sent`. An undo carries the one that it withdraws."""
    judgements.Answer.sent(task, answer).as_judgement()  # refuses what cannot be stored
    receipt = Receipt(
        dataset_id=task.dataset_id,
        user=user,
        task=task,
        request_id=answer["request_id"],
        is_undo=is_undo,
        answer=answer,
    )
    Receipt.objects.bulk_create([receipt], ignore_conflicts=True)


def waiting() -> QuerySet[Receipt]:
    return Receipt.objects.filter(answer__isnull=False)


def apply_soon(dataset: Dataset) -> None:
    def schedule() -> None:
        if dataset.pk not in _scheduled:
            _scheduled.add(dataset.pk)
            _threads.submit(_apply_in_thread, dataset.pk)

    transaction.on_commit(schedule)


def _apply_in_thread(dataset: int) -> None:
    with _applying[dataset]:
        _scheduled.discard(dataset)
        try:
            close_old_connections()
            _apply_each(waiting().filter(dataset=dataset))
        except Exception:
            logger.exception("Saved answers could not be read, and wait")


def apply_all(older_than: timedelta = timedelta()) -> None:
    _apply_each(waiting().filter(created_at__lte=timezone.now() - older_than))


def _apply_each(receipts: QuerySet[Receipt]) -> None:
    """One that fails holds back only what its author sent after it on that task.

    Other processes work on the same receipts, so the next is chosen under the lock.
    """
    receipts = receipts.select_related("dataset", "user", "task").order_by("pk")
    while receipt := receipts.first():
        try:
            with transaction.atomic():
                dataset = receipt.dataset.lock()
                if oldest := receipts.filter(dataset=dataset).first():
                    receipt = oldest
                    waiting().filter(pk=receipt.pk).update(answer=None)
                    _apply(receipt)
            judgements.follow_up_if_last(receipt.dataset, receipt.task.purpose)
        except Exception:
            receipts = receipts.exclude(user=receipt.user_id, task=receipt.task_id)
            logger.exception("Saved answer %s could not take effect yet", receipt.pk)


def _apply(receipt: Receipt) -> None:
    """A person has one answer to a task, whichever tab it came from: their last."""
    dataset, user, task = receipt.dataset, receipt.user, receipt.task
    sent: Any = receipt.answer
    given = judgements.Answer.sent(task, sent)
    earlier = list(task.judgements.filter(user=user, is_ruling=False))
    own = [one for one in earlier if not (one.retracted_at or one.superseded_by_id)]
    if receipt.is_undo:
        undoing.undo_all(dataset, [one.pk for one in own], user)
        leases.keep(task, user)
        return
    if any(one.request_id == given.request_id for one in earlier):
        return  # a retry that has outlived its receipt
    if not sent["change"]:
        # Its author did not have the earlier comments in view.
        comments = [*(one.comment for one in own), given.comment]
        given = replace(
            given, comment=" · ".join(dict.fromkeys(filter(None, comments)))
        )
    said = judgements.content(given.as_judgement())
    if same := [one.pk for one in own if judgements.content(one) == said]:
        Judgement.objects.filter(pk__in=same).update(comment=given.comment)
        return
    if own:
        undoing.undo_all(dataset, [one.pk for one in own], user)
    author = judgements.Author(user, Judgement.Channel.PAGE)
    judgements.store_answers(dataset, author, [given.as_judgement()], given.versions)


def discard_old() -> None:
    old = timezone.now() - KEPT_FOR
    Receipt.objects.filter(answer__isnull=True, created_at__lt=old).delete()
