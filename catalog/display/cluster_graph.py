"""A cluster as a picture: its records, their scored pairs, and the edges that
clustering cut.
"""

from typing import Any

import networkx as nx  # noqa: TID253 - only web processes load this module
import numpy as np

from catalog import records
from catalog.clusters.generation import Generation
from catalog.clusters.pairs import ScoredPairs
from catalog.display import cluster_links
from catalog.display.browsing import ClusterView
from catalog.models import Dataset
from dedup_engine.clustering.bridges import weak_links

MOST_NODES, MOST_EDGES, MOST_OUTSIDERS = 600, 1500, 8
# Keeps records with no scored pair from drifting off.
LEAST_PULL = 0.02


def draw(dataset: Dataset, cluster: ClusterView) -> dict[str, Any]:
    """Nodes with their places, edges by kind, and a suggested split.

    Records go by their place in `cluster`.
    """
    live = Generation.live(dataset)
    threshold = (live.run or dataset).threshold
    graph = _inside(live.among(cluster.record_ids), threshold)
    graph.remove_nodes_from(
        sorted(graph, key=lambda node: graph.degree(node, "weight"))[MOST_NODES:]
    )
    cut = [
        way
        for way in cluster_links.exits(live, cluster.number, cluster.record_ids)
        if way.score >= threshold
    ]
    outsiders = dict(
        list({way.outsider: way.cluster for way in cut}.items())[:MOST_OUTSIDERS]
    )
    for way in cut:
        if way.outsider in outsiders and way.member in graph:
            graph.add_edge(
                way.member,
                way.outsider,
                score=way.score,
                weight=way.score / 4,
                kind="cut",
            )
    places = nx.spring_layout(graph, seed=0, method="force")
    row = {record: at for at, record in enumerate(cluster.record_ids)}
    versions = {
        member.record_id: member for member in cluster.members
    } | records.current_versions(outsiders)
    column, index = (
        records.title_column(dataset),
        {node: at for at, node in enumerate(graph)},
    )
    return {
        "nodes": [
            {
                "x": round(float(places[node][0]), 3),
                "y": round(float(places[node][1]), 3),
                "row": row.get(node),
                "id": str(versions[node].record),
                "title": records.title(versions[node], column)[:80],
            }
            for node in graph
        ],
        "edges": [
            {
                "ends": [index[left], index[right]],
                "score": round(edge["score"], 3),
                "kind": edge["kind"],
            }
            for left, right, edge in graph.edges(data=True)
        ],
        "suggested": [
            [row[one] for one in part]
            for part in cluster_links.suggested_split(live, cluster.record_ids)
        ],
    }


def _inside(pairs: ScoredPairs, threshold: float) -> nx.Graph:
    """A large cluster keeps a spanning tree of its best pairs, so that what holds
    together is drawn together.
    """
    bridges = set(weak_links(pairs.left, pairs.right, pairs.scores, threshold).tolist())
    order = np.argsort(-pairs.scores, kind="stable")
    graph, joined = nx.Graph(), nx.utils.UnionFind()
    graph.add_nodes_from(pairs.positions.records.tolist())
    every = max(1, len(order) // MOST_EDGES)
    for at, (row, (left, right)) in enumerate(
        zip(order.tolist(), pairs.records_of(order), strict=True)
    ):
        if at % every == 0 or joined[left] != joined[right]:
            score = float(pairs.scores[row])
            kind = (
                "bridge"
                if row in bridges and len(graph) > 2
                else "edge"
                if score >= threshold
                else "low"
            )
            graph.add_edge(
                left, right, score=score, weight=max(score**2, LEAST_PULL), kind=kind
            )
            joined.union(left, right)
    return graph
