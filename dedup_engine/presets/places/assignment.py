"""An offer goes to its best place, if that is good enough."""

import numpy as np

from dedup_engine.arrays import Bools, Floats, Ints
from dedup_engine.context import best_rivals

# Log odds. A source may list one place twice, so a rival that is barely better takes nothing away.
TOLERANCE = 1.0
RUNNER_UP_SCORE = -1.0


def rival_penalty(scores: Floats, left: Ints, right: Ints, sources: Ints, masters: Bools) -> Floats:
    """What each pair loses because one of its records has a better match in the other's source."""
    ends, others, both = np.r_[left, right], np.r_[right, left], np.r_[scores, scores]
    contests = np.unique(ends.astype(np.int64) << 32 | sources[others], return_inverse=True)[1]
    behind = np.maximum(best_rivals(contests, np.maximum(both, 0)) - np.maximum(both, 0), 0)
    penalties = np.maximum(behind - TOLERANCE, 0)
    # The master list has each place once: however good a runner-up is there, it is not the place.
    runner_up = masters[others] & (behind > 0)
    penalties = np.where(runner_up, np.maximum(penalties, both - RUNNER_UP_SCORE), penalties)
    # A master record takes any number of offers, so they do not compete for it.
    return -np.where(masters[ends], 0, penalties).reshape(2, -1).max(axis=0)


def count_assignments(clusters: Ints, masters: Bools) -> dict[str, int]:
    """How many offers share a cluster with a master record, and how many places the other offers make."""
    assigned = np.isin(clusters, clusters[masters])
    return {"assigned": int((assigned & ~masters).sum()), "new_places": len(np.unique(clusters[~assigned]))}
