"""Clearing up after processes that were killed.

Every command and the scheduler do it, so it is quick when there is nothing to do.
"""

import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from filelock import FileLock

from catalog import jobs, processes, temporary
from catalog.models import Dataset
from catalog.models.datasets import TRACES_FILE

# Its input ends with the process that started it. Any command would do.
WATCHER = "import subprocess, sys; sys.stdin.read(); subprocess.call(sys.argv[1:])"
COMMAND = (sys.executable, "-P", "-m", "twinsift", "datasets")

logger = logging.getLogger(__name__)


def tidy() -> None:
    try:
        with FileLock(settings.HOME / "tidy.lock"):
            jobs.release_abandoned()
            temporary.sweep()
            is_owed = any(settings.HOME.glob(f"datasets/*/{TRACES_FILE}"))
            if is_owed or Dataset.objects.exclude(held_by="").exists():
                from catalog import erasures  # noqa: PLC0415 - it loads the matcher

                erasures.finish()
    except Exception as error:  # no reason to refuse the command that was asked for
        logger.warning("What a killed process left is still there: %s", error)


@contextmanager
def even_if_killed() -> Iterator[None]:
    """For a command that promises to keep nothing, and may be the last to be run."""
    arguments = ("-S", "-c", WATCHER, *COMMAND)
    watcher = processes.start(
        *arguments, stdin=subprocess.PIPE, output=subprocess.DEVNULL
    )
    try:
        yield
    finally:
        watcher.kill()
        watcher.communicate()
