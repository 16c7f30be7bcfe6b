"""A listing that omits its floor, lot or deal may fit several homes, and can be at most
one of them.
"""

import numpy as np

from dedup_engine.arrays import Floats, Ints


def rival_penalty(values: Floats, left: Ints, right: Ints, log_odds: Floats) -> Floats:
    """How far to lower each pair's log odds, where one record lacks a value and its
    partners disagree about it.
    """
    odds = np.exp(np.minimum(log_odds, 30))
    half_known = np.flatnonzero(np.isnan(values[left]) != np.isnan(values[right]))
    left_lacks = np.isnan(values[left[half_known]])
    silent = np.where(left_lacks, left[half_known], right[half_known])
    stated = np.unique(
        np.fmax(values[left[half_known]], values[right[half_known]]),
        return_inverse=True,
    )[1]
    # One option for each value that a silent record might have, as good as its best
    # partner.
    options, option = np.unique(
        silent.astype(np.int64) << 32 | stated, return_inverse=True
    )
    best = np.zeros(len(options))
    np.maximum.at(best, option, odds[half_known])
    totals = np.bincount(options >> 32, best, minlength=len(values))
    penalty = np.zeros(len(left))
    # Rivals count double, so that a tie stays well below even odds.
    penalty[half_known] = np.log1p(2 * np.maximum(totals[silent] - best[option], 0))
    return penalty
