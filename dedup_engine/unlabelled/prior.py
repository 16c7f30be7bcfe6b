"""The probability of "same" before any label, by self-training."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from dedup_engine.arrays import Bools, Floats, sample_by_weight, sigmoid
from dedup_engine.context import Rivalry, ranks
from dedup_engine.evidence import Feature
from dedup_engine.linear import Linear, fit_linear
from dedup_engine.measures import Measures
from dedup_engine.phrases import _
from dedup_engine.progress import Progress, reporting
from dedup_engine.records import Records
from dedup_engine.unlabelled.agreement import Agreement
from dedup_engine.unlabelled.coincidence import Coincidence
from dedup_engine.unlabelled.copies import copy_probabilities
from dedup_engine.unlabelled.first_guess import first_guess, richness
from dedup_engine.unlabelled.telling_words import TellingWords

ROUNDS = 5
SAMPLE = 6000
# It takes about this many likely duplicates for what is learnt to count as much as the first guess.
LEAST_DUPLICATES = 10
# In log odds: for two records of one source, for a second duplicate in one source, and for a clear lead over rivals.
SAME_SOURCE, REPEAT, LEAD_ACROSS, LEAD_WITHIN = -5.5, -1.6, 3.2, 1.1
# And per unit of the features CROWD and SHORTFALL.
CROWDING, AMONG_BETTER = -3.7, 1.4
# The share of the per-column weights in a table rich in columns; and log odds that offset the fits' caution.
COLUMNS_SHARE, BOLDNESS = 0.64, 0.35
# Self-training drifts: the first guess keeps this share, and guesses are sharpened before they teach.
ANCHOR, SHARPEN = 0.17, 1.6

ONE_SOURCE = Feature("same source", "", "", _("both come from one source"), -1)
CROWD = Feature("crowd", "", _("few other records are like them"), _("many other records are like them"), -1, 0.35)
SHORTFALL = Feature("shortfall", "", "", _("they have closer matches than each other"), -1, 0.1)
BEYOND_CHANCE = Feature("beyond chance", "", "", _("so much can agree by chance in a table of this size"), 1, 0)


def general_prior(records: Records, pairs: Measures, cheap: Floats, surroundings: Floats, progress: Progress) -> Floats:
    """The probability for each pair. Adds the features that depend on other pairs, the same ones on any data.

    With a census that learns no more, only the last round is needed, and it takes its lessons from there.
    """
    if not records.census.learning:
        learner = _SelfTraining(records, pairs, cheap, surroundings)
        learner.weigh_words()
        learner.improve()
        return learner.conclude()
    learner = reporting(progress, "features", 0, partial(_SelfTraining, records, pairs, cheap, surroundings))
    for turn in range(ROUNDS):
        fraction = (turn + 1) / (ROUNDS + 2)
        if turn == 1:
            reporting(progress, "features", fraction, learner.weigh_words)
        reporting(progress, "features", fraction, learner.improve)
    return reporting(progress, "features", (ROUNDS + 1) / (ROUNDS + 2), learner.conclude)


class _SelfTraining:
    def __init__(self, records: Records, pairs: Measures, cheap: Floats, surroundings: Floats) -> None:
        self.records, self.pairs, self.cheap, self.census = records, pairs, cheap, records.census / "prior"
        self.rivalry = rivalry = Rivalry(records.sources, pairs.left, pairs.right)
        self.richness = richness(records)
        crowd, best = (surroundings[pairs.left] + surroundings[pairs.right]).T / 2
        one_source = rivalry.same_source & (records.source_count > 1)
        pairs.add({ONE_SOURCE: one_source, CROWD: crowd, SHORTFALL: best - cheap})

        self.agreement = Agreement(records, pairs, rivalry.same_source)
        self.guess, self.repeats = self._guess_in_context()
        # Log odds of each pair judged on its own, and among its rivals.
        self.alone, self.log_odds = self.guess, rivalry.compete(self.guess, self.repeats)
        self.coincidence = Coincidence(records, pairs, rivalry.totals(sigmoid(self.log_odds)))

    @cached_property
    def hardness(self) -> Floats:
        """The nearest candidates are the ones that a duplicate must be told from."""
        places = ranks(self.rivalry.ends, np.r_[self.cheap, self.cheap]).reshape(2, -1)
        # In a sample, a record on the fringe has lost its other pairs, so its place says nothing.
        return (1 / (1 + (places.min(axis=0) if self.census.learning == 1 else places.max(axis=0)))).astype(np.float32)

    def _guess_in_context(self) -> tuple[Floats, float]:
        """The first guess, given sources and rivals; and how readily a record has two duplicates in one source."""
        pairs, rivalry = self.pairs, self.rivalry
        guess = first_guess(self.records, pairs, self.cheap)
        guess += CROWDING * (pairs[CROWD.name] - 0.25) + AMONG_BETTER * pairs[SHORTFALL.name]
        gently = sigmoid(guess / 4)
        lead = np.clip(rivalry.leads(gently).min(axis=0) / 0.15, 0, 1)
        unrivalled = sigmoid(guess) * (rivalry.overall_leads(gently).min(axis=0) > 0.1)
        guesses = self._per_record(sigmoid(guess)), unrivalled
        lesson = (self.census / "linking").learnt(lambda: [[_linking(self.records, rivalry.same_source, *guesses)]])
        linking = float(lesson[0][0])
        guess += linking * (LEAD_ACROSS * lead - 0.15) + (1 - linking) * (LEAD_WITHIN * lead - 0.5)
        # Where sources are merged, a duplicate is mostly in another source. More columns overrule that more easily.
        exclusive = linking * (1 - 0.3 * self.richness)
        return guess + np.float32(SAME_SOURCE * exclusive) * rivalry.same_source, float(np.exp(REPEAT * exclusive))

    def improve(self) -> None:
        probabilities = sigmoid(self.log_odds)
        self.ceiling = self.coincidence.ceiling(probabilities, self._per_record(probabilities))
        self.alone = np.minimum(self._refit(), self.ceiling)
        coverage = self.rivalry.coverage(probabilities, self.census / "coverage")
        self.log_odds = self.rivalry.compete(self.alone, self.repeats, coverage)

    def conclude(self) -> Floats:
        probabilities = np.maximum(sigmoid(self.log_odds), copy_probabilities(self.records, self.pairs, self.cheap))
        self.pairs.add(self.rivalry.features("similarity", self.cheap))
        # These restate the result, so they have no words: as reasons they would crowd out the columns behind it.
        likeness = self.rivalry.features("likeness", sigmoid(self.alone / 4))
        self.pairs.add({replace(feature, supports="", opposes=""): found for feature, found in likeness.items()})
        self.pairs.add(self.rivalry.circles(probabilities) | {BEYOND_CHANCE: np.arcsinh(self.ceiling / 4)})
        return probabilities

    def weigh_words(self) -> None:
        probabilities = sigmoid(self.log_odds)
        duplicates = self._per_record(probabilities) * (probabilities > 0.1) * bool(self.census.learning)
        words = TellingWords(self.records.whole.words, self.pairs, duplicates, self.census / "words")
        self.pairs.compute_by_block(
            lambda part: words.compare(self.pairs.left[part], self.pairs.right[part], duplicates[part])
        )

    def _refit(self) -> Floats:
        """New log odds for each pair on its own, from two models fitted to the present guesses."""
        targets = sigmoid(SHARPEN * self.log_odds)
        duplicates = self._per_record(targets)
        found = float((self.census / "duplicates").learnt(lambda: [[duplicates.sum()]])[0][0])
        if found < LEAST_DUPLICATES / 2:
            return self.guess
        learnt = self._regress(targets)
        if share := COLUMNS_SHARE * self.richness:
            # Look-alikes come in crowds, so the fewer duplicates a pair's records seem to have, the more it teaches.
            examples = duplicates * np.sqrt(duplicates / (targets + 1e-6))
            weights = (self.census / "columns").learnt(
                lambda: self.agreement.fit(examples, (1 - targets) * self.hardness, targets)
            )
            learnt += share * (self.agreement.log_odds(*weights) - learnt)
        anchor = max(ANCHOR, LEAST_DUPLICATES / (LEAST_DUPLICATES + found))
        return anchor * self.guess + (1 - anchor) * (learnt + BOLDNESS)

    def _regress(self, targets: Floats) -> Floats:
        used = [feature for feature in self.pairs.features.values() if feature.direction and feature != SHORTFALL]
        columns = [self.cheap, *(self.pairs[feature.name] for feature in used)]

        def learn() -> list[ArrayLike]:
            directions = np.array([1, *(feature.direction for feature in used)])
            rows, chances = sample_by_weight(np.maximum(targets, self.hardness), SAMPLE)
            values = np.array([column[rows] for column in columns]).T
            fitted = fit_linear(values, directions, targets[rows], 1 / chances / (targets.sum() + 20), penalty=0.003)
            return [fitted.centres, fitted.slopes, [fitted.intercept]]

        centres, slopes, (intercept,) = (self.census / "regression").learnt(learn)
        return Linear(centres, slopes, intercept).log_odds(columns)

    def _per_record(self, probabilities: Floats) -> Floats:
        """Weights under which a cluster counts by its records, not by its many more pairs."""
        totals = self.rivalry.totals(probabilities)
        return probabilities / np.maximum(np.maximum(totals[self.pairs.left], totals[self.pairs.right]), 1)


def _linking(records: Records, same_source: Bools, *guesses: Floats) -> float:
    """From 0 for what is in effect one list, to 1 when several sizeable sources are matched with each other."""
    by_chance = float(((records.census.source_sizes / max(records.census.count, 1)) ** 2).sum())
    if same_source.all():
        return 0.0
    if not (guesses := tuple(guess for guess in guesses if guess.sum() >= 2 * LEAST_DUPLICATES)):
        return min((1 - by_chance) / 0.3, 1)
    # When likely duplicates share a source just as often as random records do, the source says nothing.
    odds = np.array([(guess[same_source].sum() + 0.5) / (guess[~same_source].sum() + 0.5) for guess in guesses])
    surprise = np.abs(np.log(odds * (1 - by_chance) / by_chance)).max()
    return float(min((1 - by_chance) / 0.3, np.clip((surprise - 0.25) / 0.25, 0, 1)))
