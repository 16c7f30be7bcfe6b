"""Every look that people took at an audit's pairs: what stands, and what to ask again.

A verdict that disagrees with the frozen clusters is an alarm. The clusters are right
about most pairs, so slips make up much of the alarms, and each is asked again until one
side leads. A slip the other way hides an error, and is allowed for by the slip rate.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evaluation.stats.breakdowns import pair_weights
from evaluation.stats.estimates import NOTABLE_SHIFT
from evaluation.stats.frame import (
    MERGED,
    MOST_BANDS,
    OUTSIDE,
    Bools,
    Floats,
    Ints,
    together,
)
from evaluation.stats.record_answers import RecordAnswers
from evaluation.stats.slips import (
    HIGHEST_RATE,
    USUAL_VERDICTS,
    Range,
    Rate,
    false_alarms,
)
from evaluation.stats.tallies import DIFFERENT, SAME, UNSURE, Answers

# An alarm stands once it leads by this many looks. One that weighs much, or that slips
# could still explain with this chance, needs one more.
CONFIRMED, LINGERING_DOUBT = 2, 0.25
MOST_LOOKS = 7
RANDOM_SHARE = 0.03
# Second looks for each verdict that the audit asked for itself.
BUDGET = 0.5


@dataclass(eq=False)
class Repeats:
    """Further verdicts on an audit's pairs. A lead's ruling is the last word."""

    left: Ints
    right: Ints
    verdict: Ints
    is_ruling: Ints

    @classmethod
    def of(cls, rows: object = ()) -> "Repeats":
        return cls(*np.array(rows, dtype=np.int64).reshape(-1, 4).T)


class Looks:
    """Its arrays have a place for each distinct pair of the two samples."""

    def __init__(self, pairs: Answers, records: RecordAnswers, again: Repeats) -> None:
        self._pairs, self._records, self._frame = pairs, records, records.frame.pairs
        keys = self._keys_of(
            np.r_[pairs.left, records.records[records.item]],
            np.r_[pairs.right, records.other],
        )
        self._keys, self._first, self._place = np.unique(
            keys, return_index=True, return_inverse=True
        )
        self.left, self.right = np.divmod(self._keys, len(self._frame.clusters))
        self.merged = together(self._frame.clusters, self.left, self.right)

        later = self._keys_of(again.left, again.right)
        known, is_ruling = np.isin(later, self._keys), again.is_ruling == 1
        at = np.searchsorted(self._keys, later)
        firsts = self._count(self._place, np.r_[pairs.verdict, records.verdict])
        repeats = self._count(at[known & ~is_ruling], again.verdict[known & ~is_ruling])
        self._firsts = firsts.sum(axis=0)
        self.alarms, self.agreeing = firsts + repeats
        self._looks = np.bincount(np.r_[self._place, at[known]], minlength=len(self))
        self._puzzling = np.isin(self._keys, later[again.verdict == UNSURE])

        self.lead = self.alarms - self.agreeing
        self.ruled = np.isin(self._keys, later[is_ruling])
        rulings = self._count(at[known & is_ruling], again.verdict[known & is_ruling])
        self.lead[self.ruled] = (
            MOST_LOOKS * np.sign(rulings[0] - rulings[1])[self.ruled]
        )

    def __len__(self) -> int:
        return len(self._keys)

    @cached_property
    def verdict(self) -> Ints:
        """That of most looks."""
        same = np.where((self.lead < 0) == self.merged, SAME, DIFFERENT)
        return np.where(self.lead == 0, UNSURE, same)

    @cached_property
    def settled(self) -> Bools:
        return (self.lead < 0) | (self.lead >= CONFIRMED)

    @cached_property
    def rate(self) -> Rate:
        """Following up a share of the alarms checks that share of the other first looks
        too, since a slip there would have been an alarm.
        """
        looks, is_error = self.alarms + self.agreeing, self.lead > 0
        checked = self.ruled | (looks > self._firsts)
        # A pair that both samples drew may have settled itself.
        alarmed = (self.alarms > 0) & (checked | ~self.settled)
        overall = checked.sum() / max((alarmed | checked).sum(), 1)
        raised = self._in_class(alarmed)
        followed = self._in_class(alarmed & checked) / np.maximum(raised, 1)
        # A search leaves a row only for what it finds, so it shows no slip.
        listed = np.r_[self._pairs.left >= 0, self._records.offered]
        firsts = np.where(raised, followed, overall) * np.minimum(
            self._firsts, np.bincount(self._place, listed)
        )
        later = looks - self._firsts
        slips = np.where(is_error, self.agreeing, self.alarms)[checked].sum()
        verdicts = firsts[~is_error].sum() + later[checked].sum()
        # A slip that the next look repeats goes unseen.
        seen = 1 - min(slips / max(verdicts, 1), HIGHEST_RATE)
        return Rate(float(slips / seen), float(verdicts))

    @cached_property
    def hiding(self) -> Range:
        """The chance that a look at one of the clusters' errors misses it.

        Such pairs may be harder than most, so their own repeats widen the range.
        """
        errors = self.lead >= CONFIRMED
        later = np.maximum(self.alarms + self.agreeing - 1, 0)
        own = Rate(self.agreeing[errors].sum(), later[errors].sum()).range
        low, estimate, high = self.rate.range
        return Range(min(low, own.low), estimate, max(high, own.high))

    def standing(self) -> tuple[Answers, RecordAnswers]:
        """Both samples, with the verdicts that stand and what each alarm is worth."""
        hidden = np.array(self.hiding)[:, None] ** np.maximum(self._firsts, 1)
        credit = np.where(self.lead > 0, (1 - self._doubt) / (1 - hidden), 1)
        of_pairs, of_records = (
            {
                "verdict": self.verdict[at],
                "credit": credit[:, at],
                "noticed": 1 - self.hiding.high,
            }
            for at in np.split(self._place, [len(self._pairs.left)])
        )
        return replace(self._pairs, **of_pairs), replace(self._records, **of_records)  # type: ignore[arg-type]

    def due(self, asked: int, busy: Bools | None = None) -> Ints:
        """The pairs to ask about again, the most useful first.

        `asked` second looks have been queued so far, and `busy` marks the pairs that
        are not to be asked about now.
        """
        doubt, weight = np.where(self.lead == 0, 1, self._doubt[0]), self._weights
        weighs_much = weight >= NOTABLE_SHIFT * self._frame.merged.size
        wanted = CONFIRMED + ((doubt >= LINGERING_DOUBT) | weighs_much)
        is_open = (self.alarms > 0) & (self.lead >= 0) & (self.lead < wanted)
        # By the pair itself, so that the same ones are drawn however the audit grows.
        by_chance = self._keys * 40_503 % 65_521 < RANDOM_SHARE * 65_521
        by_chance &= (self.agreeing == 1) & (self._looks == 1)
        free = ~self.ruled & ~self._puzzling & (self._looks < MOST_LOOKS)
        free = free if busy is None else free & ~busy
        places = np.flatnonzero((is_open | by_chance) & free)
        value = (doubt + 1 / MOST_LOOKS) * weight * (self.lead >= 0)
        places = places[np.lexsort((-value[places], self.lead[places] != 0))]
        # A second look may disagree, and room is kept for the third that then decides.
        cost = 1 + np.where(self.lead == 0, 0, np.minimum(doubt + self.hiding.high, 1))
        own = len(self._pairs.left) + int(self._records.offered.sum())
        return places[np.cumsum(cost[places]) <= BUDGET * own - asked]

    @cached_property
    def _doubt(self) -> Floats:
        """For the alarms that stand: the most, the likely and the least share of their
        like that are only slips.
        """
        doubt, quiet = np.zeros((3, len(self))), self._in_class(self.alarms == 0) + 1
        for lead in range(1, CONFIRMED + 2):
            standing, reached = self.lead == lead, self._in_class(self.alarms >= lead)
            for kind in np.unique(self._classes[standing]):
                alike = np.flatnonzero(standing & (self._classes == kind))
                pairs, count = quiet[alike[0]], reached[alike[0]]
                most = min(false_alarms(pairs, self.rate.range.high, lead)[1], count)
                expected, plausible = false_alarms(pairs, self._likely_rate, lead)
                # One alarm too many in a deep band would stand for thousands of misses.
                is_chance = count <= plausible and not self.merged[alike[0]]
                doubt[0, alike] = most / count
                doubt[1, alike] = min(count if is_chance else expected, most) / count
        return doubt

    @cached_property
    def _likely_rate(self) -> float:
        """Until slips are measured, the alarms on the lowest scores stand for them."""
        if self.rate.verdicts >= USUAL_VERDICTS:
            return self.rate.range.estimate
        rows = self._frame.find(self.left, self.right)
        asked = np.flatnonzero(~self.merged & (rows != OUTSIDE) & ~self._is_found)
        lowest = asked[np.argsort(self._frame.scores[rows[asked]])[: len(asked) // 3]]
        # Less one, which may well be a true miss.
        alarms = max(int(self.alarms[lowest].sum()) - 1, 0)
        return min(alarms / max(len(lowest), USUAL_VERDICTS), self.rate.range.high)

    @cached_property
    def _is_found(self) -> Bools:
        return self._classes % 3 == 2

    @cached_property
    def _classes(self) -> Ints:
        """Pairs that are about as likely to be errors: by stratum, and by whether they
        were drawn, offered beside a record or found by a search.
        """
        rows = self._frame.find(self.left, self.right)
        strata = np.full(len(self), MOST_BANDS + 1)
        strata[rows != OUTSIDE] = self._frame.strata[rows[rows != OUTSIDE]]
        strata[self.merged] = MERGED
        route = np.r_[0 * self._pairs.left, 2 - self._records.offered][self._first]
        return 3 * strata + route

    @cached_property
    def _weights(self) -> Floats:
        of_rows = self._records.weights[self._records.item]
        return np.r_[pair_weights(self._frame, self._pairs), of_rows][self._first]

    def _in_class(self, marked: Bools) -> Ints:
        """For each pair, how many of its class are marked."""
        return np.bincount(self._classes, marked).astype(np.int64)[self._classes]

    def _count(self, at: Ints, verdicts: Ints) -> Ints:
        """For each pair, the alarms and the agreeing ones among some verdicts."""
        agrees, definite = (verdicts == SAME) == self.merged[at], verdicts != UNSURE
        sides = (at[definite & ~agrees], at[definite & agrees])
        return np.array([np.bincount(side, minlength=len(self)) for side in sides])

    def _keys_of(self, ones: Ints, others: Ints) -> Ints:
        low, high = np.minimum(ones, others), np.maximum(ones, others)
        return low * len(self._frame.clusters) + high
