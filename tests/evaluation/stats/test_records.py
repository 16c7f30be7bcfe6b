"""The record audit's estimators, the planner and the tests for change, against values
worked by hand.
"""

import numpy as np
import pytest
from scipy.stats import binomtest

from evaluation.stats.changes import distribution_shift, has_fallen, share_jump
from evaluation.stats.end_to_end import funnel, measure
from evaluation.stats.estimates import Figure
from evaluation.stats.misses import Misses
from evaluation.stats.planning import pairs_for_precision, records_for_recall
from evaluation.stats.record_answers import RecordAnswers
from evaluation.stats.record_sampling import RecordFrame, draw_records, offers
from evaluation.stats.regroupings import divided
from evaluation.stats.shares import weighted_share
from evaluation.stats.tallies import Cell, Tally
from evaluation.stats.tuning import review_from
from tests.evaluation.stats.worlds import answered, couples


def audited(frame, records, duplicates):
    """Each of `records` has just the duplicates that these pairs give it."""
    rows = [
        (at, one + other - record)
        for at, record in enumerate(records)
        for one, other in duplicates
        if record in (one, other)
    ]
    item, other = np.array(rows, dtype=int).reshape(-1, 2).T
    return RecordAnswers(
        RecordFrame(frame),
        records,
        np.ones(len(records)),
        item,
        other,
        np.ones(len(rows)),
        np.ones(len(rows)),
    )


def test_a_census_gives_the_exact_figures():
    # Three rightly merged pairs. Of the two misses, (6, 7) was a candidate and (8, 10)
    # was not.
    frame = couples(3, 3)
    records, pairs = (
        audited(frame, range(12), [(0, 1), (2, 3), (4, 5), (6, 7), (8, 10)]),
        answered(frame),
    )
    figures = measure(pairs, records)
    wanted = {
        "precision": 1,
        "recall": 3 / 5,
        "recall_among_candidates": 3 / 4,
        "candidate_recall": 4 / 5,
    }
    for name, value in (wanted | {"f1": 3 / 4, "bcubed_recall": 10 / 12}).items():
        figure = getattr(figures, name)
        assert (figure.low, figure.estimate, figure.high) == pytest.approx(
            (value,) * 3
        ), name
    assert [count.estimate for count in vars(funnel(pairs, records, 0.5)).values()] == [
        3,
        0,
        1,
        1,
    ]


def test_a_miss_counts_once_over_its_chance_of_coming_to_light():
    frame = couples(0, 50)
    # Of 100 records 20 are drawn, and of 50 candidates 10. One miss is a candidate, met
    # three times; one is not.
    records = audited(frame, range(20), [(0, 1), (2, 99)])
    count = Misses(answered(frame, unmerged=[1] + [0] * 9), records).count()
    assert count.estimate == pytest.approx(1 / (1 - 0.8**3) + 1 / (1 - 0.8**2))
    assert count.low < count.estimate < count.high


def test_the_interval_holds_a_truth_that_is_just_the_miss_seen():
    frame = couples(200, 50)
    true = [(left, left + 1) for left in range(0, 402, 2)]
    recall = measure(
        answered(frame, [1] * 98 + [0] * 2, [1] + [0] * 19),
        audited(frame, range(380, 420), true),
    ).recall
    assert recall.high >= 200 / 201


def test_records_are_drawn_once_and_offered_their_mates_among_near_misses(world):
    frame = RecordFrame(world.frame)
    first = draw_records(frame, 50, seed=1)
    drawn = np.r_[first, draw_records(frame, 50, seed=1, drawn=first)]
    assert len(set(drawn)) == 100
    for record, offered in zip(drawn, offers(world.frame, drawn, seed=1), strict=True):
        mates = set(
            np.flatnonzero(world.frame.clusters == world.frame.clusters[record])
        ) - {record}
        assert mates < set(offered)


def test_with_equal_weights_a_share_has_clopper_and_pearsons_interval():
    good = np.arange(50) < 45
    figure, exact = (
        weighted_share(good, ~good, 0, 1e9),
        binomtest(45, 50).proportion_ci(),
    )
    assert (figure.estimate, figure.low, figure.high) == pytest.approx(
        (0.9, exact.low, exact.high), abs=1e-6
    )
    assert weighted_share(good[:9], 0, 0, 10) is None


def test_the_planner_agrees_with_the_textbook():
    # 1.96² × 0.9 × 0.1 / 0.02² is 864 answers about merged pairs, an exact interval a
    # few more, an audit twice that.
    assert (
        2 * 864
        < pairs_for_precision(Tally((Cell(10**7, 0, 0, 0), Cell(10**8, 0, 0, 0))), 0.02)
        < 2 * 940
    )
    assert (
        pairs_for_precision(
            Tally((Cell(10**7, 100, 60, 30), Cell(10**8, 100, 0, 0))), 0.02
        )
        is None
    )
    assert (
        records_for_recall(10**9, 10**9, 100, Figure(0.8, 0.72, 0.88, 100), 0.04) == 300
    )


def test_a_change_must_be_both_large_and_beyond_chance():
    assert share_jump((100, 1000), (300, 1000), 0.1) == pytest.approx(0.2)
    assert (
        share_jump((1, 10), (3, 10), 0.1)
        == share_jump((10**5, 10**6), (15 * 10**4, 10**6), 0.1)
        == 0
    )
    assert distribution_shift([500, 300, 200], [200, 300, 500], 0.15) == pytest.approx(
        0.3
    )
    # Newcombe: a fall counts from hypot(0.03, 0.04), which is 5 points.
    before = Figure(0.95, 0.92, 0.97, 200)
    assert [
        has_fallen(before, Figure(now, 0.8, now + 0.04, 200)) for now in (0.89, 0.91)
    ] == [True, False]


def test_review_reaches_down_to_the_last_duplicate_while_one_pair_in_five_is_one():
    scores, same = (
        np.array([0.45, 0.42, 0.35, 0.32, 0.31, 0.15, 0.12]),
        np.array([1, 0, 0, 1, 0, 0, 0], dtype=bool),
    )
    assert review_from(scores, same, np.ones(7), [0.1, 0.2, 0.3, 0.4]) == 0.3
    assert review_from(scores, same & False, np.ones(7), [0.1, 0.2, 0.3, 0.4]) is None


def test_the_clusters_that_another_clustering_divides():
    assert divided(
        np.array([0, 0, 1, 1, 1, 2, 2, -1]), np.array([5, 6, 7, 8, 8, 9, 9, 9])
    ) == [
        [(3, 2), (2, 1)],
        [(0, 1), (1, 1)],
    ]
