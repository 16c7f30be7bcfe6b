"""Choosing a threshold from the projected points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

from evaluation.stats.counts import TruePairs
from evaluation.stats.curves import Point, precision_floor
from evaluation.stats.estimates import supports_precision
from evaluation.stats.frame import MERGED, Bools, Floats
from evaluation.stats.gate import Contest
from evaluation.stats.planning import fewest, grown, top_up_shares
from evaluation.stats.tallies import Tally

# Moving a threshold promises nothing and is easily undone, so it takes less proof than
# a reported figure.
MOVE_TAIL = 0.25
# This many answers, divided by the share of errors allowed, certify a target in spite
# of two wrong pairs.
ANSWERS_FOR_TWO_ERRORS = 6.3
REVIEW_YIELD, FEWEST_FOR_REVIEW = 0.2, 5


@dataclass(frozen=True)
class Choice:
    """A certified point, or else about how many more audit answers would give one
    (None: more are unlikely to).
    """

    point: Point | None
    more_labels: int | None


def best_f1(points: Sequence[Point], current: float) -> Point | None:
    """The point with the surest gain in F1 over the current threshold, or the current
    one if no gain is likely.

    None when the answers support no F1. `current` should be among the points; otherwise
    the nearest stands for it.
    """
    measured = [point for point in points if point.quality.f1_among_candidates]
    if not measured:
        return None
    # Nearest first, so that ties move the threshold least.
    measured.sort(key=lambda point: abs(point.threshold - current))
    return max(measured, key=lambda point: round(_assured_gain(measured[0], point), 9))


def least_cost(
    points: Sequence[Point], current: float, false_merge: float, miss: float
) -> Point | None:
    """As `best_f1`, for the surest saving at these prices of a wrongly merged pair and
    of a missed one.
    """
    measured = [point for point in points if point.quality.f1_among_candidates]
    if not measured:
        return None
    measured.sort(key=lambda point: abs(point.threshold - current))
    return max(
        measured,
        key=lambda point: round(
            _assured_saving(measured[0], point, false_merge, miss), 9
        ),
    )


def review_from(
    scores: Floats, same: Bools, weights: Floats, choices: Sequence[float]
) -> float | None:
    """The lowest of `choices` from which one in five of the pairs left apart is a
    duplicate, by these answers on them.

    Answers count only down to the last duplicate, so the band does not end in a stretch
    that has none.
    """
    useful = [
        choice
        for choice in choices
        for band in [scores >= choice]
        if band.sum() >= FEWEST_FOR_REVIEW
        and weights[band & same].sum() >= REVIEW_YIELD * weights[band].sum()
    ]
    if not useful:
        return None
    last_duplicate = scores[same & (scores >= min(useful))].min()
    return max(choice for choice in choices if choice <= last_duplicate)


def for_precision(
    points: Sequence[Point], target: float, *, plan: bool = True
) -> Choice:
    """The point that merges most while its precision is at least `target`, with 95%
    confidence.

    Thresholds are tested from the strictest down, and the walk stops at the first that
    fails, so trying many spends no more confidence than trying one. Those with too few
    answers to pass are left out.

    `more_labels` is the size of a top-up, of which half asks about merged pairs. `plan`
    asks for it.
    """
    if not 0 < target <= 1:
        raise ValueError("A precision target lies above 0 and at most at 1.")
    strictest_first = sorted(
        (point for point in points if point.merged_pairs),
        key=lambda point: -point.threshold,
    )
    if not strictest_first:
        return Choice(None, None)
    certified = []
    for index in _walk(
        [point.merged for point in strictest_first], strictest_first[0].whole, target
    ):
        floor = strictest_first[index].precision_floor
        if floor is None or floor < target:
            break
        certified.append(strictest_first[index])
    if certified:
        return Choice(max(certified, key=lambda point: point.merged_pairs), None)
    return Choice(None, _more_labels(strictest_first, target) if plan else None)


def _assured_gain(current: Point, other: Point) -> float:
    # A stricter threshold merges a subset of what a looser one does, or very nearly.
    both = min(current.merged, other.merged, key=lambda tally: tally.size)
    true_pairs = TruePairs(current.whole, MOVE_TAIL, outside_is_wrong=True)
    return Contest.of_tallies(current.merged, other.merged, both, true_pairs).gain()[1]


def _assured_saving(
    current: Point, other: Point, false_merge: float, miss: float
) -> float:
    true_pairs = TruePairs(current.whole, MOVE_TAIL, outside_is_wrong=True)
    if other.merged.size >= current.merged.size:
        added = other.merged.without(current.merged)
        return (miss + false_merge) * true_pairs.among_merged(
            added
        ).low - false_merge * added.size
    dropped = current.merged.without(other.merged)
    return (
        false_merge * dropped.size
        - (miss + false_merge) * true_pairs.among_merged(dropped).high
    )


def _walk(tallies: Sequence[Tally], whole: Tally, target: float) -> Iterator[int]:
    """The positions to test, strictest first, chosen from the numbers of answers and
    never from their verdicts.

    A start with barely enough answers would end the walk at its first wrong pair. So it
    starts, if it can, where two wrong pairs are bearable, or where half of the answers
    about merged pairs lie.
    """
    comfortable = min(
        ANSWERS_FOR_TWO_ERRORS / (1 - target) if target < 1 else inf,
        whole.cells[MERGED].asked / 2,
    )
    flawless = _flawless(whole)
    passed_over: list[int] = []
    started = False
    for index, tally in enumerate(tallies):
        if (
            supports_precision(tally)
            and precision_floor(_flawless(tally), flawless) >= target
        ):
            started = started or tally.asked >= comfortable
            if started:
                yield index
            else:
                passed_over.append(index)
    if not started:
        yield from passed_over


def _flawless(tally: Tally) -> Tally:
    return Tally(
        tuple(
            cell._replace(same=cell.asked, unsure=0, fewer=0) for cell in tally.cells
        ),
        tally.outside,
    )


def _more_labels(strictest_first: Sequence[Point], target: float) -> int | None:
    """The top-up after which the walk would certify a point, if new answers are like
    those so far.
    """
    measured = [
        point.quality.precision.estimate
        for point in strictest_first
        if point.quality.precision
    ]
    if measured and max(measured) < target:
        return None
    return fewest(lambda more: _would_certify(strictest_first, target, more))


def _would_certify(strictest_first: Sequence[Point], target: float, more: int) -> bool:
    shares = top_up_shares(strictest_first[0].whole, more)
    whole = grown(strictest_first[0].whole, shares)
    tallies = [grown(point.merged, shares) for point in strictest_first]
    start = next(_walk(tallies, whole, target), None)
    return start is not None and precision_floor(tallies[start], whole) >= target
