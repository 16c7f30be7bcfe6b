"""Which hashes show the same picture, found without comparing all pairs."""

import numpy as np

from dedup_engine.arrays import Ints, Pairs, distinct, in_blocks, pair_keys, split_keys
from dedup_engine.clustering import components
from dedup_engine.photos.hashing import MOST_DISTANCE, WORDS, Hashes, distance
from dedup_engine.progress import Progress, silent

TABLES = 32
# A crowded bucket holds copies of one picture, so a few of its members stand for all.
MOST_PER_BUCKET = 4
BLOCK = 2000


def group_pictures(hashes: Hashes, progress: Progress = silent) -> Ints:
    """For each photo, the first one that shows the same picture.

    `hashes` has a stack of views for each.
    """
    usable = np.flatnonzero(hashes[:, 0].any(axis=1))
    left, right = look_alikes(hashes[usable], progress)
    return components(len(hashes), usable[left], usable[right])


def look_alikes(hashes: Hashes, progress: Progress = silent) -> Pairs:
    """Pairs in which one whole picture is close to some view of the other.

    Each table files the whole pictures under a random sample of their steadiest bits.
    Views are compared only with what shares their bucket, and there are more buckets
    than pictures, so the work grows with the count alone.
    """
    rng, width = (
        np.random.default_rng(0),
        int(np.clip(len(hashes).bit_length() + 3, 16, 24)),
    )
    found: Ints = np.zeros(0, dtype=np.int64)
    for table in range(TABLES if len(hashes) else 0):
        mask = np.bitwise_or.reduce(
            np.uint64(1) << rng.choice(64, width, replace=False).astype(np.uint64)
        )
        blocks = in_blocks(_Buckets(hashes, mask, width).matches, len(hashes), BLOCK)
        found = distinct(np.concatenate([found, *(keys for _, keys in blocks)]))
        progress("photos", (table + 1) / TABLES)
    return split_keys(found)


class _Buckets:
    def __init__(self, hashes: Hashes, mask: np.uint64, width: int) -> None:
        self._hashes, self._mask, self._width = hashes, mask, width + 2
        buckets = self._bucket(hashes[:, 0])
        self._members = np.argsort(buckets, kind="stable")
        self._ordered = buckets[self._members]
        self._sizes = np.zeros(1 << self._width, dtype=np.uint8)
        filled, sizes = np.unique(buckets, return_counts=True)
        self._sizes[filled] = np.minimum(sizes, MOST_PER_BUCKET)

    def matches(self, part: slice) -> Ints:
        """The keys of the close pairs that these photos' views find."""
        views = self._hashes[part].reshape(-1, WORDS)
        buckets = self._bucket(views)
        sizes = self._sizes[buckets].astype(np.int64)
        askers = np.repeat(np.arange(len(views)), sizes)
        places = np.arange(len(askers)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        members = self._members[
            np.searchsorted(self._ordered, buckets[askers]) + places
        ]
        owners = part.start + askers // self._hashes.shape[1]
        close = (owners != members) & (
            distance(views[askers], self._hashes[members, 0]) <= MOST_DISTANCE
        )
        return distinct(pair_keys(owners[close], members[close]))

    def _bucket(self, hashes: Hashes) -> Ints:
        mixed = (hashes[:, 0] & self._mask) * np.uint64(0x9E3779B97F4A7C15)
        return (mixed >> np.uint64(64 - self._width)).astype(np.int64)
