"""Which records a record audit asks about, and which others it offers as their
duplicates.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evaluation.stats.frame import MERGED, OUTSIDE, Floats, Frame, Ints, common_clusters
from evaluation.stats.sampling import shuffled_in_blocks, take_turns

# Strata are classes of cluster size, each cut in two by whether the record's near
# misses score this much in all.
MATE_CLASSES = (1, 2, 5, 16)
DOUBTFUL = 0.1
# The missed duplicates that any record is expected to have, whatever its scores say.
BASE_DOUBT = 0.05
# A list is filled up with near misses, so that its length seldom tells how many cluster
# mates it holds.
SHORTEST_LIST, FEWEST_NEAR_MISSES, MOST_LISTED_MATES = 8, 4, 20


@dataclass(eq=False)
class RecordFrame:
    """The records of a frozen result, divided into strata."""

    pairs: Frame

    @cached_property
    def mates(self) -> Ints:
        """How many in-scope pairs the clustering merges each record into."""
        frame = self.pairs
        in_cluster = _others_alike(frame.clusters)
        if frame.sources is None or frame.scope == "all":
            return in_cluster
        in_source = _others_alike(common_clusters(frame.clusters, frame.sources))
        return in_source if frame.scope == "within-source" else in_cluster - in_source

    @cached_property
    def doubt(self) -> Floats:
        """How many of each record's duplicates its scores say were left apart."""
        frame, count = self.pairs, len(self.pairs.clusters)
        scores = np.where(frame.strata > MERGED, frame.scores, 0)
        return (
            np.bincount(frame.left, scores, count)
            + np.bincount(frame.right, scores, count)
        ).astype(np.float64)

    @cached_property
    def strata(self) -> Ints:
        """The stratum of each record; OUTSIDE when it is withdrawn. None is empty."""
        present = self.pairs.clusters >= 0
        kinds = 2 * np.searchsorted(MATE_CLASSES, self.mates, side="right") + (
            self.doubt >= DOUBTFUL
        )
        strata = np.full(len(present), OUTSIDE, dtype=np.int8)
        strata[present] = np.unique(kinds[present], return_inverse=True)[1]
        return strata

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.strata[self.strata >= 0])

    @cached_property
    def effort(self) -> Floats:
        """Each stratum's share of the sample.

        Half follows the spread that its misses are expected to have (Neyman's
        allocation). The scores may be wrong, so the rest goes by size, and evenly.
        """
        present = self.strata >= 0
        squares = ((self.doubt + BASE_DOUBT) * (1 + self.mates))[present]
        spread = np.sqrt(self.sizes * np.bincount(self.strata[present], squares))
        return (
            0.5 * spread / spread.sum()
            + 0.35 * self.sizes / self.sizes.sum()
            + 0.15 / max(len(self.sizes), 1)
        )


def draw_records(
    frame: RecordFrame, count: int, seed: int, drawn: Ints | None = None
) -> Ints:
    """Up to `count` records that are not in `drawn`, in serving order.

    Every prefix, alone or after `drawn`, is a simple random sample within each stratum.
    """
    drawn = np.zeros(0, dtype=np.int64) if drawn is None else drawn
    rng = np.random.default_rng([seed % 2**64, len(drawn), 1])
    taken = np.bincount(frame.strata[drawn], minlength=len(frame.sizes))
    strata = take_turns(np.clip(frame.sizes - taken, 0, count), taken, frame.effort)[
        :count
    ]
    strata = shuffled_in_blocks(strata, rng)
    records = np.zeros(len(strata), dtype=np.int64)
    for stratum in np.unique(strata):
        fresh = frame.strata == stratum
        fresh[drawn] = False
        slots = strata == stratum
        records[slots] = rng.choice(np.flatnonzero(fresh), slots.sum(), replace=False)
    return records


def offers(frame: Frame, records: Ints, seed: int) -> list[Ints]:
    """For each record, its cluster mates mixed among its nearest misses.

    Of a large cluster, a random part.
    """
    rng = np.random.default_rng([seed % 2**64, 2])
    wanted = np.zeros(len(frame.clusters), dtype=bool)
    wanted[records] = True
    rows = np.flatnonzero(
        (frame.strata > MERGED) & (wanted[frame.left] | wanted[frame.right])
    )
    owners, others = (
        np.r_[frame.left[rows], frame.right[rows]],
        np.r_[frame.right[rows], frame.left[rows]],
    )
    best_first = np.argsort(-np.tile(frame.scores[rows], 2), kind="stable")
    near_misses = _grouped(owners[best_first], others[best_first], records)
    members = _grouped(
        frame.clusters, np.arange(len(frame.clusters)), frame.clusters[records]
    )
    lists: list[Ints] = []
    for record, near, cluster in zip(
        records.tolist(), near_misses, members, strict=True
    ):
        mates = rng.permutation(
            cluster[frame.covers(np.full(len(cluster), record), cluster)]
        )[:MOST_LISTED_MATES]
        lists.append(
            rng.permutation(
                np.r_[
                    mates, near[: max(SHORTEST_LIST - len(mates), FEWEST_NEAR_MISSES)]
                ]
            )
        )
    return lists


def _grouped(keys: Ints, values: Ints, wanted: Ints) -> list[Ints]:
    """The values of each wanted key, in their own order."""
    order = np.argsort(keys, kind="stable")
    keys, values = keys[order], values[order]
    starts, ends = (
        np.searchsorted(keys, wanted),
        np.searchsorted(keys, wanted, side="right"),
    )
    return [values[start:end] for start, end in zip(starts, ends, strict=True)]


def _others_alike(labels: Ints) -> Ints:
    _, inverse, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return np.where(labels >= 0, counts[inverse] - 1, 0)
