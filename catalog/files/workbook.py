"""Excel and OpenDocument workbooks: one sheet to a grid of cells."""

import io
import re
import warnings
import zipfile
import zlib
from itertools import chain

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
from catalog.files.decoding import check_row
from catalog.files.layout import Grid
from catalog.files.sheet import excerpt
from catalog.files.wording import _
from dedup_engine.values.typed import as_text

_ZIP_ERRORS = (EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
_CODE_FORMAT = re.compile(r'(?=.*00)(?:0|"[^"]*"|\\.|[- ()])+')
_HAS_CODE_FORMAT = re.compile(rb'formatCode="[^"#.]*00[^"#.]*"')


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
        _restore_zeros(raw, chosen.name, grid)
    except PasswordError as error:
        raise Refusal(
            _("The workbook is protected by a password. Save a copy without one.")
        ) from error
    except (CalamineError, OSError, ValueError, OverflowError, *_ZIP_ERRORS) as error:
        if "Cell limit exceeded" in str(error):
            raise limits.too_many_cells() from error
        message = _(
            "The workbook cannot be read (%(cause)s). If it is damaged, save it again; "
            "if it is text, name it .csv."
        )
        raise Refusal(message % {"cause": error}) from error
    return [check_row(number, cells) for number, cells in enumerate(grid, start=1)]


def _restore_zeros(raw: bytes, sheet: str, grid: Grid) -> None:
    """Show a whole number as its format does, where that is a code's, such as 00000.

    Calamine knows no formats, so a workbook that has such a one is read again.
    """
    styles = raw.startswith(b"PK") and zipfile.Path(io.BytesIO(raw), "xl/styles.xml")
    if not (
        styles and styles.exists() and _HAS_CODE_FORMAT.search(styles.read_bytes())
    ):
        return
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # of features that it cannot save
        book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
        book[sheet].reset_dimensions()
        for cell in chain.from_iterable(book[sheet].iter_rows()):
            if isinstance(cell.value, int | float):
                row, at = grid[cell.row - 1], cell.column - 1
                if row[at].isdecimal() and _CODE_FORMAT.fullmatch(cell.number_format):
                    row[at] = _as_shown(row[at], cell.number_format)


def _as_shown(number: str, form: str) -> str:
    parts = re.findall(r'"[^"]*"|\\?.', form)
    padded = number.zfill(parts.count("0"))
    spare = len(padded) - parts.count("0") + 1
    digits = [padded[:spare], *padded[spare:]]
    return "".join(
        digits.pop(0) if part == "0" else part.strip('"\\') for part in parts
    )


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
    message = _("There is no sheet %(name)s. Choose one of %(names)s.")
    raise Refusal(
        message % {"name": excerpt(wanted), "names": _listed(book.sheet_names)}, "sheet"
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
    if hidden:
        note = _("Hidden sheets (%(names)s) are read only when chosen.")
        notes.append(note % {"names": _listed(hidden)})
    if not used:
        raise Refusal(" ".join([_("The workbook is empty."), *notes]))
    if len(used) > 1:
        message = _("The workbook has several sheets with data: %(names)s. Choose one.")
        raise Refusal(message % {"names": _listed([one.name for one in used])}, "sheet")
    return used[0]


def _listed(names: list[str]) -> str:
    return ", ".join(map(excerpt, names))
