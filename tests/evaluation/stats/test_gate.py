import numpy as np
import pytest

from evaluation.stats.gate import Comparison, contest
from tests.evaluation.stats.worlds import THRESHOLD, answered, couples


def compare(*both):
    return contest(*both).judge()


def verdicts(world, champion, challenger, count, replays=30):
    return [
        compare(world.frame, world.audit(count, seed), champion, challenger).verdict
        for seed in range(replays)
    ]


def test_a_full_audit_gives_the_exact_difference():
    frame = couples(3, 2)
    challenger = np.array([0, 0, 1, 1, 2, 3, 4, 4, 5, 6])
    result = compare(
        frame, answered(frame, [1, 1, 0], [1, 0]), frame.clusters, challenger
    )
    assert result == Comparison("no worse", *[pytest.approx(1 - 2 / 3)] * 3, 5)


@pytest.mark.parametrize("count", [0, 100])
def test_the_same_clusters_are_no_worse(world, count):
    clusters = world.frame.clusters
    assert compare(
        world.frame, world.audit(count), clusters, clusters + 1
    ) == Comparison("no worse", 0, 0, 0, count)


def test_no_answers_decide_nothing(world):
    assert (
        compare(
            world.frame, world.audit(0), world.frame.clusters, world.clusters(0.9)
        ).verdict
        == "undecided"
    )


@pytest.mark.parametrize("count", [100, 400])
def test_a_model_that_learned_nothing_is_worse(world, count):
    shuffled = world.clusters(
        THRESHOLD, np.random.default_rng(0).permutation(world.scores)
    )
    records = len(world.entities)
    for challenger in (shuffled, np.arange(records), np.zeros(records, dtype=int)):
        assert set(
            verdicts(world, world.frame.clusters, challenger, count, replays=15)
        ) == {"worse"}


def test_a_perfect_model_passes(world):
    assert (
        verdicts(world, world.frame.clusters, world.entities, 400).count("no worse")
        >= 27
    )


def test_a_different_model_of_equal_quality_is_not_worse(world):
    rng, scores = np.random.default_rng(0), world.scores.copy()
    true = world.entities[world.left] == world.entities[world.right]
    scores[true], scores[~true] = (
        rng.permutation(scores[true]),
        rng.permutation(scores[~true]),
    )
    challenger = world.clusters(THRESHOLD, scores)
    assert world.truth(challenger)[2] == pytest.approx(
        world.truth(world.frame.clusters)[2], abs=0.005
    )
    assert (
        verdicts(world, world.frame.clusters, challenger, 400, replays=60).count(
            "worse"
        )
        <= 2
    )


def test_the_champion_need_not_be_the_audited_clustering(world):
    assert set(verdicts(world, world.clusters(0.95), world.frame.clusters, 200)) == {
        "no worse"
    }
    assert set(verdicts(world, world.clusters(0.6), world.clusters(0.95), 200)) == {
        "worse"
    }
