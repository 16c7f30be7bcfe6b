"""Parquet files."""

import re
from collections.abc import Iterator, Sequence
from typing import IO

import pyarrow as pa
from pyarrow import compute
from pyarrow.parquet import ParquetFile

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.sheet import Sheet, excerpt
from catalog.files.typed_rows import sheet_from_rows
from catalog.files.wording import _

# Few, because texts inside lists are measured only as they are read.
ROWS_AT_ONCE = 256
# Pandas saves these after a table was filtered.
_ROW_NUMBERS = re.compile(r"__index_level_\d+__")


def read_parquet(source: IO[bytes], notes: list[str]) -> Sheet:
    try:
        file = ParquetFile(source, buffer_size=2**20, pre_buffer=False)
        facts = file.metadata
        names = _flat(file.schema_arrow.empty_table()).column_names
        limits.check_shape(facts.num_rows, len(names))
        limits.check_bytes(
            sum(
                facts.row_group(at).total_byte_size
                for at in range(facts.num_row_groups)
            )
        )
        _check_repeated_texts(source, file.schema_arrow)
        headers = {
            at: name
            for at, name in enumerate(names)
            if not _ROW_NUMBERS.fullmatch(name)
        }
        return sheet_from_rows(headers, _rows(file, headers), notes)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        message = _("The Parquet file cannot be read: %(cause)s.")
        raise Refusal(message % {"cause": excerpt(str(error), 200)}) from error


def _flat(table: pa.Table) -> pa.Table:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _check_repeated_texts(source: IO[bytes], schema: pa.Schema) -> None:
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
    file = ParquetFile(
        source, read_dictionary=names, buffer_size=2**20, pre_buffer=False
    )
    # A column at a time, since its dictionary may grow as large as the column.
    for batch in (one for name in names for one in file.iter_batches(columns=[name])):
        for column in (
            one for one in batch.columns if pa.types.is_dictionary(one.type)
        ):
            size += compute.sum(
                compute.binary_length(column.dictionary).take(column.indices),
                min_count=0,
            ).as_py()
        limits.check_bytes(size)


def _rows(file: ParquetFile, headers: dict[int, str]) -> Iterator[Sequence[object]]:
    size = 0
    for batch in file.iter_batches(ROWS_AT_ONCE, use_threads=False):
        size += sum(one.nbytes for one in batch.columns if one.type.num_fields)
        limits.check_bytes(size)
        table = _flat(pa.table(batch))
        yield from zip(*(_values(table.column(at)) for at in headers), strict=True)


def _values(column: pa.ChunkedArray) -> list[object]:
    # Through its own shortest digits, or 0.1 would be 0.10000000149.
    if pa.types.is_float32(column.type):
        column = column.cast(pa.string()).cast(pa.float64())
    return column.to_pylist()
