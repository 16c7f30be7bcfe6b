"""Which pairs to ask people about, so that each answer teaches the most."""

import numpy as np

from dedup_engine.arrays import Floats, Ints, logit
from dedup_engine.constraints import Constraints
from dedup_engine.evidence import Evidence


def choose_training_pairs(
    evidence: Evidence,
    scores: Floats,
    clusters: Ints,
    constraints: Constraints,
    count: int,
    seed: int,
    skip: set[tuple[int, int]],
) -> Ints:
    """Indexes of up to `count` candidates, best first. None is in `skip` or settled by the constraints."""
    priority = np.random.default_rng(seed).gumbel(size=len(scores)) - 3 * np.abs(logit(scores))
    chosen: list[int] = []
    for index in np.argsort(-priority):
        if len(chosen) >= count:
            break
        pair = int(evidence.left[index]), int(evidence.right[index])
        if pair not in skip and constraints.verdict(*pair) is None:
            chosen.append(index)
    return np.array(chosen, dtype=np.int64)
