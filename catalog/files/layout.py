"""From a grid of cells, laid out for people, to a clean table."""

import re

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.header import Row, find_header, starts_with_units
from catalog.files.sheet import Sheet, excerpt, name_columns

Grid = list[list[str]]
"""Every row from the first, empty ones included, so that positions give row numbers."""

_TOTAL = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|celkem|итого|всего):?", re.IGNORECASE
)


def sheet_from_grid(grid: Grid, header_row: int | None, notes: list[str]) -> Sheet:
    rows = [
        Row(number, cells)
        for number, cells in enumerate(grid, start=1)
        if any(map(str.strip, cells))
    ]
    if not rows:
        raise Refusal("The file is empty: none of its cells has a value.")
    header, body = _split(rows, header_row, notes)
    body = _without_repeats(header, body, notes)
    _refuse_extra_cells(header, body)
    _note_oddities(header, body, notes)
    kept = _used_positions(header, body)
    limits.check_shape(len(body), len(kept))
    columns = name_columns(
        {position: header.cells[position] for position in kept},
        notes if header.number else [],
    )
    if len(columns) == 1:
        notes.append(
            f"Read as one column, {excerpt(columns[0])}. To split a text file, give "
            "--delimiter."
        )
    return Sheet(
        columns,
        [_pick(row.cells, kept) for row in body],
        [row.number for row in body],
        notes,
    )


def _split(
    rows: list[Row], header_row: int | None, notes: list[str]
) -> tuple[Row, list[Row]]:
    if header_row == 0:
        return Row(0, [""] * max(len(row.cells) for row in rows)), rows
    if header_row is None:
        index = find_header(rows)
        if index:
            notes.append(
                f"The column names were taken from row {rows[index].number}, and the "
                f"text above it ({excerpt(' '.join(rows[0].cells))}) was skipped. To "
                "choose another row, give --header-row."
            )
    elif header_row in (numbers := [row.number for row in rows]):
        index = numbers.index(header_row)
    else:
        raise Refusal(
            f"Row {header_row} is empty or outside the table. Give --header-row the "
            "row of column names."
        )
    return rows[index], rows[index + 1 :]


def _without_repeats(header: Row, body: list[Row], notes: list[str]) -> list[Row]:
    """Files that were joined end to end repeat their header.

    In a single column, it may just be a value.
    """
    repeats = [row.number for row in body if row.cells == header.cells]
    if not repeats or header.filled < 2:
        return body
    notes.append(f"Skipped {_count(repeats)} repeating the column names.")
    return [row for row in body if row.cells != header.cells]


def _refuse_extra_cells(header: Row, body: list[Row]) -> None:
    width = len(header.cells)
    # Even an empty extra cell betrays shifted values, unless every row ends with the
    # same spare separator.
    uniform = width > 1 and len({len(row.cells) for row in body}) == 1
    for row in body:
        if len(row.cells) > width and (
            not uniform or any(map(str.strip, row.cells[width:]))
        ):
            raise Refusal(
                f"Row {row.number} has {len(row.cells)} cells, but the header in row "
                f"{header.number} has {width}. Put quotes around any value that holds "
                "the separator. If the separator or the header was misjudged, give "
                "--delimiter (none for a single column) or --header-row."
            )


def _note_oddities(header: Row, body: list[Row], notes: list[str]) -> None:
    named = max(
        (position + 1 for position, name in enumerate(header.cells) if name.strip()),
        default=0,
    )
    if short := [row.number for row in body if len(row.cells) < named]:
        notes.append(
            f"Found {_count(short)} with fewer cells than the header. The missing "
            "cells were left empty."
        )
    if starts_with_units(body):
        notes.append(
            f"Row {body[0].number} may be a row of units. It was kept: delete it if "
            "it is no record."
        )
    if body and _TOTAL.fullmatch(next(filter(None, map(str.strip, body[-1].cells)))):
        notes.append(
            f"Row {body[-1].number} looks like a row of totals. It was kept: delete "
            "it if it is no record."
        )


def _used_positions(header: Row, body: list[Row]) -> list[int]:
    """Columns with a name or a value."""
    unused = {
        position for position, name in enumerate(header.cells) if not name.strip()
    }
    for row in body:
        if not unused:
            break
        unused.difference_update(
            position for position, cell in enumerate(row.cells) if cell.strip()
        )
    return [position for position in range(len(header.cells)) if position not in unused]


def _pick(cells: list[str], positions: list[int]) -> list[str]:
    if len(cells) == len(positions) == positions[-1] + 1:
        return cells
    return [cells[position] if position < len(cells) else "" for position in positions]


def _count(numbers: list[int]) -> str:
    return (
        f"1 row (row {numbers[0]})"
        if len(numbers) == 1
        else f"{len(numbers):,} rows (the first is row {numbers[0]})"
    )
