"""Commands that adopt another tool's clusters, compare runs, and score the live one."""

import json
from pathlib import Path
from typing import Any

import click

from catalog.files.reading import read_table
from catalog.models import Dataset, Job
from catalog.runs import adopting, results
from evaluation import audits, comparisons, scoring
from twinsift.cli import options
from twinsift.cli.terminal import perform, printable, say

grouping = options.together(
    options.file,
    click.option("--id-column", default="", help="Where it is not recognised."),
    click.option("--group-column", default="", help="Likewise."),
    options.reading,
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _columns(given: dict[str, Any]) -> dict[str, str]:
    return {name: given.pop(name) for name in ("id_column", "group_column")}


@click.command()
@options.dataset
@grouping
def adopt(dataset: Dataset, file: Path, **given: Any) -> None:
    """Publish another tool's clusters as a run, to audit and correct them.

    The file has the columns id and cluster_id, and source where an id is ambiguous.
    """
    columns = _columns(given)
    arguments = adopting.prepare(
        dataset, read_table(file, **given), file.name, **columns
    )
    perform(dataset, Job.Kind.ADOPT, **arguments)


@click.command()
@options.dataset
@grouping
@as_json
def score(dataset: Dataset, file: Path, as_json: bool, **given: Any) -> None:
    """Print exact figures of the live clusters against a file of known truth.

    The file has the column id, and one that names each record's entity.
    """
    columns = _columns(given)
    found = scoring.score(dataset, read_table(file, **given), **columns)
    if as_json:
        click.echo(json.dumps(found, indent=2))
        return
    for name, title in scoring.TITLES.items():
        share = "–" if found[name] is None else f"{found[name]:.2%}"
        click.echo(f"{title!s:<20}{share}")
    click.echo(scoring.in_words(found))


@click.command()
@options.dataset
@click.argument("runs", nargs=2, required=False, type=click.IntRange(1, 2**31 - 1))
@click.option("--stop", is_flag=True, help="Ask no more of its questions.")
@as_json
def compare(
    dataset: Dataset, runs: tuple[int, int] | None, stop: bool, as_json: bool
) -> None:
    """Compare two runs by asking only about the pairs on which they differ.

    Give the same numbers again for the result, or none to list the runs.
    """
    if not runs:
        for run in results.kept(dataset):
            click.echo(printable(f"{run.number}\t{run.origin}"))
        return
    comparison = comparisons.start(dataset, *runs)
    if stop:
        comparisons.stop(comparison)
    facts = comparisons.describe(comparison, audits.slips(dataset))
    if as_json:
        click.echo(json.dumps(facts, indent=2))
        return
    click.echo("\n".join(comparisons.in_words(facts)))
    for name, title in comparisons.CHANGES.items() if facts["labels"] else ():
        change = "{estimate:+z,.0f}, between {low:+z,.0f} and {high:+z,.0f}"
        click.echo(f"{title!s:<20}{change.format(**facts[name])}")
    if comparison.is_open:
        say(f"To answer them: twinsift tasks {dataset.name} --out tasks.csv")
