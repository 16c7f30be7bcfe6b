"""The result as pairs of ids: a crosswalk, scored pairs, or each offer's master."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from django.db.models import Min
from django.utils.translation import gettext as _

from catalog.bulk import batches
from catalog.clusters.generation import Generation
from catalog.clusters.pairs import LEAST_NEAR_SCORE
from catalog.datasets.columns import CLUSTER_ID
from catalog.errors import Refusal
from catalog.models import Dataset
from dedup_engine.crosswalks import linked_pairs

Export = tuple[list[str], Iterator[list[str]]]
Scores = dict[tuple[int, int], str]
ENDS = ["left_id", "left_source", "right_id", "right_source"]
CLUSTERS_AT_ONCE = 1000


class Member(NamedTuple):
    cluster: int
    record: int
    key: str
    source: str


_MEMBER = ("cluster", "record", "record__key", "record__source")


def crosswalk(dataset: Dataset) -> Export:
    """Each two records of one cluster and, where there are several, of two sources.

    The master list, or else the source that came first, is on the left.
    """
    ranks = _ranks(dataset)

    def rows() -> Iterator[list[str]]:
        for members, scores in _clusters(dataset):
            order = [ranks[one.source] for one in members]
            for first, second in linked_pairs(order, across=len(ranks) > 1):
                left, right = members[first], members[second]
                yield [
                    *left[2:],
                    *right[2:],
                    _score(scores, left, right),
                    str(left.cluster),
                ]

    return [*ENDS, "score", CLUSTER_ID], rows()


def masters(dataset: Dataset) -> Export:
    """Each offer with its best record of the master list, or with none."""
    if not dataset.reference:
        raise Refusal(_("This dataset has no master list."), "reference")

    def rows() -> Iterator[list[str]]:
        for members, scores in _clusters(dataset):
            listed = [one for one in members if one.source == dataset.reference]
            for offer in (one for one in members if one.source != dataset.reference):
                found = ((_score(scores, offer, one), one.key) for one in listed)
                score, master = max(found, default=("", ""))
                yield [offer.key, offer.source, master, score, str(offer.cluster)]

    return ["id", "source", "master_id", "score", CLUSTER_ID], rows()


def scored_pairs(dataset: Dataset) -> Export:
    """Those that come anywhere near merging, and whether they were merged."""
    live, ranks = Generation.live(dataset), _ranks(dataset)
    found = live.memberships.values_list(*_MEMBER)
    member = {row[1]: Member(*row) for row in found.iterator()}

    def rows() -> Iterator[list[str]]:
        for ids in batches(sorted(member)):
            links = live.amendments.touching(
                live.pairs.near, live.pairs.positions, np.array(ids)
            )
            links = links.take(
                (links.left >= ids[0]) & (links.score >= LEAST_NEAR_SCORE)
            )
            ends = zip(links.left.tolist(), links.right.tolist(), strict=True)
            for pair, score in zip(ends, links.score.tolist(), strict=True):
                if member.keys() >= {*pair}:
                    left, right = sorted(
                        (member[one] for one in pair), key=lambda one: ranks[one.source]
                    )
                    merged = "true" if left.cluster == right.cluster else "false"
                    yield [*left[2:], *right[2:], f"{score:.4f}", merged]

    return [*ENDS, "score", "merged"], rows()


SHAPES = {"crosswalk": crosswalk, "pairs": scored_pairs, "masters": masters}


def _ranks(dataset: Dataset) -> dict[str, int]:
    firsts = (
        dataset.records.filter(withdrawn=False)
        .values_list("source")
        .annotate(Min("pk"))
    )
    return {source: first * (source != dataset.reference) for source, first in firsts}


def _clusters(dataset: Dataset) -> Iterator[tuple[list[Member], Scores]]:
    """The members of each, with scores that include those between them."""
    live = Generation.live(dataset)
    rows = live.memberships.order_by("cluster", "record").values_list(*_MEMBER)
    grouped = groupby(map(Member._make, rows.iterator()), attrgetter("cluster"))
    for some in batches(
        (list(members) for _number, members in grouped), CLUSTERS_AT_ONCE
    ):
        pairs = live.among(
            [one.record for members in some if members[1:] for one in members]
        )
        scores = {
            (min(left, right), max(left, right)): f"{score:.4f}"
            for left, right, score in pairs.scored(np.arange(len(pairs.left)))
        }
        yield from ((members, scores) for members in some)


def _score(scores: Scores, first: Member, second: Member) -> str:
    """Blank for a pair that was never scored, but merged by people or a chain."""
    return scores.get(
        (min(first.record, second.record), max(first.record, second.record)), ""
    )
