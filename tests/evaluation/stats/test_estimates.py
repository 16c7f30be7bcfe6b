import json
from dataclasses import asdict, astuple, replace

import numpy as np
import pytest

from evaluation.stats.estimates import Answers, Figure, Quality, estimate, influential
from evaluation.stats.frame import Frame
from tests.evaluation.stats.worlds import answered, couples


def test_answers_are_weighted_by_their_stratum():
    frame = couples(1000, 2000)
    quality = estimate(frame, answered(frame, [1] * 90 + [0] * 10, [1] * 5 + [0] * 95))
    assert [figure[0] for figure in astuple(quality)] == pytest.approx(
        [0.9, 900 / 1000, 1800 / 2000]
    )
    assert quality.precision == Figure(
        0.9, pytest.approx(0.828, abs=0.002), pytest.approx(0.949, abs=0.002), 100
    )
    assert (
        json.loads(json.dumps(asdict(quality)))["recall_among_candidates"]["labels"]
        == 200
    )


def test_a_fully_labelled_frame_is_exact():
    frame = couples(4, 5)
    quality = estimate(frame, answered(frame, [1, 1, 1, 0], [1, 1, 0, 0, 0]))
    assert quality == Quality(
        Figure(0.75, 0.75, 0.75, 4),
        Figure(0.6, 0.6, 0.6, 9),
        Figure(2 / 3, 2 / 3, 2 / 3, 9),
    )


def test_a_pair_joined_through_a_third_record_counts_as_found():
    frame = Frame(
        np.array([0, 0, 0, 1]),
        np.array([0, 1, 2]),
        np.array([1, 2, 3]),
        np.array([0.9, 0.9, 0.2]),
    )
    answers = Answers([0, 0, 1, 2], [1, 2, 2, 3], [0, 0, 0, 1], [1, 1, 1, 1])
    assert estimate(frame, answers).recall_among_candidates.estimate == 0.75


def test_unsure_spans_both_answers():
    frame = couples(4, 4)
    quality = estimate(frame, answered(frame, [1, 1, 1, -1], [0, 0, 0, -1]))
    assert quality.precision == Figure(1, 0.75, 1, 3)
    assert quality.recall_among_candidates == Figure(1, 0.75, 1, 6)


def test_unsure_only_ever_widens(world):
    answers = world.audit(200)
    sure = astuple(estimate(world.frame, answers))
    for seed in range(20):
        skipped = np.random.default_rng(seed).random(200) < 0.05
        unsure = astuple(
            estimate(
                world.frame,
                replace(answers, verdict=np.where(skipped, -1, answers.verdict)),
            )
        )
        for (_, low, high, labels), (middle, wider_low, wider_high, fewer) in zip(
            sure, unsure, strict=True
        ):
            assert wider_low <= low + 0.005 and wider_high >= high - 0.005
            assert wider_low <= middle <= wider_high and fewer <= labels


def test_finding_no_miss_does_not_prove_full_recall():
    frame = couples(1000, 1000)
    recall = estimate(
        frame, answered(frame, [1] * 100, [0] * 100)
    ).recall_among_candidates
    assert (recall.estimate, recall.low) == (1, pytest.approx(1000 / 1033, abs=0.002))


def test_the_few_misses_found_may_be_all_there_are():
    frame = couples(98, 200)
    recall = estimate(
        frame, answered(frame, [1] * 98, [1] * 2 + [0] * 98)
    ).recall_among_candidates
    assert recall.high == pytest.approx(0.98)


@pytest.mark.parametrize(
    ("sizes", "merged", "unmerged", "supported"),
    [
        ((50, 50), [], [], [False, False, False]),
        ((50, 50), [1] * 9, [0] * 10, [False, False, False]),
        ((50, 50), [-1] * 10, [1] * 10, [False, False, False]),
        ((50, 50), [1] * 10, [0] * 9, [True, False, False]),
        ((50, 50), [0] * 10, [0] * 10, [True, False, False]),
        ((50, 50), [1] * 10, [0] * 10, [True, True, True]),
        ((0, 50), [], [1] * 10, [False, True, True]),
        ((2, 0), [1, 1], [], [True, True, True]),
        ((0, 0), [], [], [False, False, False]),
    ],
)
def test_a_figure_without_support_is_none(sizes, merged, unmerged, supported):
    frame = couples(*sizes)
    assert [
        figure is not None
        for figure in astuple(estimate(frame, answered(frame, merged, unmerged)))
    ] == supported


def test_recall_needs_an_answer_in_every_band(world):
    answers = world.audit(100)
    partial = answers.only(answers.stratum != 2)
    assert estimate(world.frame, partial).recall_among_candidates is None


@pytest.mark.parametrize("verdict", [1, -1])
def test_one_slip_among_the_lowest_scores_is_named(world, verdict):
    answers = world.audit(400)
    deepest = answers.stratum.argmax()
    assert deepest not in influential(world.frame, answers)
    answers.verdict[deepest] = verdict
    assert influential(world.frame, answers)[0] == deepest


def test_an_answer_is_influential_from_two_points():
    frame = couples(1000)
    assert influential(frame, answered(frame, [1] * 49 + [0])).tolist() == [49]
    assert influential(frame, answered(frame, [1] * 50 + [0])).tolist() == []


def test_answers_from_another_frame_are_refused():
    with pytest.raises(ValueError, match="stratum"):
        estimate(couples(5), Answers([0], [1], [3], [1]))


@pytest.mark.parametrize("count", [100, 400])
def test_intervals_hold_the_truth(world, count):
    truth = np.array(world.truth(world.frame.clusters))
    figures = np.array(
        [
            astuple(estimate(world.frame, world.audit(count, seed)))
            for seed in range(300)
        ]
    )
    middle, low, high, _ = np.moveaxis(figures, 2, 0)
    assert ((low <= truth) & (truth <= high)).mean(axis=0).min() >= 0.93
    assert middle.mean(axis=0) == pytest.approx(truth, abs=0.01)
    assert ((high - low).mean(axis=0) < np.array([2, 3, 2]) / count**0.5).all()
