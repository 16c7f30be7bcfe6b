"""The edges that alone hold a cluster together."""

import numpy as np
from numpy.typing import ArrayLike

from dedup_engine.arrays import Ints


def weak_links(
    left: ArrayLike, right: ArrayLike, scores: ArrayLike, threshold: float
) -> Ints:
    """Indexes of the bridges among one cluster's pairs at or above the threshold,
    weakest first.
    """
    import networkx as nx

    weights = np.asarray(scores, dtype=np.float32)
    edges = np.flatnonzero(weights >= np.float32(threshold))
    graph = nx.Graph()
    ends = np.asarray(left)[edges].tolist(), np.asarray(right)[edges].tolist()
    graph.add_weighted_edges_from(
        zip(*ends, edges.tolist(), strict=True), weight="index"
    )
    found = np.array(
        sorted(graph.edges[edge]["index"] for edge in nx.bridges(graph)), dtype=np.int64
    )
    return found[np.argsort(weights[found], kind="stable")]
