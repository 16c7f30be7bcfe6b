"""Which pairs an audit asks about, and in what order."""

from dataclasses import dataclass

import numpy as np

from evaluation.stats.frame import MERGED, Floats, Frame, Ints

# Effort per band, from the highest scores down. It rises with the square root of a
# band's size, which is best when bands hold similar numbers of misses. The deepest are
# so large that no affordable sample would meet a miss there, so they get only enough to
# reveal a scorer that has failed.
BAND_EFFORT = (0.3, 0.5, 0.8, 1.2, 1.6, 1.6, 0.8, 0.2)
# Strata are balanced over each run of this many questions and shuffled within it, so a
# position reveals nothing.
BLOCK = 20


@dataclass(eq=False)
class Sample:
    """Pairs in the order in which they are served."""

    left: Ints
    right: Ints
    stratum: Ints

    def __len__(self) -> int:
        return len(self.left)


def draw(frame: Frame, count: int, seed: int, drawn: Sample | None = None) -> Sample:
    """Up to `count` pairs that are not in `drawn`: half merged and half unmerged, while
    both last.

    Every prefix, alone or after `drawn`, is a simple random sample within each stratum.
    """
    if drawn is None:
        drawn = Sample(*np.zeros((3, 0), dtype=np.int64))
    # A top-up with the same seed must not replay the first draw's random numbers.
    rng = np.random.default_rng([seed % 2**64, len(drawn)])
    taken = np.bincount(
        np.asarray(drawn.stratum, dtype=np.int64), minlength=len(frame.sizes)
    )
    strata = shuffled_in_blocks(schedule(frame.sizes, taken, count), rng)
    left, right = np.zeros((2, len(strata)), dtype=np.int64)
    for stratum in np.unique(strata):
        slots = np.flatnonzero(strata == stratum)
        ones, others = _random_pairs(frame, stratum, len(slots) + taken[stratum], rng)
        fresh = ~np.isin(
            _keys(frame, ones, others), _keys(frame, drawn.left, drawn.right)
        )
        left[slots], right[slots] = (
            ones[fresh][: len(slots)],
            others[fresh][: len(slots)],
        )
    return Sample(left, right, strata)


def schedule(sizes: Ints, taken: Ints, count: int) -> Ints:
    """The strata of the next `count` questions, when `taken` pairs of each have been
    drawn already.
    """
    room = np.clip(sizes - taken, 0, max(count, 0))
    bands = 1 + take_turns(room[1:], taken[1:], np.array(BAND_EFFORT))
    strata = np.concatenate([np.full(room[MERGED], MERGED), bands])
    turns = np.concatenate([np.arange(room[MERGED]), np.arange(len(bands))])
    return strata[np.argsort(turns, kind="stable")[:count]]


def take_turns(room: Ints, taken: Ints, effort: Floats) -> Ints:
    """Each stratum `room` times, in an order whose every prefix follows `effort`.

    Every stratum gets its first question before any gets a second, so that a figure is
    supported early.
    """
    strata = np.repeat(np.arange(len(room)), room)
    earlier = taken[strata] + np.arange(len(strata)) - np.searchsorted(strata, strata)
    return strata[np.argsort(earlier / effort[strata], kind="stable")]


def shuffled_in_blocks(strata: Ints, rng: np.random.Generator) -> Ints:
    return strata[
        np.lexsort((rng.random(len(strata)), np.arange(len(strata)) // BLOCK))
    ]


def _random_pairs(
    frame: Frame, stratum: int, count: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    numbers = rng.choice(int(frame.sizes[stratum]), count, replace=False)
    if stratum == MERGED:
        return frame.merged.pairs(numbers)
    rows = frame.band_rows[int(stratum)][numbers]
    return frame.left[rows], frame.right[rows]


def _keys(frame: Frame, left: Ints, right: Ints) -> Ints:
    return np.asarray(left, dtype=np.int64) * len(frame.clusters) + np.asarray(
        right, dtype=np.int64
    )
