"""The list of commands, and what they all share: a migrated data folder, and refusals
without a traceback.
"""

from collections import UserDict
from typing import Any

import click
from django.utils.module_loading import import_string

from annotation.models import Receipt
from catalog import errors
from catalog.errors import Refusal
from dedup_engine.errors import EngineError
from twinsift.cli.terminal import printable
from twinsift.operations import tidying, upgrading

# In the order of the help. Each is loaded when it is asked for, so a command starts
# without the libraries of the others.
COMMANDS = {
    "demo": "serving.demo",
    "serve": "serving.serve",
    "dedupe": "transfers.dedupe",
    "import": "transfers.import_",
    "undo": "reshaping.undo",
    "run": "data.run",
    "cancel": "operating.cancel",
    "export": "transfers.export",
    "explain": "data.explain",
    "sample": "labelling.sample",
    "tasks": "labelling.tasks",
    "labels": "labelling.labels",
    "suspects": "labelling.suspects",
    "plan": "quality.plan",
    "train": "versions.train",
    "try": "versions.try_",
    "models": "versions.models",
    "pin": "versions.pin",
    "activate": "versions.activate",
    "rollback": "versions.rollback",
    "tune": "quality.tune",
    "report": "quality.report",
    "adopt": "comparing.adopt",
    "compare": "comparing.compare",
    "score": "comparing.score",
    "watch": "quality.watch",
    "simulate": "quality.simulate",
    "datasets": "data.list_datasets",
    "configure": "data.configure",
    "setup": "versions.setup",
    "remove-source": "reshaping.remove_source",
    "remove-column": "reshaping.remove_column",
    "make-id": "reshaping.make_id",
    "erase": "removing.erase",
    "unblock": "removing.unblock",
    "delete": "removing.delete",
    "user": "people.user",
    "role": "people.role",
    "token": "people.token",
    "daily": "operating.daily",
    "stream": "streaming.stream",
    "replay": "streaming.replay",
    "doctor": "operating.doctor",
    "backup": "operating.backup",
    "restore": "operating.restore",
    "web": "serving.web",
    "worker": "serving.worker",
    "chunk-worker": "serving.chunk_worker",
    "scheduler": "serving.scheduler",
    "matcher": "live.matcher",
    "reindex": "live.reindex",
}


class Commands(UserDict[str, Any]):
    def __getitem__(self, name: str) -> click.Command:
        return import_string(f"twinsift.cli.{self.data[name]}")


class Twinsift(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except (Refusal, EngineError) as refusal:
            options = [
                f"--{one}".replace("_", "-") for one in getattr(refusal, "options", ())
            ]
            hint = f" See {' and '.join(options)}." if options else ""
            raise click.ClickException(printable(refusal) + hint) from refusal
        except Exception as error:
            if errors.is_full_disk(error):
                raise click.ClickException(errors.describe_outage(error)) from error
            if errors.is_lost_database(error):
                raise click.ClickException(
                    f"The database cannot be used: {error}"
                ) from error
            raise

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=Twinsift,
    commands=Commands(COMMANDS),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="twinsift")
@click.pass_context
def cli(context: click.Context) -> None:
    """Find duplicate records, correct them, and learn how good the result is.

    Everything is kept in the folder TWINSIFT_HOME, by default your user data folder.
    """
    # These must find the database as it is: unreachable, empty, or not yet upgraded.
    if context.invoked_subcommand not in (
        "doctor",
        "backup",
        "restore",
        "chunk-worker",
    ):
        upgrading.migrate()
        tidying.tidy()
        _apply_saved_answers()


def _apply_saved_answers() -> None:
    """A server that was killed may have left some. Most commands never load this."""
    if Receipt.objects.filter(answer__isnull=False).exists():
        from annotation.answers import receipts  # noqa: PLC0415

        receipts.apply_all()
