"""Reading records: by id, by their words, and as the matcher's table.

A record is known to users by its source and `key`, and everywhere else by its database
id. Its content lives only in its versions, so erasure has one place to act.
"""

import unicodedata
from collections.abc import Iterable
from itertools import chain, repeat

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from catalog.bulk import batches, id_lists
from catalog.errors import Refusal
from catalog.files.writing import unescape
from catalog.models import Dataset, Record, RecordVersion
from dedup_engine.mapping.identity import same_name
from dedup_engine.progress import Progress, counting, silent
from dedup_engine.schema import Kind
from dedup_engine.table import Table

LOADED_AT_ONCE = 10_000
_LOADED = ("record__source", "record__key", "record_id", "values")


def current_versions(records: Iterable[int]) -> dict[int, RecordVersion]:
    versions = (
        RecordVersion.objects.current().select_related("record").defer("search_text")
    )
    return {
        version.record_id: version
        for ids in batches(set(records))
        for version in versions.filter(record__in=ids)
    }


def version_numbers(records: Iterable[int]) -> dict[int, int]:
    numbers = Record.objects.values_list("pk", "version")
    return {
        record: number
        for ids in batches(records)
        for record, number in numbers.filter(pk__in=ids)
    }


def is_named(record: Record, key: str, source: str) -> bool:
    return record.key in _spellings(key) and (
        not source or bool(same_name(record.source, _spellings(source)))
    )


def _spellings(text: str) -> set[str]:
    """What a name may have been before an export escaped it, or another program
    recomposed its accents.
    """
    return {
        text,
        unescape(text),
        *(unicodedata.normalize(form, unescape(text)) for form in ("NFC", "NFD")),
    }


def find(dataset: Dataset, key: str, source: str = "") -> Record:
    """The record with this id.

    The source is needed only where several sources use the id.
    """
    alike = [
        record
        for record in dataset.records.filter(key__in=_spellings(key))
        if is_named(record, key, source)
    ]
    found = [record for record in alike if record.key == key] or alike
    if len(found) > 1:
        # A blank source can only mean the record that has none.
        found = [record for record in found if record.source == source] or found
    if not found:
        where = f" ({source})" if source else ""
        raise Refusal(
            _("no record has the id “%(id)s”%(source)s.") % {"id": key, "source": where}
        )
    if len(found) > 1:
        raise Refusal(
            _(
                "the id “%(id)s” is in several sources (%(sources)s), so its source "
                "is needed."
            )
            % {
                "id": key,
                "sources": ", ".join(sorted(record.source for record in found)),
            }
        )
    return found[0]


def find_pair(
    dataset: Dataset,
    left_id: str,
    right_id: str,
    left_source: str = "",
    right_source: str = "",
) -> tuple[Record, Record]:
    return find(dataset, left_id, left_source), find(dataset, right_id, right_source)


def title_column(dataset: Dataset) -> str | None:
    """The column that best names a record."""
    kinds = dataset.kinds
    preferred = (Kind("name"), Kind.address, Kind.text, Kind.code)
    return next(
        (
            name
            for wanted in preferred
            for name, kind in kinds.items()
            if kind == wanted
        ),
        None,
    )


def title(version: RecordVersion, column: str | None) -> str:
    return version.values.get(column, "").strip() or version.record.key


def load_table(
    dataset: Dataset,
    records: Iterable[int] | None = None,
    withdrawn: bool = False,
    progress: Progress = silent,
) -> tuple[NDArray[np.int64], Table]:
    """The records that are not withdrawn (or that are), or those of `records`, in the
    matcher's order; and their database ids.
    """
    versions = RecordVersion.objects.current().filter(record__withdrawn=withdrawn)
    parts = (
        [versions.filter(record__dataset=dataset)]
        if records is None
        else [versions.filter(record__in=ids) for ids in id_lists(records)]
    )
    names, shared = list(dataset.kinds), {"": ""}
    rows = []
    stored = chain.from_iterable(
        part.values_list(*_LOADED).iterator(LOADED_AT_ONCE) for part in parts
    )
    count = dataset.live_memberships.count() if records is None else 0
    for source, key, record, values in counting(stored, count, progress, "reading"):
        # Equal cells share one string, which halves the memory of a large table.
        cells = list(map(values.get, names, repeat("")))
        source = shared.setdefault(source, source)
        rows.append((source, key, record, *map(shared.setdefault, cells, cells)))
    # Sorted here, because databases disagree on the order of text.
    rows.sort()
    sources, keys, ids, *columns = (
        [row[at] for row in rows] for at in range(3 + len(names))
    )
    return np.array(ids, dtype=np.int64), Table(
        keys, sources, dict(zip(names, columns, strict=True))
    )
