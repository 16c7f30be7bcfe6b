"""How two clusterings of the same records differ."""

from collections import defaultdict

import numpy as np

from evaluation.stats.frame import Ints, common_clusters


def divided(clusters: Ints, other: Ints) -> list[list[tuple[int, int]]]:
    """The clusters that `other` divides, largest first.

    Each is its parts, largest first, as (a member, size).
    """
    labels, members, sizes = np.unique(
        common_clusters(clusters, other), return_index=True, return_counts=True
    )
    members, sizes = members[labels >= 0], sizes[labels >= 0]
    _, owner, parts = np.unique(
        clusters[members], return_inverse=True, return_counts=True
    )
    found = defaultdict(list)
    for at in np.argsort(-sizes, kind="stable"):
        if parts[owner[at]] > 1:
            found[owner[at]].append((int(members[at]), int(sizes[at])))
    return sorted(found.values(), key=lambda its: -sum(size for _member, size in its))
