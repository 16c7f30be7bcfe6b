"""How a long computation reports, and how it is cancelled."""

from collections.abc import Callable

# Called with (stage, fraction of that stage) from the calling thread. It cancels the work by raising.
Progress = Callable[[str, float], None]

STAGES = ("preparing", "candidates", "features", "learning", "scoring", "clustering")


def silent(stage: str, fraction: float) -> None:
    """Report nothing."""


def within(progress: Progress, start: float, end: float) -> Progress:
    """Progress for a step that takes up the part of its stage from `start` to `end`."""
    return lambda stage, fraction: progress(stage, start + (end - start) * fraction)
