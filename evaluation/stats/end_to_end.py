"""Every figure of an audit, from its pair sample, its record sample or both."""

from dataclasses import dataclass

import numpy as np

from evaluation.stats.counts import TruePairs
from evaluation.stats.estimates import (
    FEWEST_ANSWERS,
    Figure,
    f1_score,
    figure_of,
    quality_of,
    recall_of,
)
from evaluation.stats.frame import OUTSIDE
from evaluation.stats.intervals import Count
from evaluation.stats.misses import Misses
from evaluation.stats.record_answers import RecordAnswers
from evaluation.stats.shares import spanning, weighted_share
from evaluation.stats.tallies import UNSURE, Answers, tally_frame


@dataclass(frozen=True)
class Figures:
    precision: Figure | None = None
    recall: Figure | None = None
    f1: Figure | None = None
    recall_among_candidates: Figure | None = None
    f1_among_candidates: Figure | None = None
    candidate_recall: Figure | None = None
    bcubed_precision: Figure | None = None
    bcubed_recall: Figure | None = None


@dataclass(frozen=True)
class Funnel:
    """Where the true pairs ended up.

    Only a record audit can count those that were never candidates.
    """

    found: Count
    cut_by_clustering: Count
    scored_low: Count
    never_candidates: Count


def measure(pairs: Answers, records: RecordAnswers) -> Figures:
    """Precision comes from the pair sample where that supports it.

    Misses are counted in both samples at once.
    """
    whole = tally_frame(records.frame.pairs, pairs)
    by_pairs = quality_of(whole.audited(), whole)
    precision, found = _found(pairs, records)
    if found is None:
        return Figures(**vars(by_pairs))
    misses, merged = Misses(pairs, records), whole.audited().size
    missed, considered = misses.count(), misses.count(misses.candidate != OUTSIDE)
    labels = int(records.decided.sum() + (pairs.verdict != UNSURE).sum())
    if not found.estimate + missed.estimate:
        return Figures(precision)

    def f1(right: float, missed: float) -> float:
        return f1_score(right, merged, right + missed)

    any_candidate = found.estimate + considered.estimate > 0
    return Figures(
        precision,
        figure_of(recall_of, [found, missed], labels),
        figure_of(f1, [found, missed], labels),
        figure_of(recall_of, [found, considered], labels) if any_candidate else None,
        figure_of(f1, [found, considered], labels) if any_candidate else None,
        figure_of(
            lambda right, near, far: recall_of(right + near, far),
            [found, considered, misses.count(misses.candidate == OUTSIDE)],
            labels,
        ),
        *map(spanning, zip(*map(_bcubed, records.levels), strict=True)),
    )


def funnel(pairs: Answers, records: RecordAnswers, threshold: float) -> Funnel | None:
    found = _found(pairs, records)[1]
    if found is None:
        return None
    misses = Misses(pairs, records)
    considered = misses.candidate != OUTSIDE
    scored_high = considered.copy()
    scored_high[considered] = records.frame.pairs.scores[
        misses.candidate[considered]
    ] >= np.float32(threshold)
    return Funnel(
        found,
        misses.count(scored_high),
        misses.count(considered & ~scored_high),
        misses.count(~considered),
    )


def supports_recall(records: RecordAnswers) -> bool:
    """Ten decided records (of a small dataset: all, half of them decided), and a
    question in every stratum.
    """
    size = int(records.frame.sizes.sum())
    enough = len(records.records) >= min(
        FEWEST_ANSWERS, size
    ) and records.decided.sum() >= min(FEWEST_ANSWERS, size / 2)
    return bool(size and enough and records.asked.all())


def _found(
    pairs: Answers, records: RecordAnswers
) -> tuple[Figure | None, Count | None]:
    """Precision, and the true pairs merged.

    No count where the records support no recall.
    """
    if not supports_recall(records):
        return None, None
    whole = tally_frame(records.frame.pairs, pairs)
    merged = whole.audited()
    if not merged.size:
        return None, Count(0, 0, 0, 0, 0)
    if precision := quality_of(merged, whole).precision:
        return precision, TruePairs(whole).among_merged(merged)
    precision = spanning(
        weighted_share(
            one.right_mates, one.wrong_mates, one.unsure_mates, one.weights, one.noticed
        )
        for one in records.levels
    )
    if precision is None:
        return None, None
    low, estimate, high = (
        merged.size * share
        for share in (precision.low, precision.estimate, precision.high)
    )
    return precision, Count(low, estimate, estimate, estimate, high)


def _bcubed(records: RecordAnswers) -> tuple[Figure | None, Figure | None]:
    """The mean, over records, of the share of its cluster that is right, and of its
    entity that is in its cluster.
    """
    right, unsure, size = (
        1 + records.right_mates,
        records.unsure_mates,
        1 + records.mates,
    )
    wrong, weighing = records.wrong_mates, (records.weights, records.noticed)
    precision = weighted_share(right / size, wrong / size, unsure / size, *weighing)
    right = np.maximum(right, 1)
    worst = right / (right + records.missed + records.unsure_missed)
    best = (right + unsure) / (right + unsure + records.missed)
    return precision, weighted_share(worst, 1 - best, best - worst, *weighing)
