"""Which row of a grid holds the column names."""

import re
from collections.abc import Iterator
from statistics import median_high
from typing import NamedTuple

from catalog.errors import Refusal
from catalog.files.wording import _
from dedup_engine.schema import is_known_header
from dedup_engine.values.headers import meaning_of

ROWS_EXAMINED = 60
_NUMBER_OR_DATE = re.compile(r"\s*[-+]?\d[\d\s.,:/-]*")


class Row(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def find_header(rows: list[Row]) -> int | None:
    """The header's index among the non-empty rows: the first that is not a title or an
    export's details. None if all the rows are records.
    """
    rows = rows[:ROWS_EXAMINED]
    usual = median_high(row.filled for row in rows[len(rows) // 2 :])
    index = _after_preamble(rows)
    while index + 1 < len(rows) and _is_title(rows[index:], usual):
        index += 1
    if not _looks_like_data(rows[index:]):
        return index
    first, found = rows[0], rows[index]
    if not index or (
        len(first.cells) == len(found.cells) and not names_columns(first.cells)
    ):
        return None
    message = _(
        "Row %(row)s looks like data, but row %(first)s names only %(named)s of its "
        "%(filled)s values. Choose the delimiter (none for a single column), or the "
        "header row (0 if there is none)."
    )
    facts = {"row": found.number, "first": first.number, "named": first.filled}
    raise Refusal(
        message % (facts | {"filled": found.filled}), "delimiter", "header_row"
    )


def names_columns(cells: list[str]) -> bool:
    """Whether half of the cells are brief, and have a word that headers use."""
    filled = [cell for cell in cells if cell.strip()]
    known = sum(
        len(cell.split()) <= 3
        and not re.search(r"@|/|^\W*\d", cell)
        and bool(is_known_header(cell) or meaning_of(cell))
        for cell in filled
    )
    return 2 * known >= len(filled) > 0


def may_be_record(rows: list[Row]) -> bool:
    """Whether nothing tells the first row from those below it."""
    columns = list(_columns(rows[:ROWS_EXAMINED]))
    return (
        bool(columns)
        and not names_columns(rows[0].cells)
        and all(_shape(cell) in map(_shape, values) for cell, values in columns)
    )


def starts_with_units(body: list[Row]) -> bool:
    """Whether the first row has words or signs, and never a number, above the columns
    of numbers.
    """
    cells = _cells_above_numbers(body[:ROWS_EXAMINED]) if len(body) > 2 else []
    return bool(cells) and not any(map(_NUMBER_OR_DATE.match, cells))


def _after_preamble(rows: list[Row]) -> int:
    """Skips a block of narrower rows that an empty row sets apart from the table."""
    widest = 0
    for index, row in enumerate(rows[:15]):
        after_gap = index > 0 and row.number > rows[index - 1].number + 1
        if (
            after_gap
            and row.filled > widest
            and _fills_every_column(rows[index:])
            and not _has_number(row)
        ):
            return index
        widest = max(widest, row.filled)
    return 0


def _is_title(rows: list[Row], usual: int) -> bool:
    row, below = rows[:2]
    # An unnamed index beside one named column.
    if len(row.cells) == 2 and not row.cells[0].strip():
        return False
    is_mostly_undivided = 2 * sum(len(one.cells) == 1 for one in rows) > len(rows)
    if len(row.cells) == 1 and (
        is_mostly_undivided or any(cell.startswith(" ") for cell in below.cells[1:])
    ):
        return False  # it names a single column, of values such as "Lee, Ada"
    if (
        row.filled == 1
        and below.filled > 1
        and _fills_every_column(rows[1:])
        and not _has_number(below)
    ):
        return True
    return row.filled * 2 <= usual


def _fills_every_column(rows: list[Row]) -> bool:
    return rows[0].filled == max(row.filled for row in rows)


def _has_number(row: Row) -> bool:
    return any(map(_NUMBER_OR_DATE.fullmatch, row.cells))


def _looks_like_data(rows: list[Row]) -> bool:
    """One name above a column of numbers is enough to make a header."""
    if len(rows) == 1:
        return _has_number(rows[0])
    if cells := _cells_above_numbers(rows):
        return all(map(_NUMBER_OR_DATE.fullmatch, cells))
    # Joined files repeat their header, which is no value of the column.
    rows = [rows[0], *(row for row in rows if row.cells != rows[0].cells)]
    columns = list(_columns(rows))
    alike = [
        cell
        for cell, values in columns
        if cell in values or _shape(cell) in map(_shape, values)
    ]
    return (
        not names_columns(rows[0].cells)
        and 3 * len(alike) >= 2 * len(columns)
        and any(_is_value(cell, values) for cell, values in columns if cell in alike)
    )


def _is_value(cell: str, values: list[str]) -> bool:
    """It recurs, or it is more than the one plain word that any header could be."""
    return cell in values or bool(re.search(r"\w\s+\w|@|://|\d", cell))


def _shape(cell: str) -> tuple[object, ...]:
    text = cell.strip()
    signs = (bool(re.search(sign, text)) for sign in (r"\d", r"\s", "@", "://", "_"))
    return *signs, text[:1].isupper(), text.isupper()


def _columns(rows: list[Row]) -> Iterator[tuple[str, list[str]]]:
    """Each filled cell of the first row, with the values below it."""
    top, *body = rows
    for position, cell in enumerate(top.cells):
        below = (row.cells[position] for row in body if position < len(row.cells))
        if cell.strip() and (values := [value for value in below if value.strip()]):
            yield cell, values


def _cells_above_numbers(rows: list[Row]) -> list[str]:
    """What the first row holds in the columns that, below it, hold only numbers or
    dates.
    """
    return [
        cell
        for cell, values in _columns(rows)
        if all(map(_NUMBER_OR_DATE.fullmatch, values))
    ]
