import numpy as np
import pytest

from dedup_engine.clustering.adopted import UNSEEN, corrected
from dedup_engine.constraints import Constraints


def groups(given, scores=None, *decisions):
    pairs = np.array(list(scores or ()), dtype=np.int32).reshape(-1, 2)
    values = np.array(list((scores or {}).values()), dtype=np.float32)
    labels = corrected(np.array(given), *pairs.T, values, 0.5, Constraints(decisions))
    return {"".join(map(str, np.flatnonzero(labels == one))) for one in labels}


def test_scores_alone_change_nothing():
    assert groups([5, 5, 9, 5], {(0, 1): 0.0, (1, 2): 1.0}) == {"013", "2"}


def test_a_cluster_breaks_where_the_scores_are_weakest():
    scores = {(0, 2): 0.1, (1, 2): 0.3}
    assert groups([0, 0, 0], scores, [[0], [1]]) == {"0", "12"}
    assert groups([0] * 4, None, [[0], [1]], [[1], [2]], [[1], [3]]) == {"023", "1"}


@pytest.mark.parametrize(("score", "expected"), [(0.1, {"0", "123"}), (0.8, {"0123"})])
def test_a_record_brings_its_mates_along_only_if_they_are_alike(score, expected):
    assert groups([0, 0, 1, 1], {(0, 1): score, (2, 3): 0.9}, [[1, 2]]) == expected


def test_a_later_record_joins_its_best_match_and_links_no_clusters():
    scores = {(0, 2): 0.6, (1, 2): 0.9, (0, 3): 0.4, (3, 4): 0.7}
    assert groups([0, 1, UNSEEN, UNSEEN, UNSEEN], scores) == {"0", "12", "34"}


@pytest.mark.parametrize("seed", range(40))
def test_every_decision_holds(seed):
    rng, constraints = np.random.default_rng(seed), Constraints()
    for one, other in (rng.choice(12, 2, replace=False).tolist() for _ in range(10)):
        constraints.add([[one, other]] if rng.random() < 0.4 else [[one], [other]])
    left, right = np.triu_indices(10, 1)
    scores = rng.random(len(left), np.float32)
    labels = corrected(rng.integers(-1, 3, 10), left, right, scores, 0.5, constraints)
    for one, other in zip(left.tolist(), right.tolist(), strict=True):
        assert constraints.verdict(one, other) in (None, labels[one] == labels[other])
