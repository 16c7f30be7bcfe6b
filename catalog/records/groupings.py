"""A file that puts a dataset's records in groups: a tool's clusters, or the truth."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from catalog import records
from catalog.errors import Refusal
from catalog.files.sheet import Sheet, excerpt
from catalog.models import Dataset
from dedup_engine.values.text import is_missing

# Our own headers, and then those that Splink, dedupe and Zingg write.
ID_HEADERS = ("id", "unique_id", "record_id")
SOURCE_HEADERS = ("source", "source_dataset")
CLUSTER_HEADERS = ("cluster_id", "z_cluster", "cluster")
ENTITY_HEADERS = ("entity", "entity_id", "truth", *CLUSTER_HEADERS)


def read(
    dataset: Dataset,
    sheet: Sheet,
    group_headers: Iterable[str],
    id_column: str = "",
    group_column: str = "",
) -> NDArray[np.int64]:
    """A row of (record, group number) for each record that the file names.

    A record whose group is blank is alone.
    """
    own = dataset.role_columns
    key_at = _place(sheet, [id_column] if id_column else [own.get("id"), *ID_HEADERS])
    source_at = _place(sheet, [own.get("source"), *SOURCE_HEADERS])
    group_at = _place(sheet, [group_column] if group_column else group_headers)
    others = set(range(len(sheet.columns))) - {key_at, source_at}
    if group_at is None and not group_column and len(others) == 1:
        group_at = others.pop()
    if key_at is None or group_at is None or key_at == group_at:
        message = _(
            "The file needs a column of record ids and one that groups them. Name "
            "them among its columns: %(names)s."
        )
        names = ", ".join(map(excerpt, sheet.columns))
        raise Refusal(message % {"names": names}, "id_column", "group_column")

    by_key = defaultdict(list)
    for key, source, pk in dataset.records.values_list("key", "source", "pk"):
        by_key[key].append((source, pk))
    numbers: dict[object, int] = {}
    found: dict[int, int] = {}
    for line, row in zip(sheet.lines, sheet.rows, strict=True):
        key, group = row[key_at].strip(), row[group_at].strip()
        source = "" if source_at is None else row[source_at].strip()
        alike = by_key.get(key, [])
        exact = [pk for its, pk in alike if its == source or not (its and source)]
        try:
            record = (
                exact[0] if len(exact) == 1 else records.find(dataset, key, source).pk
            )
            number = numbers.setdefault(
                record if is_missing(group) else group, len(numbers)
            )
            if found.setdefault(record, number) != number:
                message = _("an earlier row puts “%(id)s” in another group.")
                raise Refusal(message % {"id": key})
        except Refusal as refusal:
            facts = {"line": line, "cause": refusal}
            raise Refusal(_("Row %(line)s: %(cause)s") % facts) from None
    if not found:
        raise Refusal(_("The file names no record."))
    return np.array(list(found.items()), dtype=np.int64)


def _place(sheet: Sheet, names: Iterable[str | None]) -> int | None:
    """Of the first of these columns that the sheet has."""
    places = {_plain(name): at for at, name in enumerate(sheet.columns)}
    wanted = (_plain(name) for name in names if name)
    return next((places[name] for name in wanted if name in places), None)


def _plain(header: str) -> str:
    return re.sub(r"[\s-]+", "_", header.strip().casefold())
