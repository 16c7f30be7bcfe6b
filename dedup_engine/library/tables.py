"""Lists of dicts and data frames, to and from the engine's table of text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from dedup_engine.errors import EngineError
from dedup_engine.table import Table
from dedup_engine.values.typed import as_text

Row = Mapping[str, Any]
# A list of dicts, or a pandas, polars or Arrow table.
Rows = Any
RESERVED = ("id", "source", "cluster_id")


def text_rows(rows: Rows) -> list[dict[str, str]]:
    if (frame := as_frame(rows)) is not None:
        names = frame.columns
        cells = (
            [
                None if null else value
                for value, null in zip(one, one.is_null(), strict=True)
            ]
            for one in map(frame.get_column, names)
        )
        rows = (dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True))
    found = list(rows) if isinstance(rows, Iterable) else [rows]
    if not all(isinstance(row, Mapping) for row in found):
        raise EngineError("Give a list of dicts, or a pandas, polars or Arrow table.")
    return [{_header(key): _text(value) for key, value in row.items()} for row in found]


def as_frame(rows: Rows) -> nw.DataFrame[Any] | None:
    try:
        frame = nw.from_native(rows, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise EngineError(str(error)) from error
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    return frame if isinstance(frame, nw.DataFrame) else None


def frame_like(rows: Rows, columns: Mapping[str, Any]) -> Any:
    """A table of the same library as `rows`, or Arrow's."""
    frame = nw.from_native(rows, pass_through=True, eager_only=True)
    backend = frame.implementation if isinstance(frame, nw.DataFrame) else "pyarrow"
    return nw.from_dict(columns, backend=backend).to_native()


def columns_of(rows: Sequence[Mapping[str, str]]) -> dict[str, list[str]]:
    headers = dict.fromkeys(header for row in rows for header in row)
    return {
        header: [row.get(header, "") for row in rows]
        for header in headers
        if header not in RESERVED
    }


def make_table(rows: Rows) -> tuple[Table, list[int]]:
    """The rows as text, sorted by source, id and content; and which row each record
    came from.
    """
    return table_of(text_rows(rows))


def table_of(texts: Sequence[Mapping[str, str]]) -> tuple[Table, list[int]]:
    ids, sources = ([row.get(name, "") for row in texts] for name in ("id", "source"))
    columns = dict(sorted(columns_of(texts).items()))
    keys = list(zip(sources, ids, *columns.values(), strict=True))
    order = sorted(range(len(texts)), key=keys.__getitem__)
    return Table(ids, sources, columns).take(order), order


def _header(key: object) -> str:
    return str(key).lower() if str(key).lower() in RESERVED else str(key)


def _text(value: object) -> str:
    if hasattr(value, "as_py"):  # Arrow's
        value = value.as_py()
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return "; ".join(map(_text, value))
    if isinstance(value, np.floating):
        value = float(str(value))  # by its own shortest digits
    return as_text(value).encode(errors="replace").decode()
