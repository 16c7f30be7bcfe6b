"""A table or a query of another database, by its SQLAlchemy URL.

Only commands use it: a page must not make the server connect to any address.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sql

from catalog.bulk import batches
from catalog.errors import Refusal
from catalog.files.sheet import Sheet, excerpt
from catalog.files.typed_rows import sheet_from_rows

ROWS_AT_ONCE = 5000


def read_database(url: str, table: str | None, query: str | None) -> Sheet:
    """In a transaction that is rolled back."""
    if bool(table) == bool(query):
        raise Refusal("A database needs either a table or a query.", "table", "query")
    with _connected(url, must_exist=True) as connection:
        connection.execution_options(yield_per=ROWS_AT_ONCE, no_parameters=True)
        if table:
            found = connection.execute(
                sql.select(sql.text("*")).select_from(_table(table))
            )
        else:
            found = connection.exec_driver_sql(str(query))
        return sheet_from_rows(dict(enumerate(found.keys())), found, [])


def check_table(url: str, name: str | None) -> None:
    """Refuses now, before any long work, a database that does not answer."""
    if not name:
        raise Refusal("A database needs the name of a table to write.", "out_table")
    with _connected(url):
        pass


def write_database(
    url: str, name: str, columns: Sequence[str], rows: Iterable[Sequence[str]]
) -> None:
    """A new table of text, or new rows for one with just these columns, in one
    transaction.
    """
    table = _table(name, columns)
    with _connected(url) as connection:
        inspector = sql.inspect(connection)
        if inspector.has_table(table.name, table.schema):
            present = inspector.get_columns(table.name, table.schema)
            if [one["name"] for one in present] != list(columns):
                raise Refusal(
                    f"The table {excerpt(name)} exists with other columns, so it was "
                    "left alone. Name another, or drop it."
                )
            connection.execute(table.delete())
        else:
            table.create(connection)
        keys = table.columns.keys()
        for some in batches(rows, ROWS_AT_ONCE):
            values = [
                {key: cell or None for key, cell in zip(keys, row, strict=True)}
                for row in some
            ]
            connection.execute(table.insert(), values)
        connection.commit()


def _table(name: str, columns: Sequence[str] = ()) -> sql.Table:
    schema, _dot, own = name.rpartition(".")
    # Parameters are named by the keys, which a user's headers could not always be.
    cells = (sql.Column(one, sql.Text, key=f"c{at}") for at, one in enumerate(columns))
    return sql.Table(own, sql.MetaData(), *cells, schema=schema or None)


@contextmanager
def _connected(url: str, must_exist: bool = False) -> Iterator[sql.Connection]:
    """No message repeats the URL, which may hold a password."""
    try:
        address = sql.make_url(url.replace("postgres://", "postgresql://", 1))
        is_file = address.get_backend_name() == "sqlite"
        if must_exist and is_file and not Path(address.database or "").is_file():
            raise Refusal(
                f"There is no such file: {excerpt(address.database or '', 300)}."
            )
        engine = sql.create_engine(address, poolclass=sql.NullPool)
    except (sql.exc.ArgumentError, ValueError) as error:
        raise Refusal(
            "That is no database URL, such as postgresql://USER:PASSWORD@HOST/NAME or "
            "sqlite:///FILE."
        ) from error
    except ImportError as error:
        raise Refusal(
            f"That database needs the Python package {error.name}."
        ) from error
    try:
        with engine.connect() as connection:
            yield connection
    except sql.exc.SQLAlchemyError as error:
        cause = excerpt(str(getattr(error, "orig", None) or error), 300)
        raise Refusal(f"The database refused: {cause}") from error
