"""Changing records while people are being asked about them.

`catalog` knows nothing of the queue. So whatever imports, withdraws or erases records
does it through this module, or calls `follow` in the same transaction.
"""

from collections.abc import Callable, Iterable
from typing import Any

from django.db import transaction

from annotation.queue import live_review, renewals
from catalog import erasures
from catalog.accounts.models import User
from catalog.files.sheet import Sheet
from catalog.imports import importing
from catalog.models import Dataset, Erasure, Import, Record
from catalog.records import erased
from catalog.runs import traces
from dedup_engine.progress import Progress, silent


def import_sheet(
    name: str,
    sheet: Sheet,
    file_name: str,
    options: importing.Options,
    user: User | None = None,
    progress: Progress = silent,
) -> Import:
    """Import into the dataset of that name, creating it if need be."""
    with transaction.atomic():
        batch = importing.import_sheet(name, sheet, file_name, options, user, progress)
        # An import is one change.
        follow(batch.dataset, since=batch.dataset.last_change - 1)
    return batch


def store_for_matching(dataset: Dataset, sheets: Iterable[Sheet], user: User) -> None:
    """Import records that should be matched now, without waiting for a run."""
    with transaction.atomic():
        for sheet in sheets:
            options = importing.Options(force=True)
            import_sheet(dataset.name, sheet, "API", options, user)
        dataset.lock().want_matching()


def reshape(dataset: Dataset, change: Callable[..., Import], *arguments: Any) -> Import:
    """`change` is `undoing.undo`, or a function of `reshaping`."""
    with transaction.atomic():
        since = dataset.lock().last_change
        batch = change(dataset, *arguments)
        follow(dataset, since)
    return batch


def erase(dataset: Dataset, records: Iterable[Record]) -> str:
    """The caller then starts a run."""
    with transaction.atomic():
        message = erasures.erase(dataset.lock(), sorted({one.pk for one in records}))
        live_review.follow_withdrawals(dataset)
    return message


def erase_again(dataset: Dataset) -> None:
    """In a dataset that was restored, what has been erased since its backup."""
    if later := erased.since_backup(dataset):
        found = [
            record
            for record in dataset.records.only("dataset", "source", "key").iterator()
            if Erasure.of_record(dataset.uid, record.source, record.key) in later
        ]
        with transaction.atomic():
            erased.add(dataset.lock(), later)
            if found:
                erase(dataset, found)
    if traces.are_owed(dataset):
        traces.clear(dataset)


def follow(dataset: Dataset, since: int) -> None:
    """Under the lock: bring the queue up to date with the records that changed after
    change `since`.
    """
    changed = dataset.records.filter(changed__gt=since)
    # Only a record that is withdrawn, or once was, remembers a cluster.
    if changed.exclude(last_cluster=None).exists():
        live_review.follow_withdrawals(dataset)
    renewals.follow_edits(dataset, changed.filter(withdrawn=False, version__gt=1))
