"""Writes a workbook in which every cell is text."""

import shutil
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from catalog import temporary
from catalog.errors import Refusal
from catalog.files.sheet import excerpt
from catalog.files.wording import _

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767


def write_xlsx(
    file: BinaryIO, columns: Sequence[str], rows: Iterable[Sequence[str]]
) -> None:
    if len(columns) > MAX_COLUMNS:
        raise _too_large()
    # Built aside, because closing a workbook after a refusal would leave a valid but
    # incomplete file.
    with temporary.folder() as folder:
        path = folder / "table.xlsx"
        with Workbook(
            path, {"constant_memory": True, "tmpdir": str(folder), "use_zip64": True}
        ) as book:
            _fill(book, columns, rows)
        with path.open("rb") as built:
            shutil.copyfileobj(built, file)


def _too_large() -> Refusal:
    message = _(
        "An Excel sheet holds at most %(rows)s rows and %(columns)s columns. Choose "
        ".csv or .jsonl instead."
    )
    return Refusal(message % {"rows": f"{MAX_ROWS:,}", "columns": f"{MAX_COLUMNS:,}"})


def _fill(
    book: Workbook, columns: Sequence[str], rows: Iterable[Sequence[str]]
) -> None:
    sheet = book.add_worksheet()
    text, heading = (
        book.add_format({"num_format": "@"}),
        book.add_format({"num_format": "@", "bold": True}),
    )
    # So an id typed into an empty cell stays text too.
    sheet.set_column(0, max(len(columns) - 1, 0), 18, text)
    sheet.freeze_panes(1, 0)
    for row, cells in enumerate(chain([columns], rows)):
        if row == MAX_ROWS:
            raise _too_large()
        for column, cell in enumerate(cells):
            # Excel counts an emoji as two.
            if len(cell.encode("utf-16-le")) // 2 > MAX_CELL_LENGTH:
                message = _(
                    "Row %(row)s, column %(name)s is longer than the 32,767 characters "
                    "that an Excel cell holds. Choose .csv or .jsonl instead."
                )
                raise Refusal(
                    message % {"row": row + 1, "name": excerpt(columns[column])}
                )
            if cell:
                _write_text(sheet, row, column, cell, text if row else heading)


def _write_text(
    sheet: Worksheet, row: int, column: int, cell: str, style: Format
) -> None:
    if cell.startswith("<r>") and cell.endswith("</r>"):
        # xlsxwriter takes such a string for its own rich-text markup and copies it into
        # the XML unescaped.
        sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:], style)
    else:
        sheet.write_string(row, column, cell, style)
