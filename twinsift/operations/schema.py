"""How the database's tables stand to this version's migrations."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from django.apps import apps
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from catalog.errors import Refusal

Migrations = set[tuple[str, str]]


@cache
def _loader() -> MigrationLoader:
    return MigrationLoader(None)


def known() -> Migrations:
    return set(_loader().graph.nodes)


def applied(database: BaseDatabaseWrapper = connection) -> Migrations:
    return set(MigrationRecorder(database).applied_migrations())


def pending() -> Migrations:
    return known() - applied()


def create() -> None:
    """An empty database's tables as they are now, in one transaction.

    Going through the migrations would take ten times as long.
    """
    recorder = MigrationRecorder(connection)
    with connection.schema_editor() as editor:
        editor.create_model(recorder.Migration)
        for model in apps.get_models():
            if model._meta.managed and not model._meta.proxy:
                editor.create_model(model)
        import_module("catalog.migrations.0003_search_index").make_index(apps, editor)
        recorder.migration_qs.bulk_create(
            recorder.Migration(app=app, name=name) for app, name in sorted(known())
        )
    emit_post_migrate_signal(0, False, connection.alias)


class _Executor(MigrationExecutor):
    """Django commits most migrations first and records them afterwards. After a kill in
    between, it would fail on each later try.
    """

    def apply_migration(self, *arguments: Any, **options: Any) -> Any:
        with changing_tables():
            return super().apply_migration(*arguments, **options)


def upgrade() -> None:
    executor = _Executor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    emit_post_migrate_signal(0, False, connection.alias)


@contextmanager
def changing_tables() -> Iterator[None]:
    """A transaction. SQLite changes tables in one only if its checks are off before."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


def drop() -> None:
    """Tables of other programs in a PostgreSQL database are left alone."""
    present = connection.introspection.table_names()
    if connection.vendor == "postgresql":
        if applied() - known() - from_later_version(applied()):
            raise Refusal(
                "Another Django project uses this database. Give Twinsift one of its "
                "own."
            )
        found = [*apps.get_models(include_auto_created=True), *models_after(applied())]
        ours = {"django_migrations", *(model._meta.db_table for model in found)}
        present = [name for name in present if name in ours]
    with connection.cursor() as cursor:
        # Sorted, so SQLite's search index goes before the tables that are its parts.
        for name in present:
            cascade = " CASCADE" if connection.vendor == "postgresql" else ""
            cursor.execute(
                f"DROP TABLE IF EXISTS {connection.ops.quote_name(name)}{cascade}"
            )


def signs_of_use() -> dict[str, int]:
    """With none of these, a database holds nothing that anyone made."""
    present, counts = connection.introspection.table_names(), {}
    with connection.cursor() as cursor:
        for name, table in (
            ("datasets", "catalog_dataset"),
            ("people", "accounts_user"),
        ):
            if table in present:
                cursor.execute(f"SELECT count(*) FROM {table}")
                counts[name] = cursor.fetchone()[0]
    return {name: count for name, count in counts.items() if count}


def from_later_version(migrations: Migrations) -> Migrations:
    """Those of our apps that this version does not have."""
    return {one for one in migrations - known() if one[0] in _loader().migrated_apps}


def models_after(migrations: Iterable[tuple[str, str]]) -> list[type[models.Model]]:
    """A model for each table, as it was with just these migrations."""
    nodes = sorted(known().intersection(migrations))
    if not nodes:
        return []
    found = _loader().project_state(nodes).apps.get_models(include_auto_created=True)
    return [model for model in found if model._meta.managed and not model._meta.proxy]
