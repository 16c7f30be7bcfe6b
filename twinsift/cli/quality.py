"""Commands that measure a dataset's quality and improve it.

The statistics load scipy, so they are imported by the commands that use them.
"""

import json

import click

from catalog.models import Dataset, Job
from evaluation.limits import LEAST_TARGET, MOST_TARGET
from twinsift.cli import options
from twinsift.cli.terminal import perform, say


@click.command()
@options.dataset
def train(dataset: Dataset) -> None:
    """Train a model on the labels, and activate it unless it is worse."""
    perform(dataset, Job.Kind.TRAIN)


@click.command()
@options.dataset
@click.option(
    "--min-precision",
    type=options.Share(LEAST_TARGET, MOST_TARGET),
    metavar="P",
    help="Find the most recall at this guaranteed precision, such as 0.95. Without it: the best F1.",
)
@click.option("--apply", is_flag=True, help="Use the proposed thresholds, and cluster again.")
def tune(dataset: Dataset, min_precision: float | None, apply: bool) -> None:
    """Propose thresholds from the audit's answers."""
    from evaluation import reports, tuning

    perform(dataset, Job.Kind.TUNE, min_precision=min_precision)
    proposal = dataset.proposals.latest("pk")
    click.echo(f"Threshold {proposal.threshold:g}, review from {proposal.review_threshold:g}. Projected:")
    click.echo("\n".join(reports.figure_lines(proposal.projection["proposed"])))
    if apply:
        tuning.apply(dataset, proposal)
        perform(dataset, Job.Kind.RUN)
    else:
        say("Nothing was changed. Add --apply to use it.")


@click.command()
@options.dataset
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with null for what was not measured.")
def report(dataset: Dataset, as_json: bool) -> None:
    """Print precision and recall by the latest audit."""
    from evaluation import audits, reports

    figures = reports.report(dataset, audits.current(dataset))
    click.echo(json.dumps(figures, indent=2) if as_json else reports.as_text(figures))
