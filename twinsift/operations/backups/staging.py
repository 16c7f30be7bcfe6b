"""A restore's files, between their unpacking and their place in the data folder.

The transaction that restores the tables also names their folder, in a table of its own.
So after a kill either nothing has changed, or the next command finishes the restore.
All of it runs under the lock of migrations.
"""

import shutil
import uuid
from pathlib import Path

from django.conf import settings
from django.db import connection

from catalog import temporary
from twinsift.operations.backups import archive

TABLE = "twinsift_restoring"


def new_folder() -> Path:
    folder = settings.HOME / f"restoring-{uuid.uuid4().hex}"
    for name in archive.FOLDERS:
        (folder / name).mkdir(parents=True)
    return folder


def commit_to(folder: Path) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TABLE IF EXISTS {TABLE}")
        cursor.execute(f"CREATE TABLE {TABLE} (folder text)")
        cursor.execute(f"INSERT INTO {TABLE} VALUES (%s)", [folder.name])


def unfinished() -> Path | None:
    if TABLE not in connection.introspection.table_names():
        return None
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT folder FROM {TABLE}")
        return settings.HOME / cursor.fetchone()[0]


def put_in_place() -> bool:
    """Says whether there is a restore to finish."""
    if folder := unfinished():
        temporary.sweep()  # first, or a killed `delete` would take a restored folder
        for name in archive.FOLDERS:
            here = settings.HOME / name
            if (folder / name).exists():
                if here.exists():
                    here.rename(folder / f"replaced-{uuid.uuid4().hex}")
                (folder / name).rename(here)
    for left in settings.HOME.glob("restoring-*"):
        shutil.rmtree(left, ignore_errors=True)
    return folder is not None


def end() -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TABLE {TABLE}")
