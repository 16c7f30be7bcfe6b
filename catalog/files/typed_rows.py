"""Rows of typed values, as Parquet and databases have them, to a sheet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.decoding import check_row
from catalog.files.nested import json_text
from catalog.files.sheet import Sheet, excerpt, name_columns
from catalog.files.spool import spooled
from catalog.files.wording import _
from dedup_engine.values.typed import as_text


def sheet_from_rows(
    headers: Mapping[int, str], rows: Iterable[Sequence[object]], notes: list[str]
) -> Sheet:
    """Rows are numbered from 1, and empty ones are left out."""
    names = name_columns(headers, notes)
    check_row(0, names)
    lines: list[int] = []

    def texts() -> Iterator[list[str]]:
        for number, row in enumerate(rows, start=1):
            limits.check_shape(number, len(names))
            try:
                cells = check_row(number, list(map(_text, row, names)))
            except RecursionError as error:
                raise limits.too_deep(number) from error
            if any(map(str.strip, cells)):
                lines.append(number)
                yield cells

    return Sheet(names, spooled(texts()), lines, notes)


def _text(value: object, column: str) -> str:
    if isinstance(value, bytes | memoryview):
        try:
            return bytes(value).decode()
        except UnicodeDecodeError as error:
            message = _(
                "The column %(name)s holds binary data, not text. Leave it out."
            )
            raise Refusal(message % {"name": excerpt(column)}) from error
    return json_text(value) if isinstance(value, list | dict) else as_text(value)
