"""Deleting for good: what some records say, or a whole dataset.

An erased record's id and the answers about it stay. The database forgets its content at
once, and `runs.traces` clears the matcher's files.
"""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from catalog import datasets, jobs, temporary
from catalog.accounts.models import Token
from catalog.bulk import batches, compact_database
from catalog.clusters import withdrawals
from catalog.errors import Refusal
from catalog.imports import uploads
from catalog.models import Dataset, Erasure, Example, Job, RecordVersion
from catalog.records import erased, photos
from catalog.runs import chunks, index, traces
from dedup_engine.photos.references import split_references
from dedup_engine.schema import Kind

NOBODY = "nobody"


def erase(dataset: Dataset, ids: list[int]) -> str:
    """Under the lock. The files go first, while the records still name them."""
    change, own, listed = dataset.next_change(), _own_photos(dataset, ids), {}
    store = photos.store(dataset)
    for reference in set().union(*own.values()):
        store.delete(reference)
    _delete_copies(dataset)
    withdrawals.withdraw(dataset, ids, change)
    for some in batches(ids):
        records = dataset.records.filter(pk__in=some)
        # Also those that were withdrawn, or undoing that import would bring them back.
        records.update(changed=change)
        for record, source, key in records.values_list("pk", "source", "key"):
            listed[Erasure.of_record(dataset.uid, source, key)] = [
                Erasure.of_photo(dataset.uid, one) for one in own.get(record, ())
            ]
        RecordVersion.objects.filter(record__in=some).update(
            values={}, typed=None, search_text=""
        )
        for end in ("left__in", "right__in"):
            Example.objects.filter(**{end: some}).delete()
    # Those that a killed web process has left. One that is awaited is seconds old.
    dataset.match_requests.filter(
        created_at__lt=timezone.now() - timedelta(minutes=1)
    ).delete()
    erased.add(dataset, listed)
    traces.mark(dataset, change)
    return _(
        "Records erased: %(count)s. The next run clears them from the matcher’s files."
    ) % {"count": len(ids)}


def _own_photos(dataset: Dataset, ids: list[int]) -> dict[int, set[str]]:
    """By record, those that no other record shows."""
    columns = [name for name, kind in dataset.kinds.items() if kind == Kind.photos]
    versions = RecordVersion.objects.filter(record__dataset=dataset)
    rows = versions.values_list("record", "values")

    def named_in(values: dict[str, str]) -> Iterable[str]:
        return (
            one for name in columns for one in split_references(values.get(name, ""))
        )

    theirs: dict[int, set[str]] = {}
    for some in batches(ids):
        for record, values in rows.filter(record__in=some):
            theirs.setdefault(record, set()).update(named_in(values))
    if not (wanted := set().union(*theirs.values())):
        return {}
    for record, values in rows.iterator():
        if record not in theirs:
            wanted.difference_update(named_in(values))
    return {record: own & wanted for record, own in theirs.items()}


def _delete_copies(dataset: Dataset) -> None:
    """Uploads that wait, and the automatic backups that have the dataset."""
    uploads.discard_of(dataset)
    for backup in settings.HOME.glob("backups/before-upgrade-*.zip"):
        with suppress(BadZipFile, KeyError), ZipFile(backup) as packed:
            rows = packed.read("tables/catalog_dataset.jsonl").splitlines()
            if not any(str(dataset.uid) in json.loads(row) for row in rows):
                continue
        backup.unlink(missing_ok=True)


def unblock(dataset: Dataset, identities: list[erased.Identity]) -> None:
    """Imports may bring these erased records again."""
    with transaction.atomic():
        found = erased.among(dataset.lock(), identities)
        if others := [key for source, key in identities if (source, key) not in found]:
            raise Refusal(f"These are not erased: {', '.join(others)}.")
        erased.remove(dataset, found)


def confirm_deletion(dataset: Dataset, typed: str | None) -> None:
    if typed != dataset.name:
        raise Refusal(_("To delete the dataset, type its name exactly."))


def delete_dataset(dataset: Dataset) -> None:
    jobs.release_abandoned()
    with transaction.atomic():
        if dataset.lock().jobs.filter(state=Job.State.RUNNING).exists():
            raise Refusal(_("A job is running on this dataset. Cancel it first."))
        index.prune(dataset, keep_live=False)
        chunks.clear_storage(dataset)
        if not dataset.held_by:
            _delete_copies(dataset)
        dataset.jobs.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED)
        Token.objects.filter(dataset=dataset.name).delete()
        Dataset.objects.filter(pk=dataset.pk).update(held_by=NOBODY)
    shutil.rmtree(dataset.folder, ignore_errors=True)  # first, as it makes room
    # Again in the end, since a live matcher may have been writing.
    with temporary.folder(dataset.folder), transaction.atomic():
        Dataset.objects.filter(pk=dataset.pk).delete()
        compact_database()
    compact_database()


@contextmanager
def temporary_dataset(name: str) -> Iterator[Dataset]:
    """A new one that is deleted afterwards, even if this process is killed."""
    with temporary.folder() as folder:
        with transaction.atomic():
            dataset = datasets.create(name)
            dataset.held_by = folder.name
            dataset.save()
        try:
            yield dataset
        finally:
            delete_dataset(dataset)


def finish() -> None:
    """End what a kill cut short. It comes after `temporary.sweep`."""
    for dataset in Dataset.objects.all():
        # Its own process may be finishing it at this moment.
        with suppress(Refusal, Dataset.DoesNotExist):
            if dataset.held_by and not (temporary.root() / dataset.held_by).exists():
                delete_dataset(dataset)
            elif traces.are_owed(dataset) and not dataset.active_jobs:
                traces.clear(dataset)
