"""An offer goes to its best place, if that is good enough."""

import numpy as np

from dedup_engine.arrays import Bools, Floats, Ints, best_rivals, locate, pair_keys

# Points: the most that a clear lead adds, the lead that counts as clear, and what is
# left of a runner-up.
LEAD_BONUS, CLEAR_LEAD, RUNNER_UP_SCORE = 1.0, 4.0, -1.0


def rivalry(
    scores: Floats, left: Ints, right: Ints, sources: Ints, masters: Bools
) -> Floats:
    """What each pair gains for being its records' best in each other's source, or loses
    for not being it.
    """
    ends, others, both = np.r_[left, right], np.r_[right, left], np.r_[scores, scores]
    contests = np.unique(
        ends.astype(np.int64) << 32 | sources[others], return_inverse=True
    )[1]
    above_floor = np.maximum(both + 2 * CLEAR_LEAD, 0)
    lead = above_floor - best_rivals(contests, above_floor)
    winners = np.zeros(contests.max(initial=0) + 1, dtype=np.int64)
    np.maximum.at(winners, contests[lead >= 0], others[lead >= 0])
    # An agency may list a place twice, and a copy of the winner is no rival. The master
    # list has each place once.
    copies = ~masters[others] & (
        locate(pair_keys(left, right)[scores > 0], pair_keys(others, winners[contests]))
        >= 0
    )
    loss = np.where(copies, 0, np.minimum(np.minimum(lead, RUNNER_UP_SCORE - both), 0))
    change = np.where(lead < 0, loss, LEAD_BONUS * np.minimum(lead / CLEAR_LEAD, 1))
    # A master record takes any number of offers, so they do not compete for it.
    return np.where(masters[ends], LEAD_BONUS, change).reshape(2, -1).min(axis=0)
