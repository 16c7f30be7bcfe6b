"""Writes a table of text as CSV, TSV, XLSX or JSON Lines."""

import codecs
import csv
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from catalog.errors import Refusal
from catalog.files.escaping import escape, unescape

__all__ = ["WRITABLE", "check_destination", "save_table", "unescape", "write_table"]

WRITABLE = {
    ".csv": "text/csv; charset=utf-8",
    ".tsv": "text/tab-separated-values; charset=utf-8",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".jsonl": "application/x-ndjson",
}


def write_table(
    file: BinaryIO, suffix: str, columns: Sequence[str], rows: Iterable[Sequence[str]], *, raw: bool = False
) -> None:
    """Streams the rows and leaves the file open. Unless `raw`, formulas in CSV and TSV are escaped."""
    suffix = _known_suffix(suffix)
    if suffix == ".xlsx":
        from catalog.files.xlsx import write_xlsx  # only this format pays for xlsxwriter

        write_xlsx(file, columns, rows)
    elif suffix == ".jsonl":
        for row in rows:
            file.write(json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False).encode() + b"\n")
    else:
        writer = csv.writer(codecs.getwriter("utf-8")(file), delimiter="\t" if suffix == ".tsv" else ",")
        writer.writerows(row if raw else map(escape, row) for row in chain([columns], rows))


def save_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[str]], *, raw: bool = False) -> None:
    """The file appears whole or not at all; after a failure, an earlier one is untouched."""
    check_destination(path)
    target = path.resolve()
    draft = target.with_name(f".twinsift-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            write_table(file, path.suffix, columns, rows, raw=raw)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise Refusal(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)


def check_destination(path: Path) -> None:
    """Refuses now what `save_table` would refuse, before any long work."""
    target = Path(os.path.realpath(path))
    try:
        if target.is_dir():
            raise Refusal(f"Cannot write {path}: it is a folder. Name a file, such as {path / 'clusters.csv'}.")
        _known_suffix(path.suffix)
        if not target.parent.is_dir():
            raise Refusal(f"Cannot write {path}: the folder {target.parent} does not exist.")
        if os.path.lexists(target) and not (target.is_file() and os.access(target, os.W_OK)):
            raise Refusal(f"Cannot write {path}: it is read-only or not an ordinary file.")
        TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise Refusal(f"Cannot write {path}: {error.strerror}.") from error


def _known_suffix(suffix: str) -> str:
    if suffix.lower() not in WRITABLE:
        kind = f"a {suffix} file" if suffix else "a file with no suffix"
        raise Refusal(f"Cannot write {kind}. End the name with one of {', '.join(WRITABLE)}.")
    return suffix.lower()
