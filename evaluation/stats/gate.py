"""Whether a new model may replace the active one, judged on the same audit answers."""

from dataclasses import dataclass
from typing import Literal

from evaluation.stats.counts import TruePairs
from evaluation.stats.estimates import f1_score
from evaluation.stats.frame import Frame, Ints, common_clusters
from evaluation.stats.intervals import propagate
from evaluation.stats.tallies import Answers, Tally, tally_frame, tally_merged

Verdict = Literal["no worse", "worse", "undecided"]


@dataclass(frozen=True)
class Comparison:
    """The challenger's F1 among candidates minus the champion's, with its 95% interval."""

    verdict: Verdict
    difference: float
    low: float
    high: float
    labels: int


def compare(frame: Frame, answers: Answers, champion: Ints, challenger: Ints, margin: float = 0.01) -> Comparison:
    """Compares two clusterings of the frame's records, neither made with knowledge of the answers.

    "No worse" rules out a loss of more than `margin`. "Worse" is a loss estimated at more than `margin`, when
    the interval rules out a gain or the challenger surely drops most of the champion's true pairs. The second test
    stops a model that merges at random: its pairs are too scattered for the audit to meet, so the interval cannot.
    """
    whole = tally_frame(frame, answers)
    old, new = tally_merged(frame, answers, champion), tally_merged(frame, answers, challenger)
    both = tally_merged(frame, answers, common_clusters(champion, challenger))
    true_pairs = TruePairs(whole)
    difference, low, high = f1_gain(old, new, both, true_pairs)
    drops_most = true_pairs.among_merged(old.without(both)).low > true_pairs.among_merged(both).high
    verdict: Verdict = "undecided"
    if low >= -margin:
        verdict = "no worse"
    elif difference < -margin and (high < 0 or drops_most):
        verdict = "worse"
    return Comparison(verdict, difference, low, high, whole.asked)


def f1_gain(old: Tally, new: Tally, both: Tally, true_pairs: TruePairs) -> tuple[float, float, float]:
    """The estimate, low and high of the gain in F1 from merging the pairs of `new` instead of those of `old`.

    The comparison is paired: pairs that both treat alike are counted once, so their sampling error all but cancels.
    """
    only_old, only_new = old.without(both), new.without(both)
    counts = [true_pairs.among_merged(part) for part in (both, only_old, only_new)]
    counts.append(true_pairs.among_unmerged(true_pairs.whole.without(old).without(only_new)))

    def gain(kept: float, lost: float, won: float, missed: float) -> float:
        true = kept + lost + won + missed
        before = f1_score(kept + lost, both.size + only_old.size, true)
        return f1_score(kept + won, both.size + only_new.size, true) - before

    difference, low, high = propagate(gain, counts)
    return float(difference), float(max(low, -1)), float(min(high, 1))
