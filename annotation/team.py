"""How fast a dataset's team works."""

from statistics import median

from catalog.models import Dataset

RECENT = 500
LEAST_TIMED = 10


def pace(dataset: Dataset) -> float | None:
    """The median seconds that recent answers took, once a few have been timed."""
    timed = dataset.judgements.exclude(seconds=None).order_by("-pk").values_list("seconds", flat=True)[:RECENT]
    seconds = [one for one in timed if one is not None]
    return median(seconds) if len(seconds) >= LEAST_TIMED else None
