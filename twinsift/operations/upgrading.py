"""Getting a data folder ready for use."""

from contextlib import suppress
from datetime import UTC, datetime

import click
from django.conf import settings
from filelock import FileLock

from catalog import jobs
from catalog.errors import Refusal
from catalog.models import Dataset
from catalog.models.datasets import RESTORED_FILE
from twinsift.operations import schema
from twinsift.operations.backups import staging


def migrate() -> None:
    """Make or upgrade the database, and finish a restore.

    Of several commands that start together, one does it.
    """
    with FileLock(settings.HOME / "migrate.lock"):
        applied = schema.applied()
        if schema.from_later_version(applied):
            raise Refusal(
                "A later version of Twinsift has upgraded the data of "
                f"{settings.HOME}. Nothing was changed. Install that version, or "
                "restore a backup from before the upgrade."
            )
        is_restored = staging.put_in_place()
        if not schema.known() <= applied:
            _bring_up_to_date(is_restored)
        if is_restored:
            _follow_restore()
            staging.end()


def _bring_up_to_date(is_restored: bool) -> None:
    if is_restored:
        schema.upgrade()
    elif schema.signs_of_use():
        _back_up()
        schema.upgrade()
    else:
        # It may have some tables, from a first start that was killed.
        with schema.changing_tables():
            schema.drop()
            schema.create()


def _follow_restore() -> None:
    from annotation import record_changes  # noqa: PLC0415 - it loads the matcher

    jobs.release_abandoned()
    for dataset in Dataset.objects.all():
        record_changes.erase_again(dataset)
        dataset.folder.mkdir(exist_ok=True)
        (dataset.folder / RESTORED_FILE).touch()


def _back_up() -> None:
    from twinsift.operations.backups.saving import back_up  # noqa: PLC0415 - likewise

    file = (
        settings.HOME
        / "backups"
        / f"before-upgrade-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.zip"
    )
    with suppress(OSError):  # the backup then names the cause
        file.parent.mkdir(exist_ok=True)
    click.echo(f"Upgrading. The data as it is now is first saved to {file}.", err=True)
    back_up(file)
