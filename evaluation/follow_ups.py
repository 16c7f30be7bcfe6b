"""What answers to blind questions set off: second looks, more rounds and verdicts."""

from catalog.models import Dataset
from evaluation import comparisons
from evaluation.audits import second_looks
from evaluation.training import challenges


def follow(dataset: Dataset) -> list[str]:
    """Returns a sentence for each thing that came of it. Quick when nothing is new."""
    return [
        *second_looks.follow(dataset),
        *challenges.revisit(dataset),
        *comparisons.revisit(dataset),
    ]
