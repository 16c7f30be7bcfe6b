"""Commands that match a dataset, explain the result, and change its settings."""

from typing import Any

import click

from catalog import datasets, records
from catalog.display.explanations import explain_pair
from catalog.models import Dataset, Job
from catalog.runs import overview
from catalog.runs.findings import findings
from dedup_engine.settings import Method
from twinsift.cli import options
from twinsift.cli.terminal import perform, printable, say


def match(dataset: Dataset, full: bool = False) -> None:
    perform(dataset, Job.Kind.RUN, full=full)
    say(
        *(
            f"{found.subject}: {found.value}"
            for found in findings(dataset.runs.get(number=dataset.generation))
        )
    )


@click.command()
@options.dataset
@click.option(
    "--full", is_flag=True, help="Match every record again, and renew the statistics."
)
def run(dataset: Dataset, full: bool) -> None:
    """Match a dataset's records and publish the clusters.

    After a small import, only what changed is matched.
    """
    match(dataset, full)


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
    if (settings := options.with_schema(settings)).pop("mapping", None):
        say("The schema's [mapping] was left out: it takes effect with an import.")
    datasets.configure(dataset, **settings)
    say(f"Saved. To match with these settings: twinsift run {dataset.name}")
