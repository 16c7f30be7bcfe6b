"""How a cell names photos: by relative paths or web addresses."""

import json
import re
from collections.abc import Mapping

from dedup_engine.schema import PICTURE_TYPES, Kind
from dedup_engine.statistics.table import Statistics
from dedup_engine.statistics.tokens import TokenSets
from dedup_engine.table import Table
from dedup_engine.values.text import is_missing

MOST_PER_CELL = 50
_AFTER_NAME = "|".join(rf"(?<=\.{one})" for one in PICTURE_TYPES)
# Commas and spaces also occur inside addresses and file names, so they separate only
# before or after a whole one.
_SEPARATOR = re.compile(
    rf"""(?ix) [|\n] | [,;]\s | [,;\s](?=['"]?https?://) | (?<=['"]),
    | (?:{_AFTER_NAME})[,;\s]"""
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


def photo_tokens(
    table: Table, kinds: Mapping[str, Kind], statistics: Statistics
) -> TokenSets:
    columns = [table.columns[column] for column in photo_columns(table, kinds)]
    return TokenSets.read(
        lambda cells: [one for cell in cells if cell for one in split_references(cell)],
        zip([""] * len(table), *columns, strict=True),
        statistics / "photos",
    )


def references_by_cell(table: Table, kinds: Mapping[str, Kind]) -> dict[str, list[str]]:
    cells = {
        cell for name in photo_columns(table, kinds) for cell in table.columns[name]
    }
    return {cell: split_references(cell) for cell in cells}


def rename_photos(
    table: Table,
    kinds: Mapping[str, Kind],
    listed: Mapping[str, list[str]],
    names: Mapping[str, str],
) -> Table:
    """A copy of the table in which each photo in `names` goes by its new name.

    `listed` has the references of each cell.
    """
    encode = json.JSONEncoder(ensure_ascii=False).encode

    def renamed(cell: str) -> str:
        found = list(dict.fromkeys(map(names.get, listed[cell], listed[cell])))
        return encode(found) if found else ""

    changed = {
        column: list(map(renamed, table.columns[column]))
        for column in photo_columns(table, kinds)
    }
    return Table(table.ids, table.sources, table.columns | changed)
