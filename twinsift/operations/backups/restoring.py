"""Putting a backup in place, on either database. One that fails leaves what was there.

The tables are made as they were in the backup's version, and filled, in one
transaction. `upgrading.migrate` then moves the files in, and upgrades the tables.
"""

import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.management.color import no_style
from django.db import IntegrityError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock, Timeout

from catalog.bulk import analyse
from catalog.errors import Refusal
from twinsift.operations import heartbeats, schema
from twinsift.operations.backups import archive, staging, tables
from twinsift.operations.backups.archive import Manifest
from twinsift.operations.models import Heartbeat


def restore(source: Path, replace: bool = False) -> Manifest:
    try:
        with (
            _alone(),
            ZipFile(source) as packed,
            ExitStack() as on_failure,
        ):
            manifest = Manifest.read(packed)
            if schema.from_later_version(manifest.migrations):
                raise Refusal(
                    f"The backup was made by a later Twinsift ({manifest.version}). "
                    "Restore it with that."
                )
            if not replace:
                _refuse_overwriting()
            folder = staging.new_folder()
            on_failure.callback(shutil.rmtree, folder, ignore_errors=True)
            _unpack_files(packed, folder, manifest)
            with schema.changing_tables():
                schema.drop()
                targets = _latest_of_each_app(manifest.migrations)
                MigrationExecutor(connection).migrate(targets)
                _fill_tables(packed, manifest)
                staging.commit_to(folder)
            on_failure.pop_all()
    except (
        BadZipFile,
        zlib.error,
        EOFError,
        IntegrityError,
        KeyError,
        ValueError,
    ) as error:
        raise Refusal(
            f"{source} is damaged, or is not a backup ({error}). Nothing was changed."
        ) from error
    except OSError as error:
        raise Refusal(
            f"{source} could not be restored: {error.strerror}. Nothing was changed."
        ) from error
    analyse()  # or the first queries would be planned for empty tables
    return manifest


@contextmanager
def _alone() -> Iterator[None]:
    with ExitStack() as locks:
        try:
            locks.enter_context(FileLock(settings.HOME / "serve.lock", blocking=False))
        except Timeout:
            raise Refusal(
                f"Twinsift is serving {settings.HOME}. Stop it first."
            ) from None
        locks.enter_context(FileLock(settings.HOME / "migrate.lock"))
        if Heartbeat._meta.db_table in connection.introspection.table_names() and (
            roles := heartbeats.running()
        ):
            raise Refusal(
                f"These are using the database: {', '.join(sorted(roles))}. Stop them "
                "first. One on another host counts until it has been silent for "
                f"{heartbeats.SILENCE.seconds // 60} minutes."
            )
        yield


def _refuse_overwriting() -> None:
    counts = schema.signs_of_use()
    counts["folders of datasets"] = len(list(settings.HOME.glob("datasets/*")))
    if held := ", ".join(f"{name}: {count}" for name, count in counts.items() if count):
        raise Refusal(
            f"This installation is in use ({held}). Restore into an empty "
            "TWINSIFT_HOME and database, or give --replace to delete what is here."
        )


def _unpack_files(packed: ZipFile, folder: Path, manifest: Manifest) -> None:
    entries = [
        entry
        for entry in packed.infolist()
        if entry.filename.startswith(archive.FILES) and not entry.is_dir()
    ]
    if len(entries) != manifest.files:
        raise BadZipFile(f"it has {len(entries)} of its {manifest.files} files")
    for entry in entries:
        path = folder.joinpath(*PurePosixPath(entry.filename).parts[1:])
        if path == folder / archive.SECRET_KEY:
            continue
        if not any(
            path.resolve().is_relative_to(folder / name) for name in archive.FOLDERS
        ):
            raise BadZipFile(f"it names the file {entry.filename!r}")
        path.parent.mkdir(parents=True, exist_ok=True)
        with packed.open(entry) as member, path.open("wb") as file:
            shutil.copyfileobj(member, file)
        if entry.comment:
            os.utime(path, ns=(int(entry.comment),) * 2)


def _latest_of_each_app(migrations: schema.Migrations) -> list[tuple[str, str]]:
    return list(dict(sorted(migrations & schema.known())).items())


def _fill_tables(packed: ZipFile, manifest: Manifest) -> None:
    models = {
        model._meta.db_table: model
        for model in schema.models_after(manifest.migrations)
    }
    # A migration that adds a foreign key leaves it checked at once.
    if connection.vendor == "postgresql":
        connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")
    for name, table in manifest.tables.items():
        if models[name]._meta.label in archive.LEFT_OUT:
            continue
        with packed.open(f"{archive.TABLES}{name}.jsonl") as lines:
            tables.load(models[name], table.columns, lines)
        if (count := models[name]._base_manager.count()) != table.rows:
            raise BadZipFile(f"{name} has {count} of its {table.rows} rows")
    connection.check_constraints()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(
            no_style(), list(models.values())
        ):
            cursor.execute(statement)
