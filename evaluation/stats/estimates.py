"""Precision, recall among candidates and their F1, with 95% intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evaluation.stats.counts import TruePairs
from evaluation.stats.frame import MERGED, Frame, Ints
from evaluation.stats.intervals import Count, propagate
from evaluation.stats.tallies import DIFFERENT, SAME, Answers, Cell, Tally, tally_frame

FEWEST_ANSWERS = 10
NOTABLE_SHIFT = 0.02


@dataclass(frozen=True)
class Figure:
    """An estimate, its 95% interval, and the definite answers behind it."""

    estimate: float
    low: float
    high: float
    labels: int


@dataclass(frozen=True)
class Quality:
    precision: Figure | None
    recall_among_candidates: Figure | None
    f1_among_candidates: Figure | None


def estimate(frame: Frame, answers: Answers) -> Quality:
    """The quality of the audited clusters.

    Precision needs ten definite answers about merged pairs (of a small stratum: ten
    answers or all, half definite). Recall and F1 need that too unless nothing is
    merged, the same of the unmerged candidates, an answer in every band, and at least
    one "same". Otherwise a figure is None.

    The estimate takes unsure pairs to be like the decided ones of their stratum. The
    interval assumes nothing: its low end has them all go against the clusters, and its
    high end all in their favour.
    """
    whole = tally_frame(frame, answers)
    return quality_of(whole.audited(), whole)


def quality_of(merged: Tally, whole: Tally) -> Quality:
    """The quality of a clustering that merges the pairs of `merged`, in an audit whose
    frame is `whole`.
    """
    true_pairs = TruePairs(whole)
    found = true_pairs.among_merged(merged)
    precision = None
    if supports_precision(merged):
        precision = figure_of(
            lambda right: right / merged.size, [found], _decided(merged.cells)
        )
    if not _supports_recall(whole):
        return Quality(precision, None, None)
    counts = [found, true_pairs.among_unmerged(whole.without(merged))]
    recall = figure_of(recall_of, counts, _decided(whole.cells))
    f1 = figure_of(
        lambda right, missed: f1_score(right, merged.size, right + missed),
        counts,
        _decided(whole.cells),
    )
    return Quality(precision, recall, f1)


def supports_precision(merged: Tally) -> bool:
    return merged.asked > 0 and _enough(merged.cells)


def recall_of(right: float, missed: float) -> float:
    return right / (right + missed) if right else 0.0


def f1_score(right: float, merged: float, true: float) -> float:
    """F1 from the numbers of pairs that are rightly merged, merged, and true."""
    return 2 * right / (merged + true) if right else 0.0


def influential(frame: Frame, answers: Answers) -> Ints:
    """The positions of the answers that alone move a figure by 2 points, the weightiest
    first.

    Only answers that do not confirm the clusters are named; each is weighed as "same"
    against "different".
    """
    confirming = np.where(answers.stratum == MERGED, SAME, DIFFERENT)
    shifts = np.zeros(len(answers.verdict))
    # Answers with one stratum and verdict weigh the same, so one stands for them all.
    for stratum, verdict in np.unique(
        np.c_[answers.stratum, answers.verdict][answers.verdict != confirming], axis=0
    ):
        alike = np.flatnonzero(
            (answers.stratum == stratum) & (answers.verdict == verdict)
        )
        shifts[alike] = _shift(frame, answers, alike[0])
    order = np.argsort(-shifts, kind="stable")
    return order[shifts[order].round(9) >= NOTABLE_SHIFT]


def _shift(frame: Frame, answers: Answers, index: int) -> float:
    outcomes = []
    for verdict in (SAME, DIFFERENT):
        verdicts = answers.verdict.copy()
        verdicts[index] = verdict
        quality = estimate(frame, replace(answers, verdict=verdicts))
        outcomes.append(
            (
                quality.precision,
                quality.recall_among_candidates,
                quality.f1_among_candidates,
            )
        )
    pairs = zip(*outcomes, strict=True)
    return max(
        (abs(one.estimate - other.estimate) for one, other in pairs if one and other),
        default=0.0,
    )


def _enough(cells: Sequence[Cell]) -> bool:
    size, asked = sum(cell.size for cell in cells), sum(cell.asked for cell in cells)
    return asked >= min(FEWEST_ANSWERS, size) and _decided(cells) >= min(
        FEWEST_ANSWERS, size / 2
    )


def _decided(cells: Sequence[Cell]) -> int:
    return round(sum(cell.asked - cell.unsure for cell in cells))


def _supports_recall(whole: Tally) -> bool:
    merged, *bands = whole.cells
    every_band_asked = all(band.asked for band in bands)
    return (
        _enough([merged])
        and _enough(bands)
        and every_band_asked
        and any(cell.same for cell in whole.cells)
    )


def figure_of(
    formula: Callable[..., float], counts: Sequence[Count], labels: int
) -> Figure:
    """A share that is computed from independent counts."""
    middle, low, high = (
        float(min(max(value, 0), 1)) for value in propagate(formula, counts)
    )
    return Figure(middle, low, high, labels)
