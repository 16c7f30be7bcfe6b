"""Parquet files."""

import re
from collections.abc import Iterator

import pyarrow as pa
from pyarrow import compute
from pyarrow.parquet import ParquetFile

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.decoding import find_flaw
from catalog.files.objects import json_text
from catalog.files.sheet import Sheet, as_text, excerpt, name_columns

# Few, because texts inside lists are measured only as they are read.
ROWS_AT_ONCE = 256
# Pandas saves these after a table was filtered.
_ROW_NUMBERS = re.compile(r"__index_level_\d+__")


def read_parquet(raw: bytes, notes: list[str]) -> Sheet:
    try:
        file = ParquetFile(pa.BufferReader(raw))
        facts = file.metadata
        limits.check_shape(facts.num_rows, len(file.schema_arrow))
        limits.check_bytes(
            sum(
                facts.row_group(at).total_byte_size
                for at in range(facts.num_row_groups)
            )
        )
        _check_repeated_texts(raw, file.schema_arrow)
        headers = {
            at: name
            for at, name in enumerate(file.schema_arrow.names)
            if not _ROW_NUMBERS.fullmatch(name)
        }
        numbered = [
            (number, row)
            for number, row in enumerate(_rows(file, headers), 1)
            if any(map(str.strip, row))
        ]
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise Refusal(
            f"The Parquet file cannot be read: {excerpt(str(error), 200)}."
        ) from error
    for number, row in [(0, list(headers.values())), *numbered]:
        if flaw := find_flaw("".join(row)):
            raise Refusal(
                f"{f'Row {number}' if number else 'A column name'} holds {flaw[1]}. "
                "Remove it."
            )
    return Sheet(
        name_columns(headers, notes),
        [row for _, row in numbered],
        [line for line, _ in numbered],
        notes,
    )


def _check_repeated_texts(raw: bytes, schema: pa.Schema) -> None:
    """A text that is stored once may stand in every row, so the texts are measured
    before they are spelt out.
    """
    kinds = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
    names = [
        field.name
        for field in schema
        if getattr(field.type, "value_type", field.type) in kinds
        and not field.type.num_fields
    ]
    size = 0
    for batch in ParquetFile(pa.BufferReader(raw), read_dictionary=names).iter_batches(
        columns=names
    ):
        for column in (
            one for one in batch.columns if pa.types.is_dictionary(one.type)
        ):
            size += compute.sum(
                compute.binary_length(column.dictionary).take(column.indices),
                min_count=0,
            ).as_py()
        limits.check_bytes(size)


def _rows(file: ParquetFile, headers: dict[int, str]) -> Iterator[list[str]]:
    size = 0
    for batch in file.iter_batches(ROWS_AT_ONCE):
        limits.check_bytes(
            size := size
            + sum(one.nbytes for one in batch.columns if one.type.num_fields)
        )
        columns = [_texts(batch.column(at), name) for at, name in headers.items()]
        yield from map(list, zip(*columns, strict=True))


def _texts(column: pa.Array, name: str) -> list[str]:
    # Through its own shortest digits, or 0.1 would be 0.10000000149.
    if pa.types.is_float32(column.type):
        column = column.cast(pa.string()).cast(pa.float64())
    try:
        return [_text(value) for value in column.to_pylist()]
    except UnicodeDecodeError as error:
        raise Refusal(
            f"The column {excerpt(name)} holds binary data, not text. Save the file "
            "without it."
        ) from error
    except RecursionError as error:
        raise limits.too_deep(f"The column {excerpt(name)}") from error


def _text(value: object) -> str:
    if value is None or value != value:  # NaN is how many tools write an empty number
        return ""
    if isinstance(value, bytes):
        return value.decode()
    return json_text(value) if isinstance(value, list | dict) else as_text(value)
