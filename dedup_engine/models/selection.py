"""Which pairs to ask people about, so that each answer teaches the most."""

from collections.abc import Iterator

import numpy as np

from dedup_engine.arrays import Floats, Ints, logit, pair_keys
from dedup_engine.clustering.linkage import ENOUGH
from dedup_engine.constraints import Constraints
from dedup_engine.evidence import Evidence

# In units of the random draw: per unit of log odds, per unit of log(pairs at stake),
# and for an overruled score.
CERTAINTY, STAKE, OVERRULED = -3.5, 0.5, 2.0
# How far down the order to look for pairs about other clusters before asking about the
# same ones again.
PATIENCE = 20
# The share of a round for each way of finding an answer that is still missing.
PROBES = 0.06


def choose_training_pairs(
    evidence: Evidence,
    scores: Floats,
    clusters: Ints,
    constraints: Constraints,
    count: int,
    seed: int,
    skip: set[tuple[int, int]],
) -> Ints:
    """Indexes of up to `count` candidates.

    None is in `skip` or settled by the constraints.
    """
    chosen: list[int] = []
    repeats: list[int] = []
    asked: set[object] = set()
    clusters, noise = (
        np.asarray(clusters),
        np.random.default_rng(seed).gumbel(size=len(scores)),
    )

    def take(priorities: Floats, upto: int) -> None:
        passed: list[int] = []
        for index in _best_first(priorities + noise, PATIENCE * count + 1):
            if len(chosen) >= upto or len(passed) > PATIENCE * count:
                break
            left, right = int(evidence.left[index]), int(evidence.right[index])
            if (left, right) in skip or constraints.verdict(left, right) is not None:
                continue
            # Two questions about one record, or about the same two clusters, tend to
            # have one answer.
            subjects = {left, right, frozenset((clusters[left], clusters[right]))}
            (passed if asked & subjects else chosen).append(index)
            asked.update(() if asked & subjects else subjects)
        repeats[:] = passed

    for priorities in _probes(evidence, scores, constraints):
        take(priorities, min(len(chosen) + round(PROBES * count + 0.3), count))
    take(_doubts(evidence, scores, clusters), count)
    return np.array(list(dict.fromkeys([*chosen, *repeats]))[:count], dtype=np.int64)


def _probes(
    evidence: Evidence, scores: Floats, constraints: Constraints
) -> Iterator[Floats]:
    """Until both answers have been given, a model's doubt is no guide: all that it
    doubts may have one answer.
    """
    bonds = constraints.bonds
    if all(len(bond.members) == 1 for bond in bonds):
        yield 2 * logit(scores)
        # What looks alike, whatever the model has assumed about sources and rivals.
        yield 30 * evidence.similarity + 2 * (scores < 0.5)
        yield 2 * logit(evidence.alone) - 30 * (scores >= 0.5)
    if not any(bond.sides for bond in bonds):
        yield -np.abs(logit(scores) + 4)


def _doubts(evidence: Evidence, scores: Floats, clusters: Ints) -> Floats:
    """High where the model is unsure, where many pairs hang on the answer, and where
    clustering overruled the score.
    """
    first, second = clusters[evidence.left], clusters[evidence.right]
    sizes, merged = np.bincount(clusters), first == second
    possible = sizes[first] * sizes[second]
    stake = np.log(np.where(merged, sizes[first] / 2, possible))
    # One doubtful pair between two clusters that plainly differ is no doubt, and a slip
    # on it would damage both.
    _, link, scored = np.unique(
        pair_keys(first, second), return_inverse=True, return_counts=True
    )
    between = np.bincount(link, scores)[link] / np.maximum(
        scored[link], np.minimum(possible, ENOUGH)
    )
    certainty = np.abs(logit([scores, np.where(merged, scores, between)], 1e-7)).mean(
        axis=0
    )
    return (
        CERTAINTY * certainty + OVERRULED * (merged != (scores >= 0.5)) + STAKE * stake
    )


def _best_first(priorities: Floats, size: int) -> Iterator[int]:
    """Every index by falling priority.

    Few are ever read, so they are sorted a batch at a time.
    """
    rest = np.arange(len(priorities))
    while len(rest):
        size = min(size, len(rest))
        best, rest = np.split(
            rest[np.argpartition(-priorities[rest], size - 1)], [size]
        )
        yield from best[np.argsort(-priorities[best])].tolist()
        size *= 8
