"""Reads a user's file into a table of text, or refuses it with the cause."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.decoding import decode
from catalog.files.delimited import read_delimited
from catalog.files.layout import sheet_from_grid
from catalog.files.objects import read_json
from catalog.files.parquet import read_parquet
from catalog.files.sheet import Sheet, excerpt
from catalog.files.shopify import with_whole_variants
from catalog.files.wording import _
from catalog.files.workbook import read_workbook
from catalog.files.xml import read_xml

DELIMITED = (".csv", ".tsv", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".jsonl", ".ndjson", ".json", ".geojson", ".geojsonl", ".geojsons")
XML = (".xml", ".yml", ".rss", ".atom")
PARQUET = (".parquet",)
FORMATS = (*DELIMITED, *WORKBOOKS, *JSON, *XML, *PARQUET)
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
    name = name or path.name
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    notes: list[str] = []
    with _opened(path, name, suffix) as file:
        if suffix in XML:
            return read_xml(file, sheet, encoding, notes)
        if suffix in PARQUET:
            return read_parquet(file, notes)
        raw = file.read()
    if suffix in JSON:
        return read_json(decode(raw, encoding, notes), sheet, notes)
    if suffix in WORKBOOKS:
        grid = read_workbook(raw, sheet, notes)
    else:
        text = decode(raw, encoding, notes)
        del raw
        has_tabs = suffix == ".tsv" and "\t" in text
        grid = read_delimited(text, delimiter or ("tab" if has_tabs else None))
    return with_whole_variants(sheet_from_grid(grid, header_row, notes))


@contextmanager
def _opened(path: Path, name: str, suffix: str) -> Iterator[IO[bytes]]:
    """The unpacked content, within the limit and not blank."""

    def refusal(message: str, **facts: object) -> Refusal:
        return Refusal(message % {"file": excerpt(name, 200), **facts})

    try:
        if path.is_dir():
            raise refusal(_("%(file)s is a folder. Name a file inside it."))
        with path.open("rb") as stored:
            if suffix not in FORMATS:
                raise refusal(
                    _(
                        "%(file)s is not of a known file type. Use %(types)s, or one "
                        "of these with .gz added."
                    ),
                    types=", ".join(FORMATS),
                )
            # A pipe can be read only once.
            file = (
                stored
                if path.is_file()
                else io.BytesIO(stored.read(limits.MAX_BYTES + 1))
            )
            if name.lower().endswith(".gz"):
                file = gzip.GzipFile(fileobj=file)  # type: ignore[assignment]
            # Seeking unpacks no further than the limit, and keeps nothing in memory.
            file.seek(limits.MAX_BYTES)
            limits.check_bytes(limits.MAX_BYTES + len(file.read(1)))
            file.seek(0)
            if not file.read(2**20).strip():
                raise refusal(_("%(file)s is empty."))
            file.seek(0)
            yield file
    except FileNotFoundError as error:
        shown = excerpt(str(path) if name == path.name else name, 300)
        raise refusal(_("There is no such file: %(file)s."), file=shown) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise refusal(
            _("%(file)s is cut short, damaged or not a gzip file.")
        ) from error
    except OSError as error:
        raise refusal(
            _("%(file)s cannot be read: %(cause)s."), cause=error.strerror
        ) from error
