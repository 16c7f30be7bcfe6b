"""Erasing what records say. Their ids and the answers about them stay.

The database forgets at once. What the matcher derived from them goes with the next run, which is a full one.
"""

from collections.abc import Iterable

from django.db import connection, transaction
from django.utils.translation import gettext as _

from catalog import photos, withdrawals
from catalog.bulk import batches
from catalog.models import Dataset, Record, RecordVersion, Run
from dedup_engine.enrich.photos.references import split_references
from dedup_engine.schema import Kind


def erase(dataset: Dataset, records: Iterable[Record]) -> str:
    """The caller then starts a run."""
    ids = sorted({record.pk for record in records})
    _delete_photos(dataset, ids)  # first, while the records still name them
    with transaction.atomic():
        change = dataset.lock().next_change()
        withdrawals.withdraw(dataset, ids, change)
        for some in batches(ids):
            RecordVersion.objects.filter(record__in=some).update(values={}, search_text="")
        dataset.note_inputs(full=f"erasure {change}", erased=change)
    return _("Records erased: %(count)s. The next run clears them from the matcher’s files.") % {"count": len(ids)}


def has_traces(dataset: Dataset, run: Run | None) -> bool:
    """Whether records were erased after this run read them."""
    return (run.change if run else 0) < dataset.other_inputs.get("erased", 0)


def compact_database() -> None:
    """SQLite keeps deleted words in its search index until that is merged, and old pages in its log."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("INSERT INTO catalog_search (catalog_search) VALUES ('optimize')")
            if not connection.in_atomic_block:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _delete_photos(dataset: Dataset, ids: list[int]) -> None:
    """But not those that other records show too."""
    columns = [name for name, kind in dataset.kinds.items() if kind == Kind.photos]

    def named_in(versions: Iterable[dict[str, str]]) -> set[str]:
        return {one for values in versions for name in columns for one in split_references(values.get(name, ""))}

    versions = RecordVersion.objects.filter(record__dataset=dataset)
    theirs = named_in(
        values for some in batches(ids) for values in versions.filter(record__in=some).values_list("values", flat=True)
    )
    if theirs:
        erased, everything = set(ids), versions.values_list("record", "values").iterator()
        store = photos.store(dataset)
        for reference in theirs - named_in(values for record, values in everything if record not in erased):
            store.delete(reference)
