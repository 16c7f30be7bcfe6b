"""How large a table may be.

Each limit is checked before the memory that it guards is spent.
"""

from catalog.errors import Refusal
from catalog.files.wording import _

MAX_BYTES = 2**30
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2000
MAX_CELLS = 100_000_000
MAX_CELL_LENGTH = 1_000_000
MAX_NAME_LENGTH = 1000
MAX_DEPTH = 100


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        message = _(
            "Unpacked, the file holds more than %(limit)s MB. Split it into several "
            "files."
        )
        raise _past(message, MAX_BYTES // 2**20)


def check_shape(rows: int, columns: int = 1) -> None:
    """Empty cells count, since a table holds them too."""
    if columns > MAX_COLUMNS:
        raise _past(
            _("The table has more than %(limit)s columns. Remove some."), MAX_COLUMNS
        )
    if rows > MAX_ROWS:
        message = _(
            "The table has more than %(limit)s rows. Split it into several files."
        )
        raise _past(message, MAX_ROWS)
    check_cells(rows * columns)


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise too_many_cells()


def too_many_cells() -> Refusal:
    message = _(
        "The table spans more than %(limit)s cells, empty ones included. Remove any "
        "stray cell far from the rest, or split the file."
    )
    return _past(message, MAX_CELLS)


def too_long(row: int) -> Refusal:
    message = _("Row %(row)s has a cell of more than %(limit)s characters. Shorten it.")
    return _past(message, MAX_CELL_LENGTH, row=row)


def too_deep(row: int) -> Refusal:
    message = _("Row %(row)s is nested too deeply: the limit is %(limit)s levels.")
    return _past(message, MAX_DEPTH, row=row)


def _past(message: str, limit: int, **facts: object) -> Refusal:
    return Refusal(message % {"limit": f"{limit:,}", **facts})
