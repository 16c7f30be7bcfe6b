"""Excel and OpenDocument workbooks: one sheet to a grid of cells."""

import io
from datetime import datetime, time, timedelta
from decimal import Decimal

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from catalog.errors import Refusal
from catalog.files.decoding import find_flaw
from catalog.files.layout import Grid
from catalog.files.sheet import excerpt


def read_workbook(raw: bytes, sheet: str | None, notes: list[str]) -> Grid:
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(raw)) as book:
            chosen = _named_sheet(book, sheet) if sheet else _only_sheet(book, notes)
            grid = [[_text(value) for value in row] for row in chosen.to_python(skip_empty_area=False)]
    except PasswordError as error:
        raise Refusal("The workbook is protected by a password. Save a copy without one.") from error
    except (CalamineError, OSError, ValueError, OverflowError) as error:
        raise Refusal(
            f"The workbook cannot be read ({error}). If it is damaged, save it again; if it is text, name it .csv."
        ) from error
    for number, cells in enumerate(grid, start=1):
        if flaw := find_flaw("".join(cells)):
            raise Refusal(f"Row {number} holds {flaw[1]}. Remove it.")
    return grid


def _named_sheet(book: CalamineWorkbook, wanted: str) -> CalamineSheet:
    for name in book.sheet_names:
        if name.strip().casefold() == wanted.strip().casefold():
            return book.get_sheet_by_name(name)
    raise Refusal(f"There is no sheet {excerpt(wanted)}. Give --sheet one of {_listed(book.sheet_names)}.")


def _only_sheet(book: CalamineWorkbook, notes: list[str]) -> CalamineSheet:
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    hidden = [sheet.name for sheet in worksheets if sheet.visible != SheetVisibleEnum.Visible]
    visible = (book.get_sheet_by_name(sheet.name) for sheet in worksheets if sheet.name not in hidden)
    used = [sheet for sheet in visible if sheet.height]
    about_hidden = f"Hidden sheets ({_listed(hidden)}) are read only when named with --sheet." if hidden else ""
    if not used:
        raise Refusal(f"The workbook is empty. {about_hidden}".strip())
    if len(used) > 1:
        names = _listed([sheet.name for sheet in used])
        raise Refusal(f"The workbook has several sheets with data: {names}. Choose one with --sheet.")
    if hidden:
        notes.append(about_hidden)
    return used[0]


def _listed(names: list[str]) -> str:
    return ", ".join(map(excerpt, names))


def _text(value: object) -> str:
    match value:
        case str():
            return value
        case bool():
            return str(value).upper()
        case float():  # the shortest digits that give this number, with no exponent and no ".0"
            return f"{Decimal(repr(value)):f}".removesuffix(".0")
        case datetime():
            return value.date().isoformat() if value.time() == time.min else value.isoformat()
        case timedelta():
            minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
            return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
