"""A dataset's own export, imported again: it must change only what someone has edited
in it.
"""

from dataclasses import replace
from pathlib import PurePath

from django.utils.translation import gettext as _

from catalog.datasets.columns import CLUSTER_ID
from catalog.files.sheet import Sheet
from catalog.files.writing import escape, unescape
from catalog.models import Dataset
from catalog.models.datasets import ID

SAMPLE = 200


def as_stored(dataset: Dataset, sheet: Sheet, file_name: str) -> Sheet:
    """An export without what exporting added to it. Any other sheet as it is."""
    if not _is_own(dataset, sheet):
        return sheet
    rows = [row[:-1] for row in sheet.rows]
    is_raw = any(
        cell[:1] != "'" and escape(cell) != cell for row in rows for cell in row
    )
    read = (
        unescape
        if {".csv", ".tsv"} & set(PurePath(file_name.lower()).suffixes) and not is_raw
        else str
    )
    return replace(
        sheet,
        columns=list(map(read, sheet.columns[:-1])),
        rows=[list(map(read, row)) for row in rows],
        notes=[
            *sheet.notes,
            _("This is the dataset’s own export, so its cluster ids were left out."),
        ],
    )


def _is_own(dataset: Dataset, sheet: Sheet) -> bool:
    """It has the dataset's columns and then cluster ids, most of which its records
    still have.
    """
    names, kinds = ([column[at] for column in dataset.columns] for at in (0, 1))
    if not names or list(map(unescape, sheet.columns)) != [*names, CLUSTER_ID]:
        return False
    rows, live = (
        sheet.rows[:: len(sheet.rows) // SAMPLE + 1],
        dataset.memberships.filter(generation=dataset.generation),
    )
    found = live.filter(
        cluster__in=[
            row[-1] for row in rows if row[-1].isdecimal() and len(row[-1]) < 18
        ]
    )
    known = {
        (key if ID in kinds else "", str(cluster))
        for key, cluster in found.values_list("record__key", "cluster")
    }
    given = (
        (unescape(row[kinds.index(ID)]) if ID in kinds else "", row[-1]) for row in rows
    )
    return 2 * sum(pair in known for pair in given) > len(rows)
