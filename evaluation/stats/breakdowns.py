"""Figures for a part of the records, and whether scores mean what they say."""

from dataclasses import dataclass

import numpy as np

from evaluation.stats.end_to_end import supports_recall
from evaluation.stats.estimates import Figure
from evaluation.stats.frame import MERGED, OUTSIDE, Bools, Floats, Frame
from evaluation.stats.record_answers import RecordAnswers
from evaluation.stats.shares import spanning, weighted_share
from evaluation.stats.tallies import UNSURE, Answers

SCORE_BINS = (0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1)


@dataclass(frozen=True)
class ScoreBin:
    """Of the candidates that score about `score`, the share that are duplicates."""

    score: float
    share: Figure


def pair_weights(frame: Frame, answers: Answers) -> Floats:
    """How many pairs each answer stands for: one over its chance of being drawn."""
    return (
        frame.sizes[answers.stratum]
        / np.bincount(answers.stratum, minlength=len(frame.sizes))[answers.stratum]
    )


def share_same(frame: Frame, answers: Answers, among: Bools) -> Figure | None:
    """The share of true pairs in a part of the frame, when `among` marks the answers
    that fall in it.
    """
    some, weights = answers.only(among), pair_weights(frame, answers)[among]
    unsure = some.verdict == UNSURE
    return spanning(
        weighted_share(same, ~unsure - same, unsure, weights, answers.noticed)
        for same in some.same
    )


def precision_among(frame: Frame, answers: Answers, among: Bools) -> Figure | None:
    return share_same(frame, answers, among & (answers.stratum == MERGED))


def recall_among(records: RecordAnswers, among: Bools) -> Figure | None:
    """Of the duplicates that some records have, the share in their own cluster.

    `among` marks those sampled.
    """
    if not supports_recall(records):
        return None
    return spanning(_recall(level, among) for level in records.levels)


def _recall(records: RecordAnswers, among: Bools) -> Figure | None:
    unknown = np.where(
        records.decided,
        records.unsure_missed,
        np.maximum(records.mates, records.unsure_missed),
    )
    return weighted_share(
        records.right_mates[among],
        records.missed[among],
        unknown[among],
        records.weights[among],
        records.noticed,
    )


def calibration(frame: Frame, answers: Answers) -> list[ScoreBin]:
    """A point for each bin of scores with enough answers.

    Pairs joined only through a third record have no score.
    """
    rows = frame.find(answers.left, answers.right)
    scored = rows != OUTSIDE
    scores, weights = np.zeros(len(rows)), pair_weights(frame, answers)
    scores[scored] = frame.scores[rows[scored]]
    bins = np.where(scored, np.digitize(scores, SCORE_BINS[1:-1]), OUTSIDE)
    return [
        ScoreBin(
            float(np.average(scores[bins == one], weights=weights[bins == one])), share
        )
        for one in np.unique(bins[scored])
        if (share := share_same(frame, answers, bins == one))
    ]
