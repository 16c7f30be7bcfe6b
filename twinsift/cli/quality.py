"""Commands that measure a dataset's quality and improve it.

The statistics load scipy, so they are imported by the commands that use them.
"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from catalog.errors import Refusal
from catalog.files.reading import read_table
from catalog.imports import importing
from catalog.models import Dataset, Job
from dedup_engine.settings import Method
from evaluation import alerts, limits, reports, simulation, tuning
from evaluation.alerts import watching
from evaluation.audits import planner
from evaluation.reports import report_pages
from evaluation.views.forms import WatchForm
from twinsift.cli import options
from twinsift.cli.terminal import perform, printable, say
from twinsift.operations import tidying


def _page(
    _context: click.Context, _option: click.Parameter, path: Path | None
) -> Path | None:
    if path and (
        path.suffix.lower() not in (".html", ".htm") or not path.parent.is_dir()
    ):
        raise click.BadParameter("it must be an .html file in a folder that exists.")
    return path


def _save(path: Path, html: str) -> None:
    try:
        path.write_text(html, encoding="utf-8")
    except OSError as error:
        raise Refusal(f"{path} cannot be written: {error.strerror}.") from error
    say(f"Wrote {path}.")


html_option = click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_page,
    help="Write one page with the charts.",
)


@click.command()
@options.dataset
@click.option(
    "--min-precision",
    type=options.Share(limits.LEAST_TARGET, limits.MOST_TARGET),
    metavar="P",
    help=(
        "Find the most recall at this guaranteed precision, such as 0.95. With no "
        "goal: the best F1."
    ),
)
@click.option(
    "--false-merge-cost",
    type=options.Share(limits.LEAST_COST, limits.MOST_COST),
    metavar="N",
    help="Find the least cost, when a false merge costs as much as N missed pairs.",
)
@click.option(
    "--threshold",
    type=options.Share(limits.LEAST_THRESHOLD, limits.MOST_THRESHOLD),
    help="Try this one.",
)
@click.option(
    "--method",
    type=click.Choice([method.value for method in Method]),
    help="The clustering method.",
)
@click.option(
    "--apply", is_flag=True, help="Use the proposed thresholds, and cluster again."
)
def tune(dataset: Dataset, apply: bool, **goal: Any) -> None:
    """Propose thresholds from the audit's answers."""
    perform(dataset, Job.Kind.TUNE, **goal)
    proposal = dataset.proposals.latest("pk")
    click.echo(
        f"Threshold {proposal.threshold:g}, review from "
        f"{proposal.review_threshold:g}. Projected:"
    )
    click.echo("\n".join(reports.figure_lines(proposal.projection["proposed"])))
    click.echo(
        "{merges} clusters would form by merging, {splits} would split.".format(
            **proposal.effects
        ),
        nl=False,
    )
    click.echo(
        " {review_load} pairs would be left to review.".format(**proposal.effects)
    )
    if apply:
        tuning.apply(dataset, proposal)
        perform(dataset, Job.Kind.RUN)
    else:
        say("Nothing was changed. Add --apply to use it.")


@click.command()
@options.dataset
@click.option(
    "--json",
    "as_json",
    is_flag=True,
    help="Print JSON, with null for what was not measured.",
)
@html_option
def report(dataset: Dataset, as_json: bool, html: Path | None) -> None:
    """Print precision and recall by the latest audit."""
    figures = reports.with_mistakes(dataset)
    click.echo(
        json.dumps(figures, indent=2)
        if as_json
        else printable(reports.as_text(figures))
    )
    if html:
        _save(html, report_pages.as_html(dataset))


@click.command()
@options.dataset
@click.option(
    "--points",
    type=options.Share(limits.LEAST_POINTS, limits.MOST_POINTS),
    default=limits.USUAL_POINTS,
    show_default=True,
    help="The margin either way, in percentage points.",
)
def plan(dataset: Dataset, points: float) -> None:
    """Say how many more answers precision and recall need."""
    for one in planner.plans(dataset, points / 100):
        click.echo(one.sentence)
        if one.to_queue:
            click.echo(
                f"  twinsift sample {dataset.name} --purpose {one.purpose} -n "
                f"{one.to_queue}"
            )


@click.command()
@options.dataset
@click.option("--audit-days", metavar="N", help="Top up the audit every N days.")
@click.option("--audit-size", metavar="N", help="With this many pairs.")
@click.option("--retrain-labels", metavar="N", help="Retrain after N new labels.")
@click.option(
    "--retrain-days", metavar="N", help="Retrain every N days, if there are new labels."
)
@click.option(
    "--precision-target",
    metavar="PERCENT",
    help="Alert when precision is surely below it.",
)
@click.option("--recall-target", metavar="PERCENT")
@click.option(
    "--queue-days", metavar="N", help="Alert when a question has waited longer."
)
@click.option("--emails", metavar="ADDRESSES", help="Separated by commas.")
@click.option("--webhook", metavar="URL", help="For alerts.")
@click.option("--decision-webhook", metavar="URL", help="For live review.")
@click.option("--dismiss", is_flag=True, help="Dismiss the alerts after printing them.")
def watch(dataset: Dataset, dismiss: bool, **settings: str | None) -> None:
    """Set schedules and targets, do the scheduler's round once, and print the open
    alerts.

    An option given as "" is turned off.
    """
    if given := {name: value for name, value in settings.items() if value is not None}:
        WatchForm.change(dataset, **given)
        say("Saved.")
    watching.look_after(dataset)
    showing = alerts.showing(dataset)
    for alert, sentences in showing:
        click.echo(printable("\n  ".join([alert.get_kind_display(), *sentences])))
        if dismiss:
            alerts.dismiss(alert)
    say(f"{'Dismissed' if dismiss else 'Open'} alerts: {len(showing)}.")


@click.command()
@options.file
@click.option(
    "--truth",
    required=True,
    metavar="COLUMN",
    help="Records with equal values in it are duplicates.",
)
@click.option(
    "--rounds",
    type=click.IntRange(0, 100),
    default=6,
    show_default=True,
    help="Of training.",
)
@click.option(
    "--labels",
    type=click.IntRange(1, limits.MOST_QUESTIONS),
    default=50,
    show_default=True,
    help="A round.",
)
@click.option(
    "--pairs",
    type=click.IntRange(0, limits.MOST_QUESTIONS),
    default=400,
    show_default=True,
    help="To audit.",
)
@click.option(
    "--records",
    type=click.IntRange(0, limits.MOST_QUESTIONS),
    default=200,
    show_default=True,
    help="To audit.",
)
@click.option(
    "--error-rate",
    type=options.Share(0, 0.5),
    default=0,
    help="The share of wrong verdicts, such as 0.02.",
)
@click.option(
    "--second-look/--no-second-look",
    default=True,
    help="At audit answers that disagree with the clusters.",
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0)
@click.option(
    "--keep", is_flag=True, help="Keep the scratch dataset, to look at in the app."
)
@click.option("--json", "as_json", is_flag=True, help="Print every step as JSON.")
@html_option
@options.matching
@options.reading
def simulate(
    file: Path, truth: str, keep: bool, as_json: bool, html: Path | None, **given: Any
) -> None:
    """Replay the whole loop with simulated moderators, on a file with known truth."""

    def take(*names: str) -> dict[str, Any]:
        return {name: given.pop(name) for name in names}

    script = simulation.Script(**take(*simulation.Script.__annotations__))
    sheet = read_table(file, **take("sheet", "encoding", "delimiter", "header_row"))
    chosen = importing.Options(**options.with_schema(given))
    with (
        tidying.even_if_killed(),
        simulation.scratch(sheet, truth, chosen, keep) as (dataset, entities),
    ):
        outcome = simulation.replay(dataset, entities, script, say)
    if as_json:
        click.echo(json.dumps(asdict(outcome), indent=2))
    else:
        for one in simulation.verdicts(outcome):
            line = (
                "{title!s:<25}{estimate:.1%}, between {low:.1%} and {high:.1%}; the "
                "truth is {truth:.1%}"
            )
            click.echo(line.format(**one) + ("" if one["held"] else " (outside)"))
        if outcome.tuned:
            click.echo(
                "With the audit's corrections, "
                "at threshold {threshold:g}: F1 {f1:.1%}".format(**outcome.tuned)
            )
    if html:
        _save(html, simulation.as_html(outcome, file.name))
    if keep:
        say(f"Kept the dataset {dataset.name}.")
