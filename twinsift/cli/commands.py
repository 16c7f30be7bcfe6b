"""The list of commands, and what they all share: a migrated data folder, and refusals without a traceback."""

from typing import Any

import click

from catalog import outages
from catalog.errors import Refusal
from dedup_engine.errors import EngineError
from twinsift import installation
from twinsift.cli import data, labelling, live, operating, people, quality, removing, serving, streaming, versions
from twinsift.cli.terminal import printable


class Twinsift(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except (Refusal, EngineError) as refusal:
            raise click.ClickException(printable(refusal)) from refusal
        except Exception as error:
            if outages.is_full_disk(error):
                raise click.ClickException(outages.describe(error)) from error
            if outages.is_lost_database(error):
                raise click.ClickException(f"The database cannot be used: {error}") from error
            raise

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=Twinsift, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="twinsift")
@click.pass_context
def cli(context: click.Context) -> None:
    """Find duplicate records, correct them, and learn how good the result is.

    Everything is kept in the folder TWINSIFT_HOME, by default your user data folder.
    """
    # These must find the database as it is: unreachable, empty, or not yet upgraded.
    if context.invoked_subcommand not in ("doctor", "backup", "restore"):
        installation.migrate()


for command in (
    serving.demo,
    serving.serve,
    data.dedupe,
    data.import_,
    data.run,
    data.export,
    data.explain,
    labelling.sample,
    labelling.tasks,
    labelling.labels,
    quality.plan,
    versions.train,
    versions.try_,
    versions.models,
    versions.pin,
    versions.activate,
    versions.rollback,
    quality.tune,
    quality.report,
    quality.watch,
    quality.simulate,
    data.list_datasets,
    data.configure,
    removing.erase,
    removing.delete,
    people.user,
    people.role,
    people.token,
    operating.daily,
    streaming.stream,
    streaming.replay,
    operating.doctor,
    operating.backup,
    operating.restore,
    serving.web,
    serving.worker,
    serving.scheduler,
    live.matcher,
    live.reindex,
):
    cli.add_command(command)
