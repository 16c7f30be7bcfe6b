"""How a long computation reports, and how it is cancelled."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Result = TypeVar("Result")
Item = TypeVar("Item")
HEARTBEAT_SECONDS = 1.0
LEAST_TO_TELL = 0.01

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


def counting(
    items: Iterable[Item], count: int, progress: Progress, stage: str
) -> Iterator[Item]:
    for done, item in enumerate(items):
        if not done % 1000:
            progress(stage, min(done / max(count, 1), 1))
        yield item


class Countdown:
    """The time that a stage has left, at its pace since it was first seen."""

    def __init__(self) -> None:
        self._first = "", 0.0, 0.0

    def seconds_left(self, stage: str, fraction: float) -> float | None:
        now = time.monotonic()
        if stage != self._first[0] or fraction < self._first[1]:
            self._first = stage, fraction, now
        done, seconds = fraction - self._first[1], now - self._first[2]
        is_told = done >= LEAST_TO_TELL and seconds >= HEARTBEAT_SECONDS
        return seconds * (1 - fraction) / done if is_told else None
