"""Commands that take an import back, or change a dataset's sources and columns."""

import click

from annotation import record_changes
from catalog.imports import reshaping, undoing
from catalog.models import Dataset, Import
from twinsift.cli import options
from twinsift.cli.terminal import say


def _done(batch: Import, words: str = "") -> None:
    say(f"{words}{batch.file_name}. To match again: twinsift run {batch.dataset.name}")


@click.command()
@options.dataset
def undo(dataset: Dataset) -> None:
    """Take back the last import, or the last removal of a source or a column."""
    _done(record_changes.reshape(dataset, undoing.undo), "Undone: ")


@click.command("remove-source")
@options.dataset
@click.argument("source")
def remove_source(dataset: Dataset, source: str) -> None:
    """Withdraw all the records of a source. Answers about them stay."""
    _done(record_changes.reshape(dataset, reshaping.remove_source, source))


@click.command("remove-column")
@options.dataset
@click.argument("column")
def remove_column(dataset: Dataset, column: str) -> None:
    """Take a column out of every record."""
    _done(record_changes.reshape(dataset, reshaping.remove_column, column))


@click.command("make-id")
@options.dataset
@click.argument("column")
def make_id(dataset: Dataset, column: str) -> None:
    """Name the records by another column. They keep their answers."""
    _done(record_changes.reshape(dataset, reshaping.make_id, column))
