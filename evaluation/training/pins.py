"""Pairs that a lead wants every new version to get right."""

from django.utils.translation import gettext as _

from catalog.clusters.pairs import ScoredPairs
from catalog.errors import Refusal
from catalog.models import Dataset, Record
from evaluation.models import Pin


def pin(dataset: Dataset, one: Record, other: Record, same: bool) -> Pin:
    if one == other:
        raise Refusal(_("A record cannot be compared with itself."))
    left, right = sorted((one, other), key=lambda record: record.pk)
    return dataset.pins.update_or_create(
        left=left, right=right, defaults={"same": same}
    )[0]


def unpin(dataset: Dataset, one: Record, other: Record) -> None:
    if not dataset.pins.filter(
        left=min(one.pk, other.pk), right=max(one.pk, other.pk)
    ).delete()[0]:
        raise Refusal(_("That pair is not pinned."))


def check(dataset: Dataset, old: ScoredPairs, new: ScoredPairs) -> list[list[int]]:
    """[record, record, same, right before, right now] for each pin.

    It goes by the pair's own score. In the clusters, a pair that someone has answered
    is right under any model.
    """

    def merges(pairs: ScoredPairs, left: int, right: int) -> bool:
        row = pairs.index(left, right)
        return row is not None and float(pairs.scores[row]) >= dataset.threshold

    present = dataset.pins.filter(
        left__withdrawn=False, right__withdrawn=False
    ).order_by("pk")
    return [
        [
            left,
            right,
            same,
            merges(old, left, right) == same,
            merges(new, left, right) == same,
        ]
        for left, right, same in present.values_list("left", "right", "same")
    ]
