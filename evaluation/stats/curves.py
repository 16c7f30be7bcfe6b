"""What precision and recall would be at other thresholds, projected from one audit's
answers.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from evaluation.stats.counts import TruePairs
from evaluation.stats.estimates import Quality, quality_of
from evaluation.stats.frame import Frame, Ints
from evaluation.stats.tallies import (
    Answers,
    Clustered,
    Tally,
    tally_frame,
    tally_merged,
)

FLOOR_TAIL = 0.05


@dataclass(frozen=True)
class Point:
    """One threshold. `precision_floor` is the one-sided 95% lower bound, and None
    whenever precision is.
    """

    threshold: float
    merged_pairs: int
    quality: Quality
    precision_floor: float | None
    # The counts behind the figures, from which tuning compares points and plans more
    # answers.
    merged: Tally = field(repr=False)
    whole: Tally = field(repr=False)


def project(
    frame: Frame, answers: Answers, clusters_at: Mapping[float, Ints | Clustered]
) -> list[Point]:
    """A point for each threshold, from the lowest up.

    The clusterings must be made under the constraints that held when the audit was
    drawn: under its own answers, every audited pair would be right at every threshold.
    """
    whole = tally_frame(frame, answers)
    points = []
    for threshold in sorted(clusters_at):
        merged = tally_merged(frame, answers, clusters_at[threshold])
        quality = quality_of(merged, whole)
        floor = precision_floor(merged, whole) if quality.precision else None
        points.append(
            Point(float(threshold), merged.size, quality, floor, merged, whole)
        )
    return points


def precision_floor(merged: Tally, whole: Tally) -> float:
    """Unsure answers, cells with no answer and pairs outside the frame all count as
    wrong.
    """
    return max(TruePairs(whole, FLOOR_TAIL).among_merged(merged).low, 0) / merged.size
