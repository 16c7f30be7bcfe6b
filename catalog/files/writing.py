"""Writes a table of text as CSV, TSV, XLSX, JSON Lines or Parquet."""

import codecs
import csv
import json
import os
import re
import shutil
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from catalog import temporary
from catalog.bulk import batches
from catalog.errors import Refusal
from catalog.files.xlsx import write_xlsx

ROWS_PER_GROUP = 50_000
WRITABLE = {
    ".csv": "text/csv; charset=utf-8",
    ".tsv": "text/tab-separated-values; charset=utf-8",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".jsonl": "application/x-ndjson",
    ".parquet": "application/vnd.apache.parquet",
}


def write_table(
    file: BinaryIO,
    suffix: str,
    columns: Sequence[str],
    rows: Iterable[Sequence[str]],
    *,
    raw: bool = False,
) -> None:
    """Streams the rows and leaves the file open.

    Unless `raw`, formulas in CSV and TSV are escaped.
    """
    suffix = _known_suffix(suffix)
    if suffix == ".xlsx":
        write_xlsx(file, columns, rows)
    elif suffix == ".parquet":
        _write_parquet(file, columns, rows)
    elif suffix == ".jsonl":
        for row in rows:
            file.write(
                json.dumps(
                    dict(zip(columns, row, strict=True)), ensure_ascii=False
                ).encode()
                + b"\n"
            )
    else:
        writer = csv.writer(
            codecs.getwriter("utf-8")(file), delimiter="\t" if suffix == ".tsv" else ","
        )
        writer.writerows(
            row if raw else map(escape, row) for row in chain([columns], rows)
        )


def _write_parquet(
    file: BinaryIO, columns: Sequence[str], rows: Iterable[Sequence[str]]
) -> None:
    """Every column is text, and an empty cell is null."""
    schema = pa.schema(dict.fromkeys(columns, pa.string()))
    with ParquetWriter(file, schema) as writer:
        for some in batches(rows, ROWS_PER_GROUP):
            cells = [[cell or None for cell in one] for one in zip(*some, strict=True)]
            writer.write_table(pa.table(cells, schema=schema))


def save_table(
    path: Path,
    columns: Sequence[str],
    rows: Iterable[Sequence[str]],
    *,
    raw: bool = False,
) -> None:
    """The file appears whole or not at all; after a failure, an earlier one is
    untouched.
    """
    check_destination(path)
    target = path.resolve()
    try:
        with temporary.replacing(target) as file:
            if target.exists():
                shutil.copymode(target, file.name)
            write_table(file, path.suffix, columns, rows, raw=raw)
    except OSError as error:
        raise Refusal(f"Cannot write {path}: {error.strerror}.") from error


def check_destination(path: Path) -> None:
    """Refuses now what `save_table` would refuse, before any long work."""
    target = Path(os.path.realpath(path))
    try:
        if target.is_dir():
            raise Refusal(
                f"Cannot write {path}: it is a folder. Name a file, such as "
                f"{path / 'clusters.csv'}."
            )
        _known_suffix(path.suffix)
        if not target.parent.is_dir():
            raise Refusal(
                f"Cannot write {path}: the folder {target.parent} does not exist."
            )
        if os.path.lexists(target) and not (
            target.is_file() and os.access(target, os.W_OK)
        ):
            raise Refusal(
                f"Cannot write {path}: it is read-only or not an ordinary file."
            )
        TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise Refusal(f"Cannot write {path}: {error.strerror}.") from error


def _known_suffix(suffix: str) -> str:
    if suffix.lower() not in WRITABLE:
        kind = f"a {suffix} file" if suffix else "a file with no suffix"
        raise Refusal(
            f"Cannot write {kind}. End the name with one of {', '.join(WRITABLE)}."
        )
    return suffix.lower()


# Text that already has apostrophes before its formula gets one more, which makes
# escaping reversible.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-+=@＝＋－＠])")
_HARMLESS = re.compile(
    r"'*\s*[-+](?:(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)?\s*"
)


def escape(cell: str) -> str:
    """Spares signed numbers and a lone dash.

    "+7 912 345-67-89" is escaped: a spreadsheet would try to work it out.
    """
    return f"'{cell}" if _would_run(cell) else cell


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _would_run(cell) else cell


def _would_run(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _HARMLESS.fullmatch(cell)
