"""Reads a user's file into a table of text, or refuses it with the cause."""

import gzip
import zlib
from pathlib import Path, PurePath

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.decoding import decode
from catalog.files.delimited import read_delimited
from catalog.files.layout import sheet_from_grid
from catalog.files.objects import read_json
from catalog.files.parquet import read_parquet
from catalog.files.sheet import Sheet, excerpt
from catalog.files.workbook import read_workbook

DELIMITED = (".csv", ".tsv", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".jsonl", ".ndjson", ".json")
PARQUET = (".parquet",)
FORMATS = (*DELIMITED, *WORKBOOKS, *JSON, *PARQUET)
READABLE = (*FORMATS, ".gz")

READING_OPTIONS = ("sheet", "encoding", "delimiter", "header_row")


def read_table(
    path: Path,
    *,
    name: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header_row: int | None = None,
) -> Sheet:
    """`name`, the file's original name, decides the format.

    Options that the format has no use for are ignored.
    """
    suffix, raw = _load(path, name or path.name)
    notes: list[str] = []
    if suffix in JSON:
        return read_json(decode(raw, encoding, notes), notes)
    # Imported here so that each format pays only for its own library.
    if suffix in PARQUET:
        return read_parquet(raw, notes)
    if suffix in WORKBOOKS:
        grid = read_workbook(raw, sheet, notes)
    else:
        grid = read_delimited(
            decode(raw, encoding, notes),
            delimiter or ("tab" if suffix == ".tsv" else None),
        )
    return sheet_from_grid(grid, header_row, notes)


def _load(path: Path, name: str) -> tuple[str, bytes]:
    """The suffix that names the format, and the unpacked content."""
    shown = excerpt(name, 200)
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    try:
        if path.is_dir():
            raise Refusal(f"{shown} is a folder. Name a file inside it.")
        with (
            gzip.open(path) if name.lower().endswith(".gz") else path.open("rb") as file
        ):
            if suffix not in FORMATS:
                kinds = ", ".join(FORMATS)
                raise Refusal(
                    f"{shown} is not of a known file type. Use {kinds}, or one of "
                    "these with .gz added."
                )
            if path.is_file():  # a pipe can be read only once
                limits.check_bytes(
                    _unpacked_size(file)
                    if isinstance(file, gzip.GzipFile)
                    else path.stat().st_size
                )
            raw = bytearray()
            while chunk := file.read(2**20):
                raw += chunk
                limits.check_bytes(len(raw))
    except FileNotFoundError as error:
        raise Refusal(
            "There is no such file: "
            f"{excerpt(str(path) if name == path.name else name, 300)}."
        ) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Refusal(f"{shown} is cut short, damaged or not a gzip file.") from error
    except OSError as error:
        raise Refusal(f"{shown} cannot be read: {error.strerror}.") from error
    if not raw or raw.isspace():
        raise Refusal(f"{shown} is empty.")
    return suffix, bytes(raw)


def _unpacked_size(file: gzip.GzipFile) -> int:
    """Counted no further than the limit, and with nothing kept in memory."""
    size = 0
    while size <= limits.MAX_BYTES and (chunk := file.read(2**20)):
        size += len(chunk)
    file.seek(0)
    return size
