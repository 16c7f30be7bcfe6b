"""How many true pairs were left apart, from the pair sample and the record sample
together.

A missed pair can come to light three ways: it is drawn as a pair, or either of its
records is drawn. It counts once, divided by the chance of that (Horvitz and Thompson's
estimator). So no answer weighs more than a record does, and nothing has to be assumed
about the lowest scores.
"""

import numpy as np

from evaluation.stats.frame import MERGED, OUTSIDE, Bools, Floats, Ints
from evaluation.stats.intervals import TAIL, Count, gamma_quantile
from evaluation.stats.record_answers import RecordAnswers
from evaluation.stats.tallies import (
    DIFFERENT,
    LEAST,
    LIKELY,
    MOST,
    SAME,
    UNSURE,
    Answers,
)


class Misses:
    """The distinct unmerged pairs that some answer called the same, or was unsure of.

    Every stratum of records must have been asked about.
    """

    def __init__(self, pairs: Answers, records: RecordAnswers) -> None:
        self._pairs, self._records, self._frame = pairs, records, records.frame.pairs
        rows = np.flatnonzero(~records.merged & (records.verdict != DIFFERENT))
        drawn = np.flatnonzero((pairs.stratum > MERGED) & (pairs.verdict != DIFFERENT))
        ones = np.r_[records.records[records.item[rows]], pairs.left[drawn]]
        others = np.r_[records.other[rows], pairs.right[drawn]]
        sure = np.r_[records.verdict[rows], pairs.verdict[drawn]] == SAME
        order = np.argsort(~sure, kind="stable")
        keys = np.minimum(ones, others) * len(self._frame.clusters) + np.maximum(
            ones, others
        )
        first = order[np.unique(keys[order], return_index=True)[1]]

        self.left, self.right, self.sure = ones[first], others[first], sure[first]
        self.candidate = self._frame.find(self.left, self.right)
        # The question that brought each to light: the records come first, then the
        # pairs.
        self.question = np.r_[records.item[rows], len(records.records) + drawn][first]
        self._question_strata = np.r_[
            records.strata, len(records.asked) + pairs.stratum
        ]
        credit = np.c_[records.credit[:, rows], pairs.credit[:, drawn]][:, first]
        self._seen = np.minimum(credit, 1)
        self._weights = credit * self._weigh(records.asked, pairs.stratum)
        decided = np.bincount(
            records.strata[records.decided], minlength=len(records.asked)
        )
        # Weighing by the decided alone takes the undecided to be like them.
        self.weights = credit[LIKELY] * self._weigh(
            np.maximum(decided, 1), pairs.stratum[pairs.verdict != UNSURE]
        )

    def count(self, among: Bools | None = None) -> Count:
        """All the missed pairs of a kind, when `among` marks those of them that came to
        light.
        """
        among = np.ones(len(self.sure), dtype=bool) if among is None else among
        sure, records = among & self.sure, self._records
        least, seen = (
            float(one[LEAST, sure].sum()) for one in (self._weights, self._seen)
        )
        # The lower bound does without the weightiest question, which may be a fluke or
        # a slip.
        others = sure & (self.question != self._spreads(sure, LEAST).argmax())
        # Less a half, for continuity: the truth is often exactly the few misses that
        # were seen.
        low = (
            seen
            + int(gamma_quantile(*self._unseen(others, LEAST), TAIL))
            - min(0.5, least - seen)
        )

        unseen, variance = self._unseen(among, MOST)
        known = self._seen[MOST, among].sum() + float(
            (records.unsure_missed * (records.weights + 1) / 2)[~records.decided].sum()
        )
        most, extra = known + unseen, self._one_more_find(among)
        high = known + gamma_quantile(unseen + extra, variance + extra**2, 1 - TAIL)
        return Count(
            min(low, least),
            least,
            min(float(self.weights[sure].sum()), most),
            most,
            max(high, most),
        )

    def _weigh(self, records_asked: Ints, pair_strata: Ints) -> Floats:
        record_frame, sizes = self._records.frame, self._frame.sizes
        record_passed = 1 - records_asked / record_frame.sizes
        pair_passed = 1 - np.bincount(pair_strata, minlength=len(sizes)) / np.maximum(
            sizes, 1
        )
        passed = (
            record_passed[record_frame.strata[self.left]]
            * record_passed[record_frame.strata[self.right]]
        )
        listed = self.candidate != OUTSIDE
        passed[listed] *= pair_passed[self._frame.strata[self.candidate[listed]]]
        return 1 / (1 - passed)

    def _spreads(self, among: Bools, level: int) -> Floats:
        """What each question adds to the standard error.

        One record can bring many pairs to light at once.
        """
        weights, seen = self._weights[level, among], self._seen[level, among]
        spreads = np.bincount(
            self.question[among],
            np.sqrt(weights * np.maximum(weights - seen, 0)),
            len(self._question_strata),
        )
        return spreads.astype(np.float64)

    def _unseen(self, among: Bools, level: int) -> tuple[float, float]:
        """The estimate of the pairs like these that did not come to light, and its
        variance.
        """
        spreads, strata = self._spreads(among, level), self._question_strata
        # Shrunk, so that a few questions which all found the same are not taken for
        # certainty.
        centring = (np.bincount(strata, spreads) ** 2 / (np.bincount(strata) + 1)).sum()
        return float((self._weights - self._seen)[level, among].sum()), float(
            spreads @ spreads - centring
        )

    def _one_more_find(self, among: Bools) -> float:
        """As in Fay and Feuer's interval, the upper bound allows for one more find than
        was made.

        It has as many pairs as a typical find of the kind, between the least sampled
        records; or it weighs as a typical find does, if that is more.
        """
        records = self._records
        rarest = (records.asked / records.frame.sizes).min() * records.noticed
        spreads = self._spreads(self.sure, MOST)
        found, mates = among & self.sure, records.frame.mates
        # A record that is missed beside one of a cluster is missed beside them all.
        sizes = np.maximum(
            np.bincount(self.question[found])[self.question[found]],
            1 + np.maximum(mates[self.left[found]], mates[self.right[found]]),
        )
        size = sizes.mean() if len(sizes) else 1
        return float(
            max(
                size * (1 / (1 - (1 - rarest) ** 2) - 1),
                spreads @ spreads / max(spreads.sum(), 1),
            )
        )
