"""The answers that alone move a figure."""

from dataclasses import replace

import numpy as np

from evaluation.stats.end_to_end import Figures, measure, supports_recall
from evaluation.stats.estimates import NOTABLE_SHIFT, influential
from evaluation.stats.frame import MERGED, Ints
from evaluation.stats.misses import Misses
from evaluation.stats.record_answers import RecordAnswers
from evaluation.stats.tallies import DIFFERENT, SAME, Answers

MOST_TRIED = 12


def weighty_questions(pairs: Answers, records: RecordAnswers) -> tuple[Ints, Ints]:
    """The places of the pair answers and of the record answers that move a figure by 2
    points, the weightiest first.

    Each is weighed against an answer that agrees with the clusters.
    """
    frame = records.frame.pairs
    if not supports_recall(records):
        return influential(frame, pairs), np.zeros(0, dtype=np.int64)
    # With records counted too, an unmerged pair weighs less than the pair sample alone
    # would say.
    alone = influential(frame, pairs)
    misses, count = Misses(pairs, records), len(records.records)
    weights = np.bincount(misses.question[misses.sure], misses.weights[misses.sure])
    tried = [
        question
        for question in np.argsort(-weights, kind="stable")[:MOST_TRIED].tolist()
        if weights[question]
    ]
    tried += (count + alone[pairs.stratum[alone] == MERGED][:MOST_TRIED]).tolist()
    figures = measure(pairs, records)
    shifts = {
        question: _shift(figures, measure(*_agreeing(pairs, records, question)))
        for question in tried
    }
    notable = np.array(
        [
            one
            for one in sorted(shifts, key=lambda one: -shifts[one])
            if shifts[one] >= NOTABLE_SHIFT
        ],
        int,
    )
    return notable[notable >= count] - count, notable[notable < count]


def _agreeing(
    pairs: Answers, records: RecordAnswers, question: int
) -> tuple[Answers, RecordAnswers]:
    if question < len(records.records):
        agreeing = np.where(records.merged, SAME, DIFFERENT)
        return pairs, replace(
            records,
            verdict=np.where(records.item == question, agreeing, records.verdict),
        )
    agreeing = np.where(pairs.stratum == MERGED, SAME, DIFFERENT)
    is_this = np.arange(len(agreeing)) == question - len(records.records)
    return replace(pairs, verdict=np.where(is_this, agreeing, pairs.verdict)), records


def _shift(before: Figures, after: Figures) -> float:
    both = zip(vars(before).values(), vars(after).values(), strict=True)
    return round(
        max(
            (
                abs(one.estimate - other.estimate)
                for one, other in both
                if one and other
            ),
            default=0.0,
        ),
        9,
    )
