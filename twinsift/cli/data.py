"""Commands that take records in, match them and give them back."""

import secrets
from pathlib import Path
from typing import Any

import click

from catalog import datasets, importing, overview
from catalog.exporting import export_table
from catalog.files.reading import read_table
from catalog.files.writing import save_table
from catalog.models import Dataset, Job
from dedup_engine.settings import Method
from twinsift.cli import options
from twinsift.cli.terminal import perform, say


def _import(name: str, file: Path, given: dict[str, Any]) -> Dataset:
    sheet = read_table(file, **{option: given.pop(option) for option in options.READING})
    batch = importing.import_sheet(name, sheet, file.name, importing.Options(**given))
    columns = ", ".join(f"{column} ({kind})" for column, kind in batch.dataset.columns)
    say(*batch.notes, f"Columns: {columns}", importing.summary(batch))
    return batch.dataset


def _export(dataset: Dataset, out: Path, raw: bool) -> None:
    if overview.needs_run(dataset, dataset.live_run):
        say(f"The clusters do not reflect the latest changes. To match again: twinsift run {dataset.name}")
    save_table(out, *export_table(dataset), raw=raw)
    say(f"Wrote {out}")


@click.command()
@options.file
@options.out
@click.option("--dataset", "name", help="Keep the result as this dataset, to review it in the browser.")
@options.raw
@options.importing
def dedupe(file: Path, out: Path, name: str | None, raw: bool, **given: Any) -> None:
    """Import, match and export a file in one step."""
    dataset = _import(name or f"dedupe-{secrets.token_hex(4)}", file, given)
    try:
        perform(dataset, Job.Kind.RUN)
        _export(dataset, out, raw)
    finally:
        if not name:
            datasets.delete(dataset)


@click.command("import")
@click.argument("dataset")
@options.file
@options.importing
def import_(dataset: str, file: Path, **given: Any) -> None:
    """Create a dataset from a file, or add and update its records."""
    _import(dataset, file, given)


@click.command()
@options.dataset
def run(dataset: Dataset) -> None:
    """Match a dataset's records and publish the clusters."""
    perform(dataset, Job.Kind.RUN)


@click.command()
@options.dataset
@options.out
@options.raw
def export(dataset: Dataset, out: Path, raw: bool) -> None:
    """Write every record with its cluster_id."""
    _export(dataset, out, raw)


@click.command("datasets")
def list_datasets() -> None:
    """List the datasets."""
    for dataset in Dataset.objects.order_by("name"):
        click.echo(
            "{name}\t{records} records\t{entities} entities".format(name=dataset.name, **overview.totals(dataset))
        )


@click.command()
@options.dataset
@options.matching
@click.option("--method", type=click.Choice([method.value for method in Method]), help="How edges become clusters.")
@click.option("--threshold", type=click.FloatRange(0.01, 0.99), help="The score from which a pair is an edge.")
@click.option("--review-threshold", type=click.FloatRange(0, 0.99), help="The score from which a pair is reviewed.")
@click.option("--neighbours", type=click.IntRange(1, 1000), help="Candidates for each record.")
def configure(dataset: Dataset, **settings: Any) -> None:
    """Change a dataset's settings, from its next run on."""
    datasets.configure(dataset, **settings)
    say(f"Saved. To match with these settings: twinsift run {dataset.name}")
