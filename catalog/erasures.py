"""Deleting for good: what some records say, or a whole dataset.

An erased record's id and the answers about it stay. The database forgets its content at
once. What the matcher derived from it goes with the next run, which is a full one.
"""

import shutil
from collections.abc import Iterable

from django.db import transaction
from django.utils.translation import gettext as _

from catalog.bulk import batches, compact_database
from catalog.clusters import withdrawals
from catalog.errors import Refusal
from catalog.models import Dataset, Example, Job, RecordVersion
from catalog.records import photos
from catalog.runs import chunks, index
from dedup_engine.photos.references import split_references
from dedup_engine.schema import Kind


def erase(dataset: Dataset, ids: list[int]) -> str:
    """Under the lock, after `delete_photos`."""
    change = dataset.next_change()
    withdrawals.withdraw(dataset, ids, change)
    for some in batches(ids):
        RecordVersion.objects.filter(record__in=some).update(
            values={}, typed=None, search_text=""
        )
        for end in ("left__in", "right__in"):
            Example.objects.filter(**{end: some}).delete()
    dataset.note_inputs(full=f"erasure {change}", erased=change)
    return _(
        "Records erased: %(count)s. The next run clears them from the matcher’s files."
    ) % {"count": len(ids)}


def delete_photos(dataset: Dataset, ids: list[int]) -> None:
    """But not those that other records show too."""
    columns = [name for name, kind in dataset.kinds.items() if kind == Kind.photos]

    def named_in(versions: Iterable[dict[str, str]]) -> set[str]:
        return {
            one
            for values in versions
            for name in columns
            for one in split_references(values.get(name, ""))
        }

    versions = RecordVersion.objects.filter(record__dataset=dataset)
    theirs = named_in(
        values
        for some in batches(ids)
        for values in versions.filter(record__in=some).values_list("values", flat=True)
    )
    if theirs:
        erased, everything = (
            set(ids),
            versions.values_list("record", "values").iterator(),
        )
        store = photos.store(dataset)
        for reference in theirs - named_in(
            values for record, values in everything if record not in erased
        ):
            store.delete(reference)


def confirm_deletion(dataset: Dataset, typed: str | None) -> None:
    if typed != dataset.name:
        raise Refusal(_("To delete the dataset, type its name exactly."))


def delete_dataset(dataset: Dataset) -> None:
    with transaction.atomic():
        if dataset.lock().jobs.filter(state=Job.State.RUNNING).exists():
            raise Refusal(_("A job is running on this dataset. Cancel it first."))
        index.prune(dataset, keep_live=False)
        chunks.clear_storage(dataset)
        dataset.delete()
    shutil.rmtree(dataset.folder, ignore_errors=True)
    compact_database()
