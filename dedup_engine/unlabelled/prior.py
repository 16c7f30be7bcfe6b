"""The probability of "same" before any label, by self-training."""

import numpy as np

from dedup_engine.arrays import Bools, Floats, Ints, sample_by_weight, sigmoid
from dedup_engine.context import Rivalry, ranks
from dedup_engine.evidence import Feature
from dedup_engine.linear import fit_linear
from dedup_engine.measures import Measures
from dedup_engine.progress import Progress
from dedup_engine.records import Records
from dedup_engine.unlabelled.agreement import Agreement
from dedup_engine.unlabelled.first_guess import first_guess, richness
from dedup_engine.unlabelled.telling_words import TellingWords

ROUNDS = 5
SAMPLE = 6000
# With fewer likely duplicates than this, the first guess stands.
LEAST_DUPLICATES = 10
# In log odds: for two records of one source, for a second duplicate in one source, and for a clear lead over rivals.
SAME_SOURCE, REPEAT, LEAD_ACROSS, LEAD_WITHIN = -5.5, -1.6, 2.6, 1.1
# Self-training drifts: the first guess keeps this share, and guesses are sharpened before they teach.
ANCHOR, SHARPEN = 0.17, 1.6
COPY_PROBABILITY = 0.97

ONE_SOURCE = Feature("same source", "", "", "both come from one source", -1)
CROWD = Feature("crowd", "", "few other records are like them", "many other records are like them", -1, 0.35)
SHORTFALL = Feature("shortfall", "", "", "they have closer matches than each other", -1, 0.1)


def general_prior(records: Records, pairs: Measures, cheap: Floats, progress: Progress) -> Floats:
    """The probability for each pair. Adds the features that depend on other pairs, the same ones on any data."""
    learner = _SelfTraining(records, pairs, cheap)
    alone = learner.guess
    log_odds = learner.compete(alone)
    for turn in range(ROUNDS):
        progress("features", turn / (ROUNDS + 1))
        if turn == 1:
            learner.weigh_words(sigmoid(log_odds))
        alone = learner.refit(log_odds)
        log_odds = learner.compete(alone, log_odds)
    progress("features", ROUNDS / (ROUNDS + 1))
    probabilities = np.maximum(sigmoid(log_odds), np.float32(COPY_PROBABILITY) * _full_copies(records, pairs))
    pairs.add(learner.rivalry.features("similarity", cheap))
    pairs.add(learner.rivalry.features("likeness", sigmoid(alone / 4)))
    pairs.add(learner.rivalry.circles(probabilities))
    return probabilities


class _SelfTraining:
    def __init__(self, records: Records, pairs: Measures, cheap: Floats) -> None:
        self.records, self.pairs, self.cheap = records, pairs, cheap
        self.rivalry = rivalry = Rivalry(records.sources, pairs.left, pairs.right)
        self.richness = richness(records)
        places = ranks(rivalry.ends, np.r_[cheap, cheap])
        # The nearest candidates are the ones that a duplicate must be told from.
        self.hardness = (1 / (1 + places.reshape(2, -1).min(axis=0))).astype(np.float32)
        self._add_surroundings(places)

        # Where sources are merged, a duplicate is mostly in another source. More columns can overrule that more easily.
        guess = first_guess(records, pairs, cheap) - 3.7 * (pairs[CROWD.name] - 0.25) + 1.4 * pairs[SHORTFALL.name]
        lead = np.clip(rivalry.leads(sigmoid(guess / 4)).min(axis=0) / 0.15, 0, 1)
        unrivalled = sigmoid(guess) * (rivalry.overall_leads(sigmoid(guess / 4)).min(axis=0) > 0.1)
        linking = _linking(records, rivalry.same_source, self._per_record(sigmoid(guess)), unrivalled)
        exclusive = linking * (1 - 0.3 * self.richness)
        self.repeats = float(np.exp(REPEAT * exclusive))
        guess += linking * (LEAD_ACROSS * lead - 0.15) + (1 - linking) * (LEAD_WITHIN * lead - 0.5)
        self.guess = guess + np.float32(SAME_SOURCE * exclusive) * rivalry.same_source
        self.agreement = Agreement(records, pairs, rivalry.same_source)

    def _add_surroundings(self, places: Ints) -> None:
        ends, both, count = self.rivalry.ends, np.r_[self.cheap, self.cheap], self.records.count
        crowd = np.bincount(ends, both * ((places >= 3) & (places < 10)), count) / 7
        best = np.zeros(count, dtype=np.float32)
        np.maximum.at(best, ends, both)
        self.pairs.add(
            {
                ONE_SOURCE: self.rivalry.same_source & (self.records.source_count > 1),
                CROWD: crowd[ends].reshape(2, -1).mean(axis=0),
                SHORTFALL: best[ends].reshape(2, -1).mean(axis=0) - self.cheap,
            }
        )

    def compete(self, alone: Floats, earlier: Floats | None = None) -> Floats:
        if self.repeats == 1:
            return alone
        return self.rivalry.compete(
            alone, self.repeats, 0 if earlier is None else self.rivalry.coverage(sigmoid(earlier))
        )

    def weigh_words(self, probabilities: Floats) -> None:
        duplicates = self._per_record(probabilities) * (probabilities > 0.1)
        words = TellingWords(self.records.whole.words, self.pairs, duplicates)
        self.pairs.compute_by_block(
            lambda part: words.compare(self.pairs.left[part], self.pairs.right[part], duplicates[part])
        )

    def refit(self, log_odds: Floats) -> Floats:
        """New log odds for each pair on its own, from two models fitted to the present guesses."""
        targets = sigmoid(SHARPEN * log_odds)
        duplicates = self._per_record(targets)
        if duplicates.sum() < LEAST_DUPLICATES / 2:
            return self.guess
        learnt = self._regress(targets)
        if share := 0.64 * self.richness:
            # Look-alikes come in crowds, so the fewer duplicates a pair's records seem to have, the more it teaches.
            examples = duplicates * np.sqrt(duplicates / (targets + 1e-6))
            by_columns = self.agreement.log_odds(examples, (1 - targets) * self.hardness, targets)
            learnt += share * (by_columns - learnt)
        anchor = max(ANCHOR, LEAST_DUPLICATES / (LEAST_DUPLICATES + float(duplicates.sum())))
        return anchor * self.guess + (1 - anchor) * (learnt + 0.35)

    def _regress(self, targets: Floats) -> Floats:
        used = [feature for feature in self.pairs.features.values() if feature.direction and feature != SHORTFALL]
        columns = [self.cheap, *(self.pairs[feature.name] for feature in used)]
        directions = np.array([1, *(feature.direction for feature in used)])
        rows, chances = sample_by_weight(np.maximum(targets, self.hardness), SAMPLE)
        values = np.array([column[rows] for column in columns]).T
        weights = 1 / chances / (targets.sum() + 20)
        return fit_linear(values, directions, targets[rows], weights, penalty=0.003).log_odds(columns)

    def _per_record(self, probabilities: Floats) -> Floats:
        """Weights under which a cluster counts by its records, not by its many more pairs."""
        totals = self.rivalry.totals(probabilities)
        return probabilities / np.maximum(np.maximum(totals[self.pairs.left], totals[self.pairs.right]), 1)


def _linking(records: Records, same_source: Bools, *guesses: Floats) -> float:
    """From 0 for what is in effect one list, to 1 when several sizeable sources are matched with each other."""
    by_chance = float(((np.bincount(records.sources) / max(records.count, 1)) ** 2).sum())
    if same_source.all():
        return 0.0
    if not (guesses := tuple(guess for guess in guesses if guess.sum() >= 2 * LEAST_DUPLICATES)):
        return min((1 - by_chance) / 0.3, 1)
    # When likely duplicates share a source just as often as random records do, the source says nothing.
    odds = np.array([(guess[same_source].sum() + 0.5) / (guess[~same_source].sum() + 0.5) for guess in guesses])
    surprise = np.abs(np.log(odds * (1 - by_chance) / by_chance)).max()
    return float(min((1 - by_chance) / 0.3, np.clip((surprise - 0.25) / 0.25, 0, 1)))


def _full_copies(records: Records, pairs: Measures) -> Bools:
    """Pairs that are equal in every column, with too much in them to be so by chance."""
    equal = np.ones(len(pairs), dtype=bool)
    filled = np.zeros(records.count, dtype=int)
    for field in records.fields:
        equal &= field.codes[pairs.left] == field.codes[pairs.right]
        filled += field.present
    return equal & ((filled >= 4) & (np.diff(records.whole.words.matrix.indptr) >= 4))[pairs.left]
