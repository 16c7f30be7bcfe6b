"""Which row of a grid holds the column names."""

import re
from statistics import median_high
from typing import NamedTuple

from catalog.errors import Refusal

ROWS_EXAMINED = 60
_NUMBER_OR_DATE = re.compile(r"\s*[-+]?\d[\d\s.,:/-]*")


class Row(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def find_header(rows: list[Row]) -> int:
    """The header's index among the non-empty rows: the first that is not a title or an
    export's details.
    """
    rows = rows[:ROWS_EXAMINED]
    usual = median_high(row.filled for row in rows[len(rows) // 2 :])
    index = _after_preamble(rows)
    while index + 1 < len(rows) and _is_title(rows[index:], usual):
        index += 1
    if not _looks_like_data(rows[index:]):
        return index
    first, found = rows[0], rows[index]
    if index:
        raise Refusal(
            f"Row {found.number} has {found.filled} values and looks like data, but "
            f"row {first.number} names only {first.filled} of the columns. Check "
            "--delimiter, or give --header-row with the number of the row that holds "
            "the column names (0 if there is none)."
        )
    raise Refusal(
        f"Row {first.number} looks like data, not column names. Add a header, or give "
        "--header-row 0 to read the file without one. If these are the names, give "
        f"--header-row {first.number}."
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
    cells = _cells_above_numbers(rows)
    return bool(cells) and all(map(_NUMBER_OR_DATE.fullmatch, cells))


def _cells_above_numbers(rows: list[Row]) -> list[str]:
    """What the first row holds in the columns that, below it, hold only numbers or
    dates.
    """
    top, *body = rows
    cells = []
    for position, cell in enumerate(top.cells):
        below = (row.cells[position] for row in body if position < len(row.cells))
        values = [value for value in below if value.strip()]
        if cell.strip() and values and all(map(_NUMBER_OR_DATE.fullmatch, values)):
            cells.append(cell)
    return cells
