"""Messages and progress, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
from tqdm import tqdm

from catalog import jobs
from catalog.models import Dataset, Job
from catalog.models.jobs import STAGES, time_left
from dedup_engine.progress import Countdown, Progress
from twinsift.settings.log_lines import CONTROLS

LOG_SECONDS = 30
_STEERING = CONTROLS | {ord("\n"): "\n", ord("\t"): "\t"}


def say(*lines: object) -> None:
    for line in lines:
        click.echo(printable(line), err=True)


def printable(text: object) -> str:
    """Users' text must not steer the terminal."""
    return str(text).translate(_STEERING)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A bar on a terminal. In a log, a line for each stage, and one now and then."""
    is_live, countdown, shown, said = sys.stderr.isatty(), Countdown(), "", 0.0
    layout = "{desc:<22}{bar:30} {percentage:3.0f}%  {elapsed}{postfix}"
    bar = tqdm(total=1, disable=not is_live, leave=False, bar_format=layout, miniters=0)

    def show(stage: str, fraction: float) -> None:
        nonlocal shown, said
        label = str(STAGES.get(stage, stage))
        left = time_left(countdown.seconds_left(stage, fraction))
        if is_live:
            bar.set_description_str(label, refresh=False)
            bar.set_postfix_str(left, refresh=False)
            bar.n = fraction
            bar.refresh() if stage != shown else bar.update(0)
        elif stage != shown or (left and time.monotonic() - said >= LOG_SECONDS):
            say(f"{label}..." if stage != shown else f"{label}: {fraction:.0%}, {left}")
            said = time.monotonic()
        shown = stage

    with bar:
        yield show


def perform(dataset: Dataset, kind: Job.Kind, **arguments: Any) -> None:
    """Do a job here and now."""
    waiting = "Waiting for another job on this dataset"
    with showing_progress() as show:
        message = jobs.perform_here(
            dataset,
            kind,
            lambda job: show(job.stage or waiting, job.progress),
            **arguments,
        )
    say(message)
