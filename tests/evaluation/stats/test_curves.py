from dataclasses import astuple

import numpy as np
import pytest

from evaluation.stats.curves import project
from evaluation.stats.estimates import estimate
from tests.evaluation.stats.worlds import THRESHOLD, answered, couples


def test_the_audited_clustering_agrees_with_the_report(world):
    answers = world.audit(200)
    (point,) = project(world.frame, answers, {THRESHOLD: world.frame.clusters + 5})
    assert point.quality == estimate(world.frame, answers)
    assert point.merged_pairs == world.frame.sizes[0]
    assert (
        point.quality.precision.low
        < point.precision_floor
        < point.quality.precision.estimate
    )


def test_pairs_outside_the_frame_count_against_a_threshold():
    frame = couples(2)
    (point,) = project(frame, answered(frame, [1, 1]), {0.1: np.zeros(4, dtype=int)})
    assert point.merged_pairs == 6
    assert (
        point.precision_floor
        == point.quality.precision.estimate
        == pytest.approx(2 / 6)
    )


def test_a_threshold_that_merges_nothing_has_no_precision(world):
    (point,) = project(
        world.frame, world.audit(100), {1.0: np.arange(len(world.entities))}
    )
    assert (point.quality.precision, point.precision_floor) == (None, None)
    assert point.quality.recall_among_candidates.estimate == 0


def test_a_clustering_of_other_records_is_refused(world):
    with pytest.raises(ValueError, match="covers 2000 records"):
        project(world.frame, world.audit(20), {0.5: np.arange(5)})


def test_bands_hold_the_truth_on_both_sides_of_the_audited_threshold(world):
    clusters_at = {
        threshold: world.clusters(threshold) for threshold in (0.35, 0.7, 0.9)
    }
    truth = np.array([world.truth(clusters) for clusters in clusters_at.values()])
    replays = [
        project(world.frame, world.audit(300, seed), clusters_at) for seed in range(150)
    ]
    figures = np.array(
        [[astuple(point.quality) for point in points] for points in replays]
    )
    assert ((figures[..., 1] <= truth) & (truth <= figures[..., 2])).mean(
        axis=0
    ).min() >= 0.92
    assert figures[..., 0].mean(axis=0) == pytest.approx(truth, abs=0.02)
