"""How a cell names photos: by relative paths or web addresses."""

import json
import re
from collections.abc import Mapping

from dedup_engine.schema import Kind
from dedup_engine.table import Table
from dedup_engine.values.text import is_missing

MOST_PER_CELL = 50
# Commas and spaces also occur inside addresses and file names, so they separate only
# before or after a whole one.
_SEPARATOR = re.compile(
    r"""(?ix) [|\n] | [,;]\s | [,;\s](?=['"]?https?://) | (?<=['"]),
    | (?:(?<=\.jpg)|(?<=\.png)|(?<=\.gif)|(?<=\.jpeg)|(?<=\.webp))[,;\s]"""
)


def is_url(reference: str) -> bool:
    return reference.lower().startswith(("http://", "https://"))


def split_references(cell: str) -> list[str]:
    """The distinct photos of a JSON or delimited list, in order."""
    try:
        items = json.loads(cell) if cell.lstrip().startswith("[") else None
    except (ValueError, RecursionError):
        items = None
    if items is None or not all(isinstance(item, str) for item in items):
        items = [item.strip(" \t\r\"'[],;") for item in _SEPARATOR.split(cell)]
    return list(dict.fromkeys(item.strip() for item in items if not is_missing(item)))[
        :MOST_PER_CELL
    ]


def photo_columns(table: Table, kinds: Mapping[str, Kind]) -> list[str]:
    return sorted(
        column for column in table.columns if kinds.get(column) == Kind.photos
    )


def record_photos(table: Table, kinds: Mapping[str, Kind]) -> list[list[str]]:
    """Each record's references, from all its photo columns."""
    columns = [table.columns[column] for column in photo_columns(table, kinds)]
    return [
        [found for cells in columns for found in split_references(cells[row])]
        for row in range(len(table))
    ]


def rename_photos(
    table: Table, kinds: Mapping[str, Kind], names: Mapping[str, str]
) -> Table:
    """A copy of the table in which each photo in `names` goes by its new name."""

    def renamed(cell: str) -> str:
        found = list(
            dict.fromkeys(
                names.get(reference, reference) for reference in split_references(cell)
            )
        )
        return json.dumps(found, ensure_ascii=False) if found else ""

    changed = {
        column: list(map(renamed, table.columns[column]))
        for column in photo_columns(table, kinds)
    }
    return Table(table.ids, table.sources, table.columns | changed)
