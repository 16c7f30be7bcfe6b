"""How a long computation reports, and how it is cancelled."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Result = TypeVar("Result")
HEARTBEAT_SECONDS = 1.0

# Called with (stage, fraction of that stage) from the calling thread. It cancels the
# work by raising.
Progress = Callable[[str, float], None]

STAGES = ("preparing", "candidates", "features", "learning", "scoring", "clustering")


def silent(stage: str, fraction: float) -> None:
    """Report nothing."""


def within(progress: Progress, start: float, end: float) -> Progress:
    """Progress for a step that takes up the part of its stage from `start` to `end`."""
    if progress is silent:
        return silent
    return lambda stage, fraction: progress(stage, start + (end - start) * fraction)


def reporting(
    progress: Progress, stage: str, fraction: float, step: Callable[[], Result]
) -> Result:
    """The result of a step that cannot report for itself, reporting while it runs.

    A cancelled step runs on unheeded until it ends, so it must write to nothing but
    memory.
    """
    if progress is silent:
        return step()
    progress(stage, fraction)
    pool = ThreadPoolExecutor(1)
    running = pool.submit(step)
    pool.shutdown(wait=False)
    while not wait([running], HEARTBEAT_SECONDS).done:
        progress(stage, fraction)
    return running.result()
