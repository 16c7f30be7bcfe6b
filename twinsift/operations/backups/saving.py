"""Making a backup while everything runs, without holding up anyone.

The tables are read in one snapshot. The files that its rows name are never rewritten,
but a later run deletes them, so they are hard-linked aside first, and the attempt
counts only if no run was published before that was done.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.utils import timezone

from catalog import temporary
from catalog.errors import Refusal
from catalog.models.datasets import RESTORED_FILE
from catalog.runs.evidence_store import WITH_TEXT
from twinsift.operations import schema
from twinsift.operations.backups import archive, staging, tables
from twinsift.operations.backups.archive import Manifest, Table

SNAPSHOT = "snapshot"
ATTEMPTS = 3
# A dataset's folders that are made again.
REBUILT = {"scratch", "work", "index"}
# Packing these would take long and save little.
DENSE = (".npy", ".npz", ".f16", ".jpg", ".jpeg", ".png", ".webp", ".avif")


def back_up(destination: Path) -> Manifest:
    """The file appears only when it is complete, and only its owner can read it."""
    if staging.unfinished():
        raise Refusal("A restore was cut short. To finish it first: twinsift datasets")
    if destination.exists():
        raise Refusal(f"{destination} exists. Choose another name.")
    if any(
        destination.resolve().is_relative_to(settings.HOME / name)
        for name in archive.FOLDERS
    ):
        raise Refusal(
            "A backup cannot be kept among the files that it holds. Choose another "
            "folder."
        )
    try:
        with temporary.replacing(destination, 0o600) as draft:
            return _write(draft)
    except OSError as error:
        raise Refusal(
            f"The backup could not be written to {destination}: {error.strerror}."
        ) from error


def _write(file: IO[bytes]) -> Manifest:
    for _attempt in range(ATTEMPTS):
        with (
            _snapshot(),
            temporary.folder() as aside,
        ):
            migrations = schema.applied(connections[SNAPSHOT])
            if schema.from_later_version(migrations):
                raise Refusal(
                    "A later version of Twinsift has upgraded this database. Make the "
                    "backup with that one."
                )
            models = {
                model._meta.label: model for model in schema.models_after(migrations)
            }
            if "catalog.Dataset" not in models:
                raise Refusal(
                    "There is nothing to back up. Check TWINSIFT_HOME and DATABASE_URL."
                )
            live = _live_runs(models, SNAPSHOT)
            _set_aside(_needed_files(models), aside)
            if migrations < schema.known():  # an earlier version's, to go back with
                (aside / archive.SECRET_KEY).touch()
            if live <= _live_runs(models, DEFAULT_DB_ALIAS):
                return _pack(file, migrations, models, aside)
    raise Refusal(
        "Runs were published faster than their files could be set aside. Try again at "
        "a quieter time."
    )


@contextmanager
def _snapshot() -> Iterator[None]:
    """A connection that sees the database as it is now, whatever is written later."""
    usual = connections[DEFAULT_DB_ALIAS]
    database = connections[SNAPSHOT] = usual.copy(SNAPSHOT)
    # SQLite's write lock is not wanted.
    database.settings_dict["OPTIONS"].pop("transaction_mode", None)
    try:
        with transaction.atomic(SNAPSHOT):
            if database.vendor == "postgresql":
                database.cursor().execute(
                    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
                )
            yield
    finally:
        database.close()
        del connections[SNAPSHOT]


def _live_runs(models: dict[str, Any], database: str) -> set[tuple[int, int]]:
    return set(
        models["catalog.Dataset"]
        ._base_manager.using(database)
        .values_list("pk", "generation")
    )


def _needed_files(models: dict[str, Any]) -> Iterator[Path]:
    folders, unwanted = [settings.HOME / "uploads"], set[Path]()
    for dataset in models["catalog.Dataset"]._base_manager.using(SNAPSHOT):
        home = settings.HOME / "datasets" / dataset.uid.hex
        folders += [
            part
            for part in home.glob("*")
            if part.name not in {*REBUILT, RESTORED_FILE, "runs", "evidence"}
        ]
        # The files of other runs may be half deleted.
        for run in (
            models["catalog.Run"]
            ._base_manager.using(SNAPSHOT)
            .filter(dataset_id=dataset.pk)
        ):
            if run.pinned or run.number == dataset.generation:
                folders += [
                    home / "runs" / str(run.number),
                    home / "evidence" / run.evidence,
                ]
                # They hold the text of records that were erased since.
                if run.change < dataset.other_inputs.get("erased", 0):
                    unwanted.update(folders[-1] / part for part in WITH_TEXT)
    for folder in dict.fromkeys(folders):
        for path in [folder] if folder.is_file() else _files_in(folder):
            if not (unwanted and unwanted & {path, *path.parents}):
                yield path


def _files_in(folder: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise Refusal(
                f"{error.filename} cannot be read: {error.strerror}."
            ) from error

    for parent, _folders, names in os.walk(folder, onerror=fail):
        yield from (Path(parent, name) for name in sorted(names))


def _set_aside(files: Iterator[Path], aside: Path) -> None:
    for path in files:
        link = aside / path.relative_to(settings.HOME)
        link.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # a draft or an upload that has just gone
            try:
                os.link(path, link)
            except OSError:  # a file system without hard links
                shutil.copy2(path, link)


def _pack(
    file: IO[bytes],
    migrations: schema.Migrations,
    models: dict[str, Any],
    aside: Path,
) -> Manifest:
    started, written, files = timezone.now(), {}, 0
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as packed:
        for label, model in sorted(models.items()):
            if label not in archive.LEFT_OUT:
                name = model._meta.db_table
                with packed.open(
                    f"{archive.TABLES}{name}.jsonl", "w", force_zip64=True
                ) as member:
                    count = tables.write(model, SNAPSHOT, member)
                written[name] = Table(
                    [str(field.column) for field in tables.columns(model)], count
                )
        for path in _files_in(aside):
            entry = ZipInfo.from_file(
                path,
                archive.FILES + path.relative_to(aside).as_posix(),
                strict_timestamps=False,
            )
            entry.compress_type = (
                ZIP_STORED if path.suffix.lower() in DENSE else ZIP_DEFLATED
            )
            # A photo's display copy is named after it.
            entry.comment = str(path.stat().st_mtime_ns).encode()
            with path.open("rb") as source, packed.open(entry, "w") as member:
                shutil.copyfileobj(source, member)
            files += 1
        manifest = Manifest(
            version("twinsift"),
            started.isoformat(),
            migrations & schema.known(),
            written,
            files,
        )
        manifest.write(packed)
    return manifest
