"""Commands that cannot be undone."""

import click

from annotation import record_changes
from catalog import erasures, records
from catalog.models import Dataset, Job
from twinsift.cli import options
from twinsift.cli.terminal import perform, say

yes = click.option("--yes", is_flag=True, help="Do not ask first.")


@click.command()
@options.dataset
@click.argument("ids", nargs=-1, required=True)
@click.option("--source", default="", help="Where several sources use an id.")
@yes
def erase(dataset: Dataset, ids: tuple[str, ...], source: str, yes: bool) -> None:
    """Erase what records say, with their history and photos, and match again.

    Answers about them stay, and imports leave them out from now on.
    """
    found = [records.find(dataset, key, source) for key in ids]
    if not yes:
        click.confirm(
            f"Erase {', '.join(map(str, found))} for good?", abort=True, err=True
        )
    say(record_changes.erase(dataset, found))
    perform(dataset, Job.Kind.RUN)


@click.command()
@options.dataset
@click.argument("ids", nargs=-1, required=True)
@click.option("--source", default="", help="Where several sources use an id.")
def unblock(dataset: Dataset, ids: tuple[str, ...], source: str) -> None:
    """Let imports bring erased records again."""
    found = [records.find(dataset, key, source) for key in ids]
    erasures.unblock(dataset, [(one.source, one.key) for one in found])
    say(f"The next file that lists them brings back: {', '.join(map(str, found))}")


@click.command()
@options.dataset
@yes
def delete(dataset: Dataset, yes: bool) -> None:
    """Delete a dataset with its records, answers and models."""
    if not yes:
        erasures.confirm_deletion(
            dataset, click.prompt("To delete it for good, type its name", err=True)
        )
    erasures.delete_dataset(dataset)
    say(f"Dataset {dataset.name} was deleted.")
