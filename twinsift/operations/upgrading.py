"""Getting a data folder ready for use."""

from contextlib import suppress
from datetime import UTC, datetime

import click
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from filelock import FileLock

from catalog.errors import Refusal
from twinsift.operations import schema
from twinsift.operations.backups.saving import back_up


def migrate(back_up_first: bool = True) -> None:
    """Make or upgrade the database.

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
        if schema.known() <= applied:
            return
        if not connection.introspection.table_names():
            schema.create()
            return
        if back_up_first and _holds_anything(applied):
            _back_up()
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _holds_anything(applied: schema.Migrations) -> bool:
    models = {model._meta.label: model for model in schema.models_after(applied)}
    return "catalog.Dataset" in models and any(
        models[label]._base_manager.exists()
        for label in ("catalog.Dataset", "accounts.User")
    )


def _back_up() -> None:
    file = (
        settings.HOME
        / "backups"
        / f"before-upgrade-{datetime.now(UTC):%Y%m%d-%H%M%S}.zip"
    )
    with suppress(OSError):  # the backup then names the cause
        file.parent.mkdir(exist_ok=True)
    click.echo(f"Upgrading. The data as it is now is first saved to {file}.", err=True)
    back_up(file)
