"""The binomial edge filter: an edge stays when its ends share more neighbours than
chance would give.
"""

import numpy as np
import scipy

from dedup_engine.arrays import Bools, Ints, in_blocks

ALPHA = 0.05
# In a smaller graph, chance overlap looks so likely that true groups would be cut.
LEAST_VERTICES = 10_000


def supported_edges(count: int, left: Ints, right: Ints) -> Bools:
    """Which edges pass.

    One is spared when either end has no other neighbour, or every lone pair would go.
    """
    ends = np.r_[left, right]
    graph = scipy.sparse.csr_array(
        (np.ones(len(ends), dtype=bool), (ends, np.r_[right, left])),
        shape=(count, count),
    )
    degrees = np.diff(graph.indptr)
    blocks = in_blocks(
        lambda part: graph[left[part]].multiply(graph[right[part]]).sum(axis=1),
        len(left),
        50_000,
    )
    common = np.concatenate([shared for _, shared in blocks])
    chance = degrees.mean() / max(count, LEAST_VERTICES)
    unlikely = (
        scipy.special.bdtrc(common - 1, degrees[left] + degrees[right], chance) < ALPHA
    )
    return unlikely | (np.minimum(degrees[left], degrees[right]) == 1)
