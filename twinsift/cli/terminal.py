"""Messages and progress, on standard error."""

import sys
from typing import Any

import click
from tqdm import tqdm

from catalog import jobs
from catalog.models import Dataset, Job
from twinsift.settings.log_lines import CONTROLS

_STEERING = CONTROLS | {ord("\n"): "\n", ord("\t"): "\t"}


def say(*lines: object) -> None:
    for line in lines:
        click.echo(printable(line), err=True)


def printable(text: object) -> str:
    """Users' text must not steer the terminal."""
    return str(text).translate(_STEERING)


def perform(dataset: Dataset, kind: Job.Kind, **arguments: Any) -> None:
    """Do a job here and now: with a bar on a terminal, and a line for each stage in a
    log.
    """
    live = sys.stderr.isatty()
    bar = tqdm(
        total=1,
        disable=not live,
        leave=False,
        bar_format="{desc:<22}{bar:30} {percentage:3.0f}%  {elapsed}",
    )
    shown = ""

    def show(job: Job) -> None:
        nonlocal shown
        stage = job.stage_label or "Waiting for another job on this dataset"
        if live:
            bar.n = job.progress
            bar.set_description_str(stage)
        elif stage != shown:
            say(f"{stage}...")
        shown = stage

    with bar:
        message = jobs.perform_here(dataset, kind, show, **arguments)
    say(message)
