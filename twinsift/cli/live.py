"""Commands for live matching."""

import shutil
import time

import click
from filelock import Timeout

from catalog.errors import Refusal
from catalog.live import owner
from catalog.models import Dataset, Job
from catalog.runs import index
from dedup_engine.evidence import fit_name
from twinsift.cli import options
from twinsift.cli.serving import supervised
from twinsift.cli.terminal import perform, say
from twinsift.operations import heartbeats


@click.command()
@supervised
def matcher() -> None:
    """Match records as they come, and answer `match/` calls. `serve` starts one."""
    heartbeats.keep_beating(heartbeats.MATCHER)
    owner.serve()


@click.command()
@options.dataset
@click.option(
    "--full",
    is_flag=True,
    help="First parse and match every record in the database again.",
)
def reindex(dataset: Dataset, full: bool) -> None:
    """Build a dataset's Qdrant index anew."""
    # As after an upgrade.
    if full or (dataset.live_run and not fit_name(dataset.live_run.evidence_folder)):
        perform(dataset, Job.Kind.RUN, full=True)
    if not (run := dataset.live_run):
        raise Refusal(
            f"There is nothing to index yet. First: twinsift run {dataset.name}"
        )
    shutil.rmtree(index.parsed_folder(dataset, index.marker_of(run).stem), True)
    index.marker_of(run).unlink(missing_ok=True)
    say("Building the index...")
    while not (run and index.is_complete(index.marker_of(run))):
        try:
            with owner.Owner(dataset) as here:
                here.matcher()
        except Timeout:
            # The matcher process has it open, and rebuilds it at its next turn.
            time.sleep(0.5)
        dataset.refresh_from_db()
        run = dataset.live_run
    say(f"Indexed the records of run {run.number}, and those matched since.")
