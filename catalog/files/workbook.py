"""Excel and OpenDocument workbooks: one sheet to a grid of cells."""

import io
import zipfile
import zlib

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.decoding import find_flaw
from catalog.files.layout import Grid
from catalog.files.sheet import as_text, excerpt

_ZIP_ERRORS = (EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


def read_workbook(raw: bytes, sheet: str | None, notes: list[str]) -> Grid:
    try:
        _check_unpacked_size(raw)
        with CalamineWorkbook.from_filelike(io.BytesIO(raw)) as book:
            chosen = _named_sheet(book, sheet) if sheet else _only_sheet(book, notes)
            last_row, last_column = chosen.end or (0, 0)
            limits.check_cells((last_row + 1) * (last_column + 1))
            grid = [
                [as_text(value) for value in row]
                for row in chosen.to_python(skip_empty_area=False)
            ]
    except PasswordError as error:
        raise Refusal(
            "The workbook is protected by a password. Save a copy without one."
        ) from error
    except (CalamineError, OSError, ValueError, OverflowError, *_ZIP_ERRORS) as error:
        if "Cell limit exceeded" in str(error):
            raise limits.too_many_cells() from error
        raise Refusal(
            f"The workbook cannot be read ({error}). If it is damaged, save it again; "
            "if it is text, name it .csv."
        ) from error
    for number, cells in enumerate(grid, start=1):
        if flaw := find_flaw("".join(cells)):
            raise Refusal(f"Row {number} holds {flaw[1]}. Remove it.")
    return grid


def _check_unpacked_size(raw: bytes) -> None:
    if raw.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(raw)) as packed:
            limits.check_bytes(sum(member.file_size for member in packed.infolist()))
            # The sizes are the file's own claim, and a part that is really longer fails
            # its checksum.
            if damaged := packed.testzip():
                raise zipfile.BadZipFile(f"{excerpt(damaged)} is damaged")


def _named_sheet(book: CalamineWorkbook, wanted: str) -> CalamineSheet:
    for name in book.sheet_names:
        if name.strip().casefold() == wanted.strip().casefold():
            return book.get_sheet_by_name(name)
    raise Refusal(
        f"There is no sheet {excerpt(wanted)}. Give --sheet one of "
        f"{_listed(book.sheet_names)}."
    )


def _only_sheet(book: CalamineWorkbook, notes: list[str]) -> CalamineSheet:
    worksheets = [
        sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
    ]
    hidden = [
        sheet.name for sheet in worksheets if sheet.visible != SheetVisibleEnum.Visible
    ]
    visible = (
        book.get_sheet_by_name(sheet.name)
        for sheet in worksheets
        if sheet.name not in hidden
    )
    used = [sheet for sheet in visible if sheet.height]
    about_hidden = (
        f"Hidden sheets ({_listed(hidden)}) are read only when named with --sheet."
        if hidden
        else ""
    )
    if not used:
        raise Refusal(f"The workbook is empty. {about_hidden}".strip())
    if len(used) > 1:
        names = _listed([sheet.name for sheet in used])
        raise Refusal(
            f"The workbook has several sheets with data: {names}. Choose one with "
            "--sheet."
        )
    if hidden:
        notes.append(about_hidden)
    return used[0]


def _listed(names: list[str]) -> str:
    return ", ".join(map(excerpt, names))
