"""An export, imported again: it must change only what someone has edited in it."""

from collections import defaultdict
from dataclasses import replace
from pathlib import PurePath

from django.utils.translation import gettext as _

from catalog.datasets.columns import CLUSTER_ID
from catalog.files.sheet import Sheet
from catalog.files.spool import spooled
from catalog.files.writing import escape, unescape
from catalog.imports.identity import is_made_up
from catalog.models import Dataset
from catalog.records.search import search

SAMPLE = 200


def as_stored(dataset: Dataset, sheet: Sheet, file_name: str) -> Sheet:
    """An export without what exporting added to it. Any other sheet as it is."""
    is_text = {".csv", ".tsv"} & set(PurePath(file_name.lower()).suffixes)
    if is_text and _is_escaped(dataset, sheet):
        rows = [list(map(unescape, row)) for row in sheet.rows]
        sheet = replace(sheet, columns=list(map(unescape, sheet.columns)), rows=rows)
    if not _is_own(dataset, sheet):
        return sheet
    at = sheet.columns.index(CLUSTER_ID)
    note = _("This is the dataset’s own export, so its cluster ids were left out.")
    return replace(
        sheet,
        columns=sheet.columns[:at] + sheet.columns[at + 1 :],
        rows=spooled(row[:at] + row[at + 1 :] for row in sheet.rows),
        notes=[*sheet.notes, note],
    )


def _is_escaped(dataset: Dataset, sheet: Sheet) -> bool:
    """Whether it is an export, of any dataset, that was not raw.

    One whose cluster ids were cut out is known by the dataset's having its values.
    """
    escaped = [
        cell
        for row in (sheet.columns, *sheet.rows)
        for cell in row
        if cell[:1] == "'" and unescape(cell) != cell
    ]
    if not escaped:
        return False
    if CLUSTER_ID in sheet.columns:
        bare = sum(
            cell[:1] != "'" and escape(cell) != cell
            for row in sheet.rows
            for cell in row
        )
        return bare <= len(escaped)
    return bool(dataset.pk) and any(
        unescape(cell) in (version.typed or version.values).values()
        for cell in escaped[:5]
        for version in search(dataset, cell)[:SAMPLE]
    )


def _is_own(dataset: Dataset, sheet: Sheet) -> bool:
    """It has cluster ids, most of which its records have in the dataset."""
    if not dataset.columns or CLUSTER_ID not in sheet.columns:
        return False
    at = sheet.columns.index(CLUSTER_ID)
    rows = sheet.rows[:: len(sheet.rows) // SAMPLE + 1]
    numbers = [row[at] for row in rows if row[at].isdecimal() and len(row[at]) < 18]
    live = dataset.live_memberships.filter(cluster__in=numbers)
    members: dict[str, set[str]] = defaultdict(set)
    for cluster, key in live.values_list("cluster", "record__key"):
        members[str(cluster)].add(key)
    headers = {name for name, _kind in dataset.columns} | {CLUSTER_ID}
    headers.update(dataset.mapped_headers)
    is_ours = headers.issuperset(sheet.columns)
    known = sum(
        any(
            is_ours if is_made_up(key) else key in row[:at] + row[at + 1 :]
            for key in members[row[at]]
        )
        for row in rows
    )
    return 2 * known > len(rows)
