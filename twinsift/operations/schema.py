"""How the database's tables stand to this version's migrations."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module

from django.apps import apps
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection, models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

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
