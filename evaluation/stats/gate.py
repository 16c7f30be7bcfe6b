"""Whether a new model may replace the active one, judged on the same audit answers."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from evaluation.stats.counts import TruePairs
from evaluation.stats.disagreements import Sides, next_round
from evaluation.stats.estimates import f1_score
from evaluation.stats.frame import Frame, Ints, common_clusters, together
from evaluation.stats.intervals import Count, propagate
from evaluation.stats.slips import Range, across, count_despite
from evaluation.stats.tallies import Answers, Cell, Tally, tally_frame, tally_merged

Verdict = Literal["no worse", "worse", "undecided"]

MARGIN = 0.01
UNASKED, NO_SLIPS = (Cell(0, 0, 0, 0),) * 2, Range()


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

    def without(self, only_old: int, only_new: int) -> "Contest":
        """Less some of the pairs that only one of the two merges."""
        sizes = self.only_old - only_old, self.only_new - only_new
        lost, won = (
            Count(*(value * size / max(before, 1) for value in count))
            for count, size, before in zip(
                (self.lost, self.won),
                sizes,
                (self.only_old, self.only_new),
                strict=True,
            )
        )
        return replace(self, only_old=sizes[0], only_new=sizes[1], lost=lost, won=won)

    def _with_answers(self, sides: Sides, rate: float) -> "Contest":
        lost, won = (
            count_despite(side, rate) if side.asked else old
            for side, old in zip(sides, (self.lost, self.won), strict=True)
        )
        return replace(self, lost=lost, won=won)

    def next_round(self, sides: Sides, slips: Range) -> list[int]:
        """The questions to ask on each side, for a verdict."""

        def decides(grown: Sides) -> bool:
            return self.judge(grown, slips).verdict != "undecided"

        guesses = [
            self.lost.estimate / max(self.only_old, 1),
            self.won.estimate / max(self.only_new, 1),
        ]
        return [0, 0] if decides(sides) else next_round(sides, decides, guesses)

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

    def judge(self, sides: Sides = UNASKED, slips: Range = NO_SLIPS) -> Comparison:
        """The verdict is "no worse" when the interval rules out a loss of more than
        the margin. `sides` are random samples of the pairs that only one of the two
        merges, and take the place of the audit's few.

        "Worse" is a loss estimated at more than the margin, when the interval rules out
        a gain or the challenger surely drops most of the champion's true pairs. The
        second test stops a model that merges at random: its pairs are too scattered for
        the audit to meet, so the interval cannot.
        """
        difference, low, high = across(
            slips, lambda rate: self._with_answers(sides, rate).gain()
        )
        lost = self._with_answers(sides, slips.estimate).lost
        verdict: Verdict = "undecided"
        if low >= -MARGIN:
            verdict = "no worse"
        elif difference < -MARGIN and (high < 0 or lost.low > self.kept.high):
            verdict = "worse"
        labels = self.labels + round(sum(side.asked for side in sides))
        return Comparison(verdict, difference, low, high, labels)


def contest(
    frame: Frame, answers: Answers, champion: Ints, challenger: Ints, *learnt: Ints
) -> Contest:
    """Of two clusterings of the frame's records, neither made with knowledge of the
    answers. `learnt` are the two ends of the pairs that either was trained on.
    """
    clusterings = champion, challenger, common_clusters(champion, challenger)
    old, new, both = (
        tally_merged(frame, answers, clusters) for clusters in clusterings
    )
    whole = Contest.of_tallies(old, new, both, TruePairs(tally_frame(frame, answers)))
    if not learnt:
        return whole
    by_old, by_new = (
        together(clusters, *learnt) & frame.covers(*learnt)
        for clusters in clusterings[:2]
    )
    return whole.without(int((by_old & ~by_new).sum()), int((by_new & ~by_old).sum()))
