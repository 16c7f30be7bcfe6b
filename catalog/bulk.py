"""Moving many rows at once."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
from django.db import connection, models
from django.db.models.expressions import RawSQL
from numpy.typing import NDArray

Item = TypeVar("Item")
MOST_PARAMETERS = 5000


def batches(items: Iterable[Item], size: int = MOST_PARAMETERS) -> Iterator[list[Item]]:
    """Lists short enough for an `IN (...)` on any database, or for one brief
    transaction.
    """
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def placeholders(values: Sized) -> str:
    return ", ".join(["%s"] * len(values))


def id_lists(ids: Iterable[int]) -> Iterator[RawSQL]:
    """For `__in`, which takes far longer to check each id of a plain list than the
    database takes to find it.
    """
    return (RawSQL(placeholders(batch), batch) for batch in batches(ids))


def plain_rows(query: "models.QuerySet[Any, Any]") -> Iterator[tuple]:
    """Of a `values_list`, as the database gives them, which is twice as fast."""
    with connection.cursor() as cursor:
        cursor.execute(*query.query.sql_with_params())
        while rows := cursor.fetchmany(MOST_PARAMETERS):
            yield from rows


class _Listed(models.Aggregate):
    template = "GROUP_CONCAT(%(expressions)s, ' ')"
    output_field = models.TextField()

    def as_postgresql(self, compiler: Any, database: Any) -> Any:
        return self.as_sql(
            compiler, database, template="STRING_AGG(%(expressions)s::text, ' ')"
        )


def integers(rows: "models.QuerySet[Any]", *columns: str) -> NDArray[np.int64]:
    """Some columns of many rows, without a Python object for each."""
    listed = rows.aggregate(**{f"all_{name}": _Listed(name) for name in columns})
    return np.transpose(
        [np.fromstring(text or "", np.int64, sep=" ") for text in listed.values()]
    )


def insert_rows(
    model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """Insert values that are already in the database's form: ten times as fast as
    `bulk_create`.
    """
    quote = connection.ops.quote_name
    table, slots = (
        f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})",
        placeholders(columns),
    )
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            for batch in batches(rows):
                with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                    for row in batch:
                        copy.write_row(row)
        else:
            # Many rows to a statement, since SQLite writes out its search index after
            # each.
            for batch in batches(rows, MOST_PARAMETERS // len(columns)):
                values = ", ".join([f"({slots})"] * len(batch))
                cursor.execute(
                    f"INSERT INTO {table} VALUES {values}",
                    list(chain.from_iterable(batch)),
                )


def update_rows(
    model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """Like `insert_rows`, in place of `bulk_update`. Each row ends with its id."""
    quote = connection.ops.quote_name
    slots = ", ".join(f"{quote(column)} = %s" for column in columns)
    with connection.cursor() as cursor:
        for batch in batches(rows):
            cursor.executemany(
                f"UPDATE {quote(model._meta.db_table)} SET {slots} WHERE id = %s", batch
            )


def analyse(*tables: type[models.Model]) -> None:
    """These tables, or all.

    PostgreSQL takes a value it has not counted for a rare one, and reads all its rows.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            quote = connection.ops.quote_name
            names = ", ".join(quote(one._meta.db_table) for one in tables)
            cursor.execute(f"ANALYZE {names}")


def compact_database() -> None:
    """SQLite keeps deleted words in its search index until that is merged, and old
    pages in its log.
    """
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute(
                "INSERT INTO catalog_search (catalog_search) VALUES ('optimize')"
            )
            if not connection.in_atomic_block:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
