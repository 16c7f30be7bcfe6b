"""Commands for labelling in a spreadsheet."""

from pathlib import Path
from typing import Any

import click

from annotation.answers import judgements
from annotation.answers.label_files import import_labels, task_table
from annotation.team import doubts
from catalog.files.reading import read_table
from catalog.files.writing import save_table
from catalog.models import Dataset, Job
from evaluation.limits import MOST_QUESTIONS, SAMPLED
from twinsift.cli import options
from twinsift.cli.terminal import perform, printable, say


@click.command()
@options.dataset
@click.option(
    "--purpose",
    required=True,
    type=click.Choice(SAMPLED),
    help=(
        "train: where the model is unsure. audit: random pairs that measure quality. "
        "record-audit: random records, to find all their duplicates, which measures "
        "recall end to end."
    ),
)
@click.option(
    "-n",
    "count",
    type=click.IntRange(1, MOST_QUESTIONS),
    default=100,
    help="The most tasks to queue.",
)
@click.option(
    "--seed", type=click.IntRange(0, 2**63), help="Makes the draw repeatable."
)
@click.option(
    "--uniform",
    is_flag=True,
    help="Audit all unmerged candidates with equal chance. Takes more labels.",
)
def sample(dataset: Dataset, **arguments: Any) -> None:
    """Queue questions for people to label."""
    perform(dataset, Job.Kind.SAMPLE, **arguments)


@click.command()
@options.dataset
@options.out
def tasks(dataset: Dataset, out: Path) -> None:
    """Write the open tasks, to label in a spreadsheet."""
    say(*judgements.follow_up(dataset))
    header, rows = task_table(dataset)
    save_table(out, header, rows)
    say(
        f"Wrote {len(rows)} rows to {out}. Fill the label column with same, different "
        "or unsure."
    )


@click.group()
def labels() -> None:
    """Take labels in from a file."""


@labels.command("import")
@options.dataset
@options.file
@options.reading
def import_(dataset: Dataset, file: Path, **reading: Any) -> None:
    """Store the labels of a task file, or any with left_id, right_id and label."""
    outcome = import_labels(dataset, read_table(file, **reading))
    say(outcome, *outcome.contradictions)


@click.command()
@options.dataset
@click.option("--ask", is_flag=True, help="Queue those that training has not queued.")
def suspects(dataset: Dataset, ask: bool) -> None:
    """List the labels that the other evidence contradicts, each with its score."""
    if ask:
        doubts.ask_again(dataset)
    found = doubts.doubted(dataset)
    for doubt in found:
        left, right = doubt.judgement.records.order_by("pk")
        verdict = doubt.judgement.verdict
        click.echo(printable(f"{left}\t{right}\t{verdict}\t{doubt.score:.3f}"))
    queued = sum(doubt.is_queued for doubt in found)
    say(f"Doubted labels: {len(found)}. Queued for review: {queued}.")
