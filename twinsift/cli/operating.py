"""Commands that look after an installation."""

import json
import sys
import time
from dataclasses import asdict
from pathlib import Path

import click

from catalog import jobs
from catalog.errors import Refusal
from catalog.models import Dataset, Job
from twinsift.cli import options
from twinsift.cli.terminal import perform, say
from twinsift.operations import upgrading
from twinsift.operations.backups import restoring
from twinsift.operations.backups.saving import back_up
from twinsift.operations.daily import STEPS, wants_run
from twinsift.operations.doctor import examine
from twinsift.operations.doctor.findings import Level


@click.command()
@options.dataset
def daily(dataset: Dataset) -> None:
    """Load the inbox, match, report and alert, as the scheduler does each day."""
    failures = []
    for kind in STEPS:
        try:
            if kind != Job.Kind.RUN or wants_run(dataset):
                perform(dataset, kind)
        except Refusal as refusal:
            if dataset.jobs.filter(kind=kind).latest("pk").state == Job.State.CANCELLED:
                raise
            failures.append(f"{kind.label}: {refusal}")
    if failures:
        raise Refusal(" ".join(failures))


@click.command()
@options.dataset
def cancel(dataset: Dataset) -> None:
    """Stop a dataset's running and queued jobs, and wait until they have ended."""
    active = dataset.active_jobs
    for job in active:
        jobs.cancel(job)
    waiting = dataset.jobs.filter(
        pk__in=[job.pk for job in active], state__in=Job.ACTIVE
    )
    while waiting.exists():
        time.sleep(0.3)
        jobs.release_abandoned()
    say(f"Jobs stopped: {len(active)}.")


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def doctor(as_json: bool) -> None:
    """Name what is misconfigured or unreachable. Exits with 1 if there is a fault."""
    findings = []
    for found in examine():
        findings.append(found)
        if not as_json:
            click.echo(f"{found.level:<8} {found.subject:<12} {found.detail}")
    if as_json:
        click.echo(json.dumps([asdict(found) for found in findings], indent=2))
    sys.exit(int(any(found.level == Level.FAULT for found in findings)))


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write the database and the data folder to one new file, also while the server
    runs.
    """
    say(f"Wrote {file}: {back_up(file).summary}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--replace", is_flag=True, help="Delete the datasets and people that are here."
)
def restore(file: Path, replace: bool) -> None:
    """Put a backup into this data folder and database, of either kind."""
    manifest = restoring.restore(file, replace)
    upgrading.migrate()
    say(
        f"Restored {manifest.summary}, as of "
        f"{manifest.created_at[:19].replace('T', ' ')} UTC."
    )
