"""A table's rows as JSON Lines that SQLite and PostgreSQL read alike."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any

from django.db import connection, models

from catalog.bulk import batches, insert_rows

ROWS_AT_ONCE = 2000


def columns(model: type[models.Model]) -> list[models.Field]:
    return [field for field in model._meta.local_concrete_fields if not field.generated]


def write(model: type[models.Model], database: str, file: IO[bytes]) -> int:
    """Returns the number of rows."""
    names = [field.attname for field in columns(model)]
    rows = (
        model._base_manager.using(database)
        .order_by("pk")
        .values_list(*names)
        .iterator(ROWS_AT_ONCE)
    )
    encode, count = (
        json.JSONEncoder(
            ensure_ascii=False, separators=(",", ":"), default=_as_text
        ).encode,
        0,
    )
    for batch in batches(rows, ROWS_AT_ONCE):
        file.write("".join(f"{encode(row)}\n" for row in batch).encode())
        count += len(batch)
    return count


def _as_text(value: object) -> str:
    """For bytes, times, UUIDs and decimals.

    Unlike Django's encoder, it keeps microseconds.
    """
    return (
        b64encode(value).decode()
        if isinstance(value, bytes | memoryview)
        else str(value)
    )


def load(
    model: type[models.Model], names: Sequence[str], lines: Iterable[bytes]
) -> None:
    by_column = {field.column: field for field in columns(model)}
    readers = [
        (at, reader)
        for at, name in enumerate(names)
        if (reader := _reader(by_column[name]))
    ]

    def rows() -> Iterator[list[object]]:
        for row in map(json.loads, lines):
            for at, reader in readers:
                row[at] = reader(row[at])
            yield row

    insert_rows(model, names, rows())


def _reader(field: models.Field) -> Callable[[Any], object] | None:
    """From JSON to the database's form. None where they are the same."""
    stored = field
    while isinstance(stored, models.ForeignKey):
        stored = stored.target_field
    if isinstance(stored, models.JSONField):
        return lambda value: (
            None
            if value is None and field.null
            else json.dumps(value, ensure_ascii=False)
        )
    if isinstance(stored, models.BinaryField):
        return lambda value: None if value is None else b64decode(value)
    if isinstance(
        stored, models.IntegerField | models.FloatField | models.BooleanField
    ):
        return None
    if isinstance(stored, models.CharField | models.TextField):
        return None
    return lambda value: stored.get_db_prep_save(stored.to_python(value), connection)
