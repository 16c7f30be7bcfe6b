"""Whether a new model may replace the active one, judged on the same audit answers."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from evaluation.stats.counts import TruePairs, count_in
from evaluation.stats.estimates import f1_score
from evaluation.stats.frame import Frame, Ints, PairIndex, common_clusters
from evaluation.stats.intervals import Count, propagate
from evaluation.stats.tallies import Answers, Cell, Tally, tally_frame, tally_merged

Verdict = Literal["no worse", "worse", "undecided"]

MARGIN = 0.01
# Pairs out of scope are drawn and put aside, so this many are drawn for each that is
# wanted.
SPARE_DRAWS = 200


@dataclass(frozen=True)
class Comparison:
    """The challenger's F1 among candidates minus the champion's, with an interval."""

    verdict: Verdict
    difference: float
    low: float
    high: float
    labels: int


@dataclass(frozen=True)
class Contest:
    """How many pairs two clusterings merge, and how many of each kind are true.

    The comparison is paired: pairs that both treat alike are counted once, so their
    sampling error all but cancels.
    """

    both: int
    only_old: int
    only_new: int
    kept: Count
    lost: Count
    won: Count
    missed: Count
    labels: int

    @classmethod
    def of_tallies(
        cls, old: Tally, new: Tally, both: Tally, true_pairs: TruePairs
    ) -> "Contest":
        only_old, only_new, whole = (
            old.without(both),
            new.without(both),
            true_pairs.whole,
        )
        kept, lost, won = (
            true_pairs.among_merged(part) for part in (both, only_old, only_new)
        )
        missed = true_pairs.among_unmerged(whole.without(old).without(only_new))
        return cls(
            both.size,
            only_old.size,
            only_new.size,
            kept,
            lost,
            won,
            missed,
            whole.asked,
        )

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Contest":
        fields: dict[str, Any] = {
            name: Count(*one) if isinstance(one, list) else one
            for name, one in stored.items()
        }
        return cls(**fields)

    def with_answers(self, only_old: Cell, only_new: Cell) -> "Contest":
        """With random samples of the pairs that only one of the two merges, in place of
        the audit's few.
        """
        lost, won = (
            count_in(cell) if cell.asked else old
            for cell, old in ((only_old, self.lost), (only_new, self.won))
        )
        return replace(
            self,
            lost=lost,
            won=won,
            labels=self.labels + only_old.asked + only_new.asked,
        )

    def gain(self) -> tuple[float, float, float]:
        """The estimate, low and high of the gain in F1."""

        def gain(kept: float, lost: float, won: float, missed: float) -> float:
            true = kept + lost + won + missed
            before = f1_score(kept + lost, self.both + self.only_old, true)
            return f1_score(kept + won, self.both + self.only_new, true) - before

        difference, low, high = propagate(
            gain, [self.kept, self.lost, self.won, self.missed]
        )
        return float(difference), float(max(low, -1)), float(min(high, 1))

    def judge(self, margin: float = MARGIN) -> Comparison:
        """The verdict is "no worse" when the interval rules out a loss of more than
        `margin`.

        "Worse" is a loss estimated at more than `margin`, when the interval rules out a
        gain or the challenger surely drops most of the champion's true pairs. The
        second test stops a model that merges at random: its pairs are too scattered for
        the audit to meet, so the interval cannot.
        """
        difference, low, high = self.gain()
        verdict: Verdict = "undecided"
        if low >= -margin:
            verdict = "no worse"
        elif difference < -margin and (high < 0 or self.lost.low > self.kept.high):
            verdict = "worse"
        return Comparison(verdict, difference, low, high, self.labels)


def contest(
    frame: Frame, answers: Answers, champion: Ints, challenger: Ints
) -> Contest:
    """Of two clusterings of the frame's records, neither made with knowledge of the
    answers.
    """
    clusterings = champion, challenger, common_clusters(champion, challenger)
    old, new, both = (
        tally_merged(frame, answers, clusters) for clusters in clusterings
    )
    return Contest.of_tallies(old, new, both, TruePairs(tally_frame(frame, answers)))


def draw_disagreements(
    frame: Frame, merging: Ints, other: Ints, count: int, seed: int
) -> tuple[Ints, Ints]:
    """A simple random sample of the in-scope pairs that `merging` merges and `other`
    does not.
    """
    # With the other's clusters for sources, those pairs are the ones that lie across
    # sources.
    index = PairIndex(
        np.where(frame.clusters >= 0, merging, -1), other, "across-sources"
    )
    numbers = np.random.default_rng(seed).choice(
        index.size, min(index.size, SPARE_DRAWS * count), replace=False
    )
    left, right = index.pairs(numbers)
    covered = frame.covers(left, right)
    return left[covered][:count], right[covered][:count]
