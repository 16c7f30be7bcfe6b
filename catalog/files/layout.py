"""From a grid of cells, laid out for people, to a clean table."""

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.header import Row, find_header, may_be_record, starts_with_units
from catalog.files.sheet import Sheet, excerpt, name_columns
from catalog.files.totals import is_labelled_total, is_total
from catalog.files.wording import _

Grid = list[list[str]]
"""Every row from the first, empty ones included, so that positions give row numbers."""


def sheet_from_grid(grid: Grid, header_row: int | None, notes: list[str]) -> Sheet:
    rows = [
        Row(number, cells)
        for number, cells in enumerate(grid, start=1)
        if any(map(str.strip, cells))
    ]
    if not rows:
        raise Refusal(_("The file is empty: none of its cells has a value."))
    header, body = _split(rows, header_row, notes)
    body = _without_totals(_without_repeats(header, body, notes), notes)
    _refuse_extra_cells(header, body)
    _note_oddities(header, body, notes)
    kept = _used_positions(header, body)
    limits.check_shape(len(body), len(kept))
    columns = name_columns(
        {position: header.cells[position] for position in kept},
        notes if header.number else [],
    )
    if len(columns) == 1:
        note = _(
            "Read as one column, %(name)s. To split a text file, choose the delimiter."
        )
        notes.append(note % {"name": excerpt(columns[0])})
    return Sheet(
        columns,
        [_pick(row.cells, kept) for row in body],
        [row.number for row in body],
        notes,
    )


def _split(
    rows: list[Row], header_row: int | None, notes: list[str]
) -> tuple[Row, list[Row]]:
    index = _header_index(rows, header_row, notes) if header_row != 0 else None
    if index is None:
        return Row(0, [""] * max(len(row.cells) for row in rows)), rows
    return rows[index], rows[index + 1 :]


def _header_index(
    rows: list[Row], header_row: int | None, notes: list[str]
) -> int | None:
    if header_row is not None:
        if header_row in (numbers := [row.number for row in rows]):
            return numbers.index(header_row)
        message = _(
            "Row %(row)s is empty or outside the table, so it is no header row."
        )
        raise Refusal(message % {"row": header_row}, "header_row")
    index = find_header(rows)
    if index is None:
        note = _(
            "Row %(row)s looks like a record, so the file was read without a header. "
            "If it names the columns, choose it as the header row."
        )
    elif index:
        note = _(
            "The column names were taken from row %(row)s, and the text above it "
            "(%(text)s) was skipped. If that is wrong, choose the header row."
        )
    elif may_be_record(rows):
        note = _(
            "Row %(row)s (%(text)s) was taken for the column names. If it is a record, "
            "choose 0 as the header row."
        )
    else:
        return index
    text = excerpt(" ".join(rows[0].cells))
    notes.append(note % {"row": rows[index or 0].number, "text": text})
    return index


def _without_repeats(header: Row, body: list[Row], notes: list[str]) -> list[Row]:
    """Files that were joined end to end repeat their header.

    In a single column, it may just be a value.
    """
    repeats = [row.number for row in body if row.cells == header.cells]
    if not repeats or header.filled < 2:
        return body
    note = _("Rows that repeat the column names were skipped: %(rows)s.")
    notes.append(note % {"rows": _listed(repeats)})
    return [row for row in body if row.cells != header.cells]


def _without_totals(body: list[Row], notes: list[str]) -> list[Row]:
    if body and is_total(body[-1], body[:-1]):
        note = _("Row %(row)s holds totals, and was skipped.")
        notes.append(note % {"row": body[-1].number})
        return body[:-1]
    return body


def _refuse_extra_cells(header: Row, body: list[Row]) -> None:
    width = len(header.cells)
    # Even an empty extra cell betrays shifted values, unless every row ends with the
    # same spare separator.
    uniform = width > 1 and len({len(row.cells) for row in body}) == 1
    for row in body:
        if len(row.cells) > width and (
            not uniform or any(map(str.strip, row.cells[width:]))
        ):
            message = _(
                "Row %(row)s has more cells (%(cells)s) than the header in row "
                "%(header)s (%(width)s). Put quotes around any value that holds the "
                "separator, or choose the delimiter (none for a single column) or the "
                "header row."
            )
            facts = {"row": row.number, "cells": len(row.cells), "width": width}
            raise Refusal(
                message % (facts | {"header": header.number}), "delimiter", "header_row"
            )


def _note_oddities(header: Row, body: list[Row], notes: list[str]) -> None:
    named = max(
        (position + 1 for position, name in enumerate(header.cells) if name.strip()),
        default=0,
    )
    if short := [row.number for row in body if len(row.cells) < named]:
        note = _(
            "Rows with fewer cells than the header were filled with blanks: %(rows)s."
        )
        notes.append(note % {"rows": _listed(short)})
    if starts_with_units(body):
        note = _(
            "Row %(row)s may be a row of units. It was kept: delete it if it is no "
            "record."
        )
        notes.append(note % {"row": body[0].number})
    if body and is_labelled_total(body[-1]):
        note = _(
            "Row %(row)s may be a row of totals. It was kept: delete it if it is no "
            "record."
        )
        notes.append(note % {"row": body[-1].number})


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


def _listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers[:5])) + (
        f"… ({len(numbers):,})" if numbers[5:] else ""
    )
