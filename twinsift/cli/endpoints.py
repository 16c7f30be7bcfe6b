"""Where a command reads and writes a table: a file, a database, or "-"."""

import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from tempfile import TemporaryFile
from typing import Any

from django.conf import settings

from catalog import temporary
from catalog.errors import Refusal
from catalog.files.reading import read_table
from catalog.files.sheet import Sheet
from catalog.files.writing import check_destination, save_table, write_table

STANDARD = "-"


def is_url(place: str) -> bool:
    return bool(re.match(r"[a-z][\w+]+://", place))


def read(
    place: str,
    file_type: str | None,
    table: str | None,
    query: str | None,
    **reading: Any,
) -> tuple[str, Sheet]:
    """A name for it, and its content."""
    if is_url(place):
        from catalog.files.databases import read_database

        return table or "query", read_database(place, table, query)
    name = "input" if place == STANDARD else PurePath(place).name
    if file_type or place == STANDARD:
        packed = ".gz" if name.endswith(".gz") else ""
        name = f"{name.removesuffix(packed)}.{file_type or 'csv'}{packed}"
    if place != STANDARD:
        return name, read_table(Path(place), name=name, **reading)
    with temporary.folder() as folder:
        with (path := folder / name).open("wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
        return name, read_table(path, **reading)


@dataclass
class Destination:
    """Refuses at once what it could not write later."""

    out: str
    out_table: str | None
    out_type: str | None
    raw: bool

    def __post_init__(self) -> None:
        if self.out_type and self.out != STANDARD:
            raise Refusal(
                "--out-type is for standard output. A file's name gives its type."
            )
        if is_url(self.out):
            from catalog.files.databases import check_table

            check_table(self.out, self.out_table)
        elif self.out_table:
            raise Refusal("--out-table needs a database's URL as --out.")
        elif self.out != STANDARD:
            check_destination(Path(self.out))

    def write(self, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
        """Says where."""
        if self.out_table:
            from catalog.files.databases import write_database

            write_database(self.out, self.out_table, columns, rows)
            return f"the table {self.out_table}"
        if self.out != STANDARD:
            save_table(Path(self.out), columns, rows, raw=self.raw)
            return self.out
        # In full first, so that a failure gives no rows at all.
        with TemporaryFile(dir=settings.HOME) as file:
            write_table(file, f".{self.out_type or 'csv'}", columns, rows, raw=self.raw)
            file.seek(0)
            shutil.copyfileobj(file, sys.stdout.buffer)
        return "to standard output"
