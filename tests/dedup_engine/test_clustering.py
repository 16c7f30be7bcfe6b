from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from scipy.stats import binom

from dedup_engine.clustering import cluster
from dedup_engine.clustering.binomial import supported_edges
from dedup_engine.clustering.bridges import weak_links
from dedup_engine.clustering.linkage import ENOUGH
from dedup_engine.constraints import Constraints

METHODS = ["average", "binomial"]


def groups(labels):
    return {
        frozenset(np.flatnonzero(labels == label).tolist())
        for label in set(labels.tolist())
    }


def arrays(edges):
    return [np.array(column) for column in zip(*edges, strict=True)]


def clique(members, score=0.95):
    return [(left, right, score) for left, right in combinations(members, 2)]


def random_edges(seed):
    graph = nx.random_partition_graph(
        [8, 7, 6, 5, 4, 3, 2, 1, 1], 0.75, 0.04, seed=seed
    )
    rng = np.random.default_rng(seed)
    return len(graph), [
        (min(edge), max(edge), float(np.float32(rng.beta(4, 1.5))))
        for edge in graph.edges
    ]


def random_decisions(count, seed):
    """Answers drawn from one hidden grouping, so that they cannot contradict each
    other.
    """
    rng = np.random.default_rng(seed)
    hidden = rng.integers(0, 6, count + 3)
    pairs = [
        sorted(rng.choice(count + 3, 2, replace=False).tolist()) for _ in range(40)
    ]
    return Constraints(
        [[a, b]] if hidden[a] == hidden[b] else [[a], [b]] for a, b in pairs
    )


def greedy_average(count, edges, threshold, constraints):
    """The textbook algorithm: merge the best two clusters, again and again."""
    graph = nx.empty_graph(count)
    graph.add_weighted_edges_from(edges)
    bonds = nx.empty_graph(count)
    bonds.add_edges_from(
        pair for pair in combinations(range(count), 2) if constraints.verdict(*pair)
    )
    parts = {frozenset(part) for part in nx.connected_components(bonds)}
    while True:
        links = [
            (
                nx.cut_size(graph, a, b, weight="weight")
                / max(nx.cut_size(graph, a, b), min(len(a) * len(b), ENOUGH)),
                a,
                b,
            )
            for a, b in combinations(parts, 2)
            if all(constraints.verdict(*pair) is not False for pair in product(a, b))
        ]
        average, a, b = max(links, key=lambda link: link[0], default=(0, None, None))
        if average < threshold:
            return parts
        parts = parts - {a, b} | {a | b}


@pytest.mark.parametrize("seed", range(8))
def test_average_linkage_matches_the_textbook_algorithm(seed, monkeypatch):
    monkeypatch.setattr("dedup_engine.clustering.linkage.MOST_ROUNDS_OF_MOVES", 0)
    count, edges = random_edges(seed)
    constraints = random_decisions(count, seed) if seed % 2 else Constraints()
    found = cluster(count, *arrays(edges), threshold=0.4, constraints=constraints)
    assert groups(found) == greedy_average(count, edges, 0.4, constraints)


@pytest.mark.parametrize("seed", range(8))
def test_binomial_matches_networkx(seed):
    count, edges = random_edges(seed)
    graph = nx.empty_graph(count)
    graph.add_edges_from((a, b) for a, b, score in edges if score >= 0.6)
    chance = 2 * graph.number_of_edges() / count / 10_000
    graph.remove_edges_from(
        [
            (a, b)
            for a, b in graph.edges
            if min(graph.degree[a], graph.degree[b]) > 1
            and binom.sf(
                len(nx.common_neighbors(graph, a, b)) - 1,
                graph.degree[a] + graph.degree[b],
                chance,
            )
            >= 0.05
        ]
    )
    found = cluster(count, *arrays(edges), threshold=0.6, method="binomial")
    assert groups(found) == set(map(frozenset, nx.connected_components(graph)))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(6))
def test_decisions_hold_on_random_graphs(method, seed):
    count, edges = random_edges(seed)
    constraints = random_decisions(count, seed)
    found = cluster(
        count, *arrays(edges), threshold=0.3, method=method, constraints=constraints
    )
    for a, b in combinations(range(count), 2):
        assert constraints.verdict(a, b) in (None, found[a] == found[b])


@pytest.mark.parametrize("seed", range(6))
def test_a_union_of_clusters_is_clustered_as_in_the_whole(seed):
    count, edges = random_edges(seed)
    left, right, scores = arrays(edges)
    scores = scores.round(1)  # ties must break the same way too
    whole = cluster(count, left, right, scores, threshold=0.4)
    inside = whole % 2 == 0
    place, among = np.cumsum(inside) - 1, inside[left] & inside[right]
    part = cluster(
        inside.sum(),
        place[left[among]],
        place[right[among]],
        scores[among],
        threshold=0.4,
    )
    assert groups(part) == groups(whole[inside])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [14, 5000])
def test_one_false_edge_does_not_join_two_groups_of_seven(method, count):
    edges = [*clique(range(7)), *clique(range(7, 14)), (6, 7, 0.99)]
    found = cluster(count, *arrays(edges), threshold=0.5, method=method)
    assert groups(found[:14]) == {frozenset(range(7)), frozenset(range(7, 14))}
    assert found.max() == count - 13


def test_the_binomial_filter_spares_a_lone_pair_and_cuts_the_middle_of_a_chain():
    assert supported_edges(
        6, np.array([0, 2, 3, 4]), np.array([1, 3, 4, 5])
    ).tolist() == [True, True, False, True]


def test_pairs_that_were_never_scored_do_not_keep_two_large_groups_apart():
    def joined(links):
        edges = [
            *clique(range(40)),
            *clique(range(40, 80)),
            *((n, 40 + n, 0.8) for n in range(links)),
        ]
        return cluster(80, *arrays(edges), threshold=0.5).max() == 0

    assert (joined(ENOUGH), joined(2)) == (True, False)


def test_a_group_larger_than_the_neighbour_limit_holds_together():
    edges = [(hub, other, 0.9) for hub in range(10) for other in range(hub + 1, 60)]
    assert cluster(60, *arrays(edges), threshold=0.5, neighbours=10).max() == 0


@pytest.mark.parametrize("method", METHODS)
def test_master_records_meet_only_by_a_decision(method):
    edges, apart = (
        arrays([(0, 1, 0.9), (0, 2, 0.8), (1, 2, 0.95)]),
        np.array([True, True, False]),
    )
    assert cluster(3, *edges, threshold=0.5, method=method, apart=apart).tolist() == [
        0,
        1,
        1,
    ]
    bound = Constraints([[[0, 1]]])
    assert cluster(
        3, *edges, threshold=0.5, method=method, apart=apart, constraints=bound
    ).tolist() == [0, 0, 0]


def test_an_outside_record_still_links_decisions():
    constraints = Constraints([[[0, 9]], [[9, 1]], [[9], [2]]])
    assert cluster(
        3, [1], [2], [1.0], threshold=0.2, constraints=constraints
    ).tolist() == [0, 0, 1]


def test_pairs_out_of_scope_do_not_count_against_a_merge():
    edges = arrays([(0, 2, 0.9), (1, 2, 0.8)])
    assert cluster(3, *edges, threshold=0.5).tolist() == [0, 1, 0]
    assert cluster(3, *edges, threshold=0.5, sources=np.array([0, 0, 1])).tolist() == [
        0,
        0,
        0,
    ]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [0, 1, 3])
def test_without_pairs_every_record_is_alone(method, count):
    assert cluster(count, [], [], [], threshold=0.5, method=method).tolist() == list(
        range(count)
    )


def test_weak_links_are_the_bridges_weakest_first():
    edges = [(2, 3, 0.7), *clique(range(3)), (3, 4, 0.6), (0, 4, 0.2)]
    assert weak_links(*arrays(edges), 0.5).tolist() == [4, 0]
