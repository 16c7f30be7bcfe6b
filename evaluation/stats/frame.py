"""The pairs that an audit speaks for, divided into strata.

Stratum 0 is the merged pairs. Strata 1 and up are bands of the unmerged candidates,
from the highest scores down.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

MERGED = 0
OUTSIDE = -1
# Misses crowd just below the threshold, so bands start small and grow. The last takes
# all that remains.
FIRST_BAND_SHARE = 0.05
SMALLEST_BAND = 10
BAND_GROWTH = 2.5
MOST_BANDS = 8


class PairIndex:
    """Numbers the in-scope pairs inside clusters without listing them.

    With records sorted by cluster and source, the later partners of each are one run of
    positions.
    """

    def __init__(self, clusters: Ints, sources: Ints, scope: str) -> None:
        present = np.flatnonzero(clusters >= 0)
        self._records = present[np.lexsort((sources[present], clusters[present]))]
        cluster_ends = _run_ends(clusters[self._records])
        source_ends = np.minimum(cluster_ends, _run_ends(sources[self._records]))
        self._first_partner = (
            source_ends if scope == "across-sources" else np.arange(1, len(present) + 1)
        )
        partners = (
            source_ends if scope == "within-source" else cluster_ends
        ) - self._first_partner
        self._offsets = np.concatenate([[0], np.cumsum(partners)])
        self.size = int(self._offsets[-1])

    def pairs(self, numbers: Ints) -> tuple[Ints, Ints]:
        position = np.searchsorted(self._offsets, numbers, side="right") - 1
        one = self._records[position]
        other = self._records[
            self._first_partner[position] + numbers - self._offsets[position]
        ]
        return np.minimum(one, other), np.maximum(one, other)


@dataclass(eq=False)
class Frame:
    """A frozen result: each record's cluster (-1 when withdrawn), and the scored
    candidates, sorted by their ends.
    """

    clusters: Ints
    left: Ints
    right: Ints
    scores: Floats
    sources: Ints | None = None
    scope: str = "all"
    # False puts all unmerged candidates in one stratum: the uniform audit.
    banded: bool = True

    def __post_init__(self) -> None:
        if not len(self.left) == len(self.right) == len(self.scores):
            raise ValueError(
                "Every candidate pair needs a left record, a right record and a score."
            )
        if self.scope not in ("all", "within-source", "across-sources"):
            raise ValueError(f"Unknown scope {self.scope!r}.")
        if self.scope != "all" and (
            self.sources is None or len(self.sources) != len(self.clusters)
        ):
            raise ValueError(f"The scope {self.scope} needs a source for every record.")

    @cached_property
    def merged(self) -> PairIndex:
        return self.pairs_inside(self.clusters)

    @cached_property
    def strata(self) -> Ints:
        """The stratum of each candidate pair; OUTSIDE when it is out of scope or has a
        withdrawn record.
        """
        inside = self.covers(self.left, self.right)
        unmerged = inside & (self.clusters[self.left] != self.clusters[self.right])
        strata = np.where(inside, MERGED, OUTSIDE).astype(np.int8)
        first_size = self._first_band_size(int(unmerged.sum()))
        strata[unmerged] = (
            _bands(self.scores[unmerged], first_size) if self.banded else 1
        )
        return strata

    @cached_property
    def band_rows(self) -> dict[int, Ints]:
        """The candidates of each band."""
        return {
            band: np.flatnonzero(self.strata == band)
            for band in range(1, len(self.sizes))
        }

    def covers(self, left: Ints, right: Ints) -> Bools:
        """Which pairs, candidates or not, are in scope and between records of the
        frozen result.
        """
        inside = (
            (self.clusters[left] >= 0) & (self.clusters[right] >= 0) & (left != right)
        )
        if self.sources is not None and self.scope != "all":
            inside &= (self.sources[left] == self.sources[right]) == (
                self.scope == "within-source"
            )
        return inside

    def find(self, ones: Ints, others: Ints) -> Ints:
        """Each pair's row among the candidates, or OUTSIDE.

        A binary search, so that it reads few of them.
        """
        if not len(self.left):
            return np.full(len(ones), OUTSIDE)
        left, right = (
            np.minimum(ones, others).astype(self.left.dtype),
            np.maximum(ones, others),
        )
        start, end = (
            np.searchsorted(self.left, left),
            np.searchsorted(self.left, left, side="right"),
        )
        low, high, last = start, end, len(self.left) - 1
        while (searching := low < high).any():
            middle = (low + high) // 2
            before = self.right[np.minimum(middle, last)] < right
            low, high = (
                np.where(searching & before, middle + 1, low),
                np.where(searching & ~before, middle, high),
            )
        return np.where(
            (low < end) & (self.right[np.minimum(low, last)] == right), low, OUTSIDE
        )

    @cached_property
    def sizes(self) -> Ints:
        """Pairs per stratum. Only stratum 0 can be empty."""
        sizes = np.bincount(self.strata[self.strata > MERGED], minlength=1)
        sizes[MERGED] = self.merged.size
        return sizes

    def pairs_inside(self, clusters: Ints) -> PairIndex:
        """The pairs that some clustering of these records merges, within the frame's
        scope.
        """
        if len(clusters) != len(self.clusters):
            raise ValueError(
                f"The audit covers {len(self.clusters)} records, and the clustering "
                f"{len(clusters)}."
            )
        sources = (
            np.zeros(len(clusters), dtype=np.int8)
            if self.sources is None
            else self.sources
        )
        return PairIndex(
            np.where(self.clusters >= 0, clusters, OUTSIDE), sources, self.scope
        )

    def _first_band_size(self, unmerged: int) -> float:
        # The merged pairs say how many misses to expect, unless almost nothing or
        # almost everything is merged.
        expected = min(max(self.merged.size, len(self.clusters) / 20), unmerged / 2)
        return max(SMALLEST_BAND, FIRST_BAND_SHARE * expected)


def together(clusters: Ints, left: Ints, right: Ints) -> Bools:
    """Which pairs a clustering merges."""
    of_left = clusters[left]
    return (of_left >= 0) & (of_left == clusters[right])


def common_clusters(first: Ints, second: Ints) -> Ints:
    """The clustering that merges just the pairs which both merge."""
    combined = first.astype(np.int64) * (int(second.max(initial=0)) + 1) + second
    numbered = np.unique(combined, return_inverse=True)[1]
    return np.where((first >= 0) & (second >= 0), numbered, OUTSIDE)


def _bands(scores: Floats, first_size: float) -> Ints:
    """Each score's band, from 1.

    Equal scores share a band, so the order of the records decides nothing.
    """
    ends = np.cumsum(first_size * BAND_GROWTH ** np.arange(MOST_BANDS - 1)).astype(
        np.int64
    )
    # A remainder shorter than the bands before it joins the last of them.
    ends = ends[2 * ends <= len(scores)]
    ascending = np.sort(scores)
    cuts = np.unique(ascending[len(scores) - ends])
    cuts = cuts[cuts > ascending[0]] if len(cuts) else cuts
    return len(cuts) + 1 - np.searchsorted(cuts, scores, side="right")


def _run_ends(values: Ints) -> Ints:
    """For each position, where its run of equal values ends."""
    ends = np.append(np.flatnonzero(values[1:] != values[:-1]) + 1, len(values))
    return np.repeat(ends, np.diff(ends, prepend=0))
