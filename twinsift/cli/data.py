"""Commands that take records in, match them and give them back."""

import secrets
from pathlib import Path
from typing import Any

import click
from django.db import transaction

from annotation import record_changes
from catalog import datasets, erasures, records
from catalog.display.explanations import explain_pair
from catalog.exporting import export_table
from catalog.files.reading import READING_OPTIONS, read_table
from catalog.files.writing import save_table
from catalog.imports import importing
from catalog.models import Dataset, Job
from catalog.records import photos
from catalog.runs import overview
from catalog.runs.findings import FLAGS, findings
from dedup_engine.settings import Method
from twinsift.cli import options
from twinsift.cli.terminal import perform, printable, say


def _import(name: str, file: Path, given: dict[str, Any]) -> Dataset:
    sheet = read_table(
        file, **{option: given.pop(option) for option in READING_OPTIONS}
    )
    pictures = given.pop("photos")
    with transaction.atomic():
        batch = record_changes.import_sheet(
            name, sheet, file.name, importing.Options(**given)
        )
        if pictures:
            say(f"Photos added: {photos.add(batch.dataset, pictures):,}.")
    columns = ", ".join(f"{column} ({kind})" for column, kind in batch.dataset.columns)
    say(*batch.notes, f"Columns: {columns}", importing.summary(batch))
    return batch.dataset


def _run(dataset: Dataset, full: bool = False) -> None:
    perform(dataset, Job.Kind.RUN, full=full)
    say(
        *(
            f"{found.subject}: {found.value}"
            for found in findings(dataset.runs.get(number=dataset.generation))
        )
    )


def _export(
    dataset: Dataset,
    out: Path,
    raw: bool,
    per_cluster: bool,
    flagged: str | None = None,
) -> None:
    if overview.needs_run(dataset, dataset.live_run):
        say(
            "The clusters do not reflect the latest changes. To match again: "
            f"twinsift run {dataset.name}"
        )
    save_table(out, *export_table(dataset, flagged, per_cluster), raw=raw)
    say(f"Wrote {out}")


@click.command()
@options.file
@options.out
@click.option(
    "--dataset",
    "name",
    help="Keep the result as this dataset, to review it in the browser.",
)
@options.raw
@options.per_cluster
@options.importing
def dedupe(
    file: Path, out: Path, name: str | None, raw: bool, per_cluster: bool, **given: Any
) -> None:
    """Import, match and export a file in one step."""
    dataset = _import(name or f"dedupe-{secrets.token_hex(4)}", file, given)
    try:
        _run(dataset)
        _export(dataset, out, raw, per_cluster)
    finally:
        if not name:
            erasures.delete_dataset(dataset)


@click.command("import")
@click.argument("dataset")
@options.file
@options.importing
def import_(dataset: str, file: Path, **given: Any) -> None:
    """Create a dataset from a file, or add and update its records."""
    _import(dataset, file, given)


@click.command()
@options.dataset
@click.option(
    "--full", is_flag=True, help="Match every record again, and renew the statistics."
)
def run(dataset: Dataset, full: bool) -> None:
    """Match a dataset's records and publish the clusters.

    After a small import, only what changed is matched.
    """
    _run(dataset, full)


@click.command()
@options.dataset
@options.out
@options.raw
@options.per_cluster
@click.option(
    "--flagged",
    type=click.Choice(list(FLAGS)),
    help="Only the records that the run flagged so.",
)
def export(
    dataset: Dataset, out: Path, raw: bool, per_cluster: bool, flagged: str | None
) -> None:
    """Write every record with its cluster_id."""
    _export(dataset, out, raw, per_cluster, flagged)


@click.command()
@options.dataset
@click.argument("left_id")
@click.argument("right_id")
@click.option("--left-source", default="", help="Where several sources use that id.")
@click.option("--right-source", default="")
def explain(dataset: Dataset, **pair: str) -> None:
    """Say why two records are, or are not, in one cluster."""
    found = explain_pair(dataset, *records.find_pair(dataset, **pair))
    click.echo(found.outcome.label)
    if found.score is not None:
        click.echo(
            f"{'Rough score' if found.score_is_rough else 'Score'} {found.score:.3f}, "
            f"threshold {found.threshold:g}"
        )
    for sign, reasons in (("+", found.reasons_for), ("-", found.reasons_against)):
        for reason in reasons:
            click.echo(printable(f"  {sign} {reason}"))


@click.command("datasets")
def list_datasets() -> None:
    """List the datasets."""
    for dataset in Dataset.objects.order_by("name"):
        click.echo(
            "{name}\t{records} records\t{entities} entities".format(
                name=dataset.name, **overview.totals(dataset)
            )
        )


@click.command()
@options.dataset
@options.matching
@click.option(
    "--method",
    type=click.Choice([method.value for method in Method]),
    help="How edges become clusters.",
)
@click.option(
    "--threshold",
    type=options.Share(0.01, 0.99),
    help="The score from which a pair is an edge.",
)
@click.option(
    "--review-threshold",
    type=options.Share(0, 0.99),
    help="The score from which a pair is reviewed.",
)
@click.option(
    "--neighbours", type=click.IntRange(1, 1000), help="Candidates for each record."
)
@click.option(
    "--fetch-photos/--no-fetch-photos",
    default=None,
    help="Download the photos that are web addresses.",
)
@click.option(
    "--geocode/--no-geocode",
    default=None,
    help="Look up missing positions at TWINSIFT_GEOCODER_URL.",
)
@click.option(
    "--text-model",
    help='An embedding model for text, by hub name or folder; "" for none.',
)
@click.option("--photo-model", help='An embedding model for photos; "" for none.')
@click.option(
    "--stop-words",
    type=datasets.split_words,
    metavar="WORDS",
    help="For places: words to leave out of names.",
)
def configure(dataset: Dataset, **settings: Any) -> None:
    """Change a dataset's settings, from its next run on."""
    datasets.configure(dataset, **settings)
    say(f"Saved. To match with these settings: twinsift run {dataset.name}")
