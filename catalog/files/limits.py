"""How large a table may be.

Each limit is checked before the memory that it guards is spent.
"""

from catalog.errors import Refusal

MAX_BYTES = 2**30
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2000
MAX_CELLS = 100_000_000
MAX_CELL_LENGTH = 1_000_000
MAX_NAME_LENGTH = 1000
MAX_DEPTH = 100


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise Refusal(
            f"Unpacked, the file holds more than the limit of {MAX_BYTES // 2**20:,} "
            "MB. Split it into several files."
        )


def check_shape(rows: int, columns: int = 1) -> None:
    """Empty cells count, since a table holds them too."""
    if columns > MAX_COLUMNS:
        raise Refusal(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Remove some."
        )
    if rows > MAX_ROWS:
        raise Refusal(
            f"The table has more than the limit of {MAX_ROWS:,} rows. Split it into "
            "several files."
        )
    check_cells(rows * columns)


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise too_many_cells()


def too_many_cells() -> Refusal:
    return Refusal(
        f"The table spans more than the limit of {MAX_CELLS:,} cells, empty ones "
        "included. Remove any stray cell far from the rest, or split the file."
    )


def too_long(place: str) -> Refusal:
    return Refusal(
        f"{place} has a cell of more than the limit of {MAX_CELL_LENGTH:,} "
        "characters. Shorten it."
    )


def too_deep(subject: str) -> Refusal:
    return Refusal(f"{subject} is nested too deeply: the limit is {MAX_DEPTH} levels.")
