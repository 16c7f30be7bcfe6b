import numpy as np
import pytest

from evaluation.stats.curves import project
from evaluation.stats.tuning import Choice, best_f1, for_precision
from tests.evaluation.stats.worlds import THRESHOLD, answered, couples, twins


def points_for(frame, verdicts, merged_at):
    """Thresholds that merge only the first so many of the frame's couples."""
    clusters_at = {
        threshold: np.where(
            np.arange(len(frame.clusters)) < 2 * count,
            frame.clusters,
            np.arange(len(frame.clusters)),
        )
        for threshold, count in merged_at.items()
    }
    return project(frame, answered(frame, verdicts), clusters_at)


def test_99_percent_takes_299_answers_without_error():
    frame = couples(200_000)
    assert (
        for_precision(
            points_for(frame, [1] * 299, {0.5: 200_000}), 0.99
        ).point.threshold
        == 0.5
    )
    assert for_precision(points_for(frame, [1] * 100, {0.5: 200_000}), 0.99) == Choice(
        None, pytest.approx(199, abs=1)
    )


def test_more_labels_counts_the_unmerged_half_of_a_top_up():
    frame = couples(200_000, 1000)
    assert for_precision(
        points_for(frame, [1] * 100, {0.5: 200_000}), 0.99
    ).more_labels == pytest.approx(398, abs=3)


def test_more_labels_do_not_help_a_precision_below_the_target():
    assert for_precision(
        points_for(couples(1000), [1] * 80 + [0] * 20, {0.5: 1000}), 0.9
    ) == Choice(None, None)


def test_the_walk_stops_at_the_first_failure():
    verdicts = [1] * 70 + [0] * 10 + [1] * 120
    points = points_for(couples(200), verdicts, {0.9: 70, 0.7: 80, 0.5: 200})
    assert [point.precision_floor for point in points] == [0.95, 0.875, 1]
    assert for_precision(points, 0.9).point.threshold == 0.9


def test_the_walk_starts_where_there_are_enough_answers():
    points = points_for(couples(1000), [1] * 100, {1.0: 0, 0.9: 5, 0.5: 1000})
    assert for_precision(points, 0.95).point.threshold == 0.5


def test_the_walk_does_not_start_where_two_errors_would_end_it():
    points = points_for(couples(5000), [0] * 2 + [1] * 198, {0.9: 15, 0.5: 5000})
    assert points[1].precision_floor < 0.9
    assert for_precision(points, 0.9).point.threshold == 0.5


def test_an_impossible_target_is_refused():
    with pytest.raises(ValueError, match="precision target"):
        for_precision([], 95)


@pytest.mark.parametrize(("separation", "target"), [(4.5, 0.9), (4.0, 0.93)])
def test_a_certified_threshold_seldom_misses_its_target(separation, target):
    world = twins(separation=separation)
    clusters_at = {
        threshold: world.clusters(threshold)
        for threshold in (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
    }
    precision = {
        threshold: world.truth(clusters)[0]
        for threshold, clusters in clusters_at.items()
    }
    chosen = [
        for_precision(project(world.frame, world.audit(400, seed), clusters_at), target)
        for seed in range(60)
    ]
    reached = [
        precision[choice.point.threshold] >= target for choice in chosen if choice.point
    ]
    assert reached.count(False) <= 3
    assert len(reached) >= 48


def test_best_f1_stays_on_a_tie(world):
    points = project(
        world.frame,
        world.audit(200),
        dict.fromkeys((0.4, 0.5, 0.6), world.frame.clusters),
    )
    assert best_f1(points, 0.6).threshold == 0.6


def test_best_f1_stays_where_no_answer_tells_thresholds_apart():
    assert (
        best_f1(
            points_for(couples(1000), [1] * 50, {0.6: 990, 0.5: 1000}), 0.6
        ).threshold
        == 0.6
    )


@pytest.mark.parametrize("current", [0.3, 0.95])
def test_best_f1_leaves_a_poor_threshold(world, current):
    clusters_at = {
        threshold: world.clusters(threshold)
        for threshold in (0.3, THRESHOLD, 0.6, 0.95)
    }
    assert best_f1(
        project(world.frame, world.audit(400), clusters_at), current
    ).threshold in (THRESHOLD, 0.6)


def test_best_f1_needs_answers(world):
    assert (
        best_f1(
            project(world.frame, world.audit(0), {THRESHOLD: world.frame.clusters}),
            THRESHOLD,
        )
        is None
    )
