"""What a table shows about itself with no labels, taking the first model's guesses for
answers.

Whether its sources hold each entity once, how common duplicates are, how much they
vary, and which words they keep. These become features, and the first model has learnt
on other tables how far to trust them.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dedup_engine.arrays import (
    Floats,
    Ints,
    in_blocks,
    locate,
    logit,
    numbered,
    side_by_side,
    sigmoid,
)
from dedup_engine.features.context import Context
from dedup_engine.features.feature import Feature, Measured
from dedup_engine.features.records import Records
from dedup_engine.models import telling_words
from dedup_engine.schema import Kind

ONCE, BRIEF = (
    Feature("sources: hold each once"),
    Feature("sources: too brief to repeat"),
)
COVERAGE, PREVALENCE = (
    Feature("sources: coverage", direction=1),
    Feature("sources: with duplicates", direction=1),
)
# Until the model has weighed it: the log odds against two records of a source that
# holds each entity once.
WITHIN_A_SOURCE = -7


class Figures(NamedTuple):
    sources_differ: float  # from 0 where the source says nothing of a record, to 1
    hold_each_once: float  # from 0 where sources repeat themselves, to 1
    # How much higher than usual the model scores this table's half-alike pairs.
    strictness: float
    # From 0 where likely duplicates are worded alike, or are too few to tell.
    variation: float
    # The log of their number, as far as it matters for how much the table can show.
    sure_duplicates: float


@dataclass
class Adaptation:
    figures: Floats
    routes: Ints  # two sources
    # For each route, the share of the first source's records with a duplicate in the
    # second.
    coverage: Floats
    # The share of records that have a duplicate: in each source, and last in the table.
    prevalence: Floats
    # As `telling_words.learn` gives them:
    words: Ints
    kept: Floats
    seen: Floats
    usual: Floats

    @property
    def table(self) -> Figures:
        return Figures(*self.figures.tolist())

    @classmethod
    def learn(cls, records: Records, context: Context) -> Self:
        brief = _brevity(records, context)
        differ, once = side_by_side(
            lambda: _sources_differ(records, context),
            lambda: _hold_each_once(context, brief),
            size=len(brief),
        )
        within = differ * np.maximum(once, brief) * context.same_source
        beliefs, examples = _beliefs(context, within)
        best = np.zeros(len(context.sources), dtype=np.float32)
        np.maximum.at(best, context.ends, np.tile(beliefs, 2))
        share, sizes = (
            (best.sum() + 1) / (records.statistics.count + 5),
            records.statistics.source_sizes,
        )
        prevalence = np.r_[
            (np.bincount(context.sources, best, len(sizes)) + 5 * share) / (sizes + 5),
            share,
        ]
        variation = examples @ (1 - context.links.similarity) / (examples.sum() + 30)
        sure = np.log1p(min(examples[beliefs > 0.73].sum(), 20))
        figures = np.array(
            Figures(differ, once, _strictness(context, 1 - within), variation, sure),
            dtype=np.float32,
        )
        lessons, (routes, coverage) = side_by_side(
            lambda: telling_words.learn(records.whole.words, context.links, examples),
            lambda: _coverage(records, context, beliefs),
            size=len(brief),
        )
        return cls(figures, routes, coverage, prevalence.astype(np.float32), *lessons)

    def features(self, records: Records, context: Context) -> Measured:
        links, table, brief = context.links, self.table, _brevity(records, context)
        once = table.sources_differ * np.maximum(table.hold_each_once, brief)
        beliefs, examples = _beliefs(context, once * context.same_source)
        first, second = (
            records.sources[links.left].astype(np.int64),
            records.sources[links.right].astype(np.int64),
        )
        covered = [
            np.r_[self.coverage, 0][locate(self.routes, a << 32 | b)]
            for a, b in ((first, second), (second, first))
        ]
        words = telling_words.TellingWords(
            records.whole.words, self.words, self.kept, self.seen, self.usual
        )
        compared = in_blocks(
            lambda part: words.compare(
                links.left[part], links.right[part], examples[part]
            ),
            len(links),
            50_000,
        )
        blocks = [found for _part, found in compared]
        return {
            **context.features(beliefs),
            ONCE: once,
            BRIEF: brief * once,
            COVERAGE: np.maximum(*covered).clip(max=1),
            # A short list that is matched against a long one has many duplicates,
            # though the table has few.
            PREVALENCE: self.prevalence.take([first, second], mode="clip").max(axis=0),
            **{
                feature: np.concatenate([block[feature] for block in blocks])
                for feature in blocks[0]
            },
        }


def _brevity(records: Records, context: Context) -> Floats:
    """From 1 where a record has three words or fewer, so that its copy may be another
    thing, to 0 at seven.

    A phone, a code or a link counts as up to four.
    """
    identifying = records.of_kind(Kind.phone, Kind.code, Kind.url)
    sizes = records.whole.words.sizes + sum(
        4 * field.informativeness * field.present for field in identifying
    )
    return np.clip(
        (7 - np.minimum(sizes[context.links.left], sizes[context.links.right])) / 4,
        0,
        1,
    )


def _beliefs(context: Context, within: Floats) -> tuple[Floats, Floats]:
    """Each pair's probability; and its weight as an example, by which a cluster counts
    by records, not pairs.
    """
    links = context.links
    beliefs = sigmoid(context.log_odds + WITHIN_A_SOURCE * within).astype(np.float32)
    totals = context.totals(beliefs)
    return beliefs, (beliefs > 0.1) * beliefs / np.maximum(
        np.maximum(totals[links.left], totals[links.right]), 1
    )


def _sources_differ(records: Records, context: Context) -> float:
    """A source says nothing when a record's best match shares it just as often as any
    other record does.
    """
    statistics = records.statistics
    by_chance = float(((statistics.source_sizes / max(statistics.count, 1)) ** 2).sum())
    # As when only those pairs are in scope.
    if len(statistics.sources) < 2 or context.same_source.all():
        return 0
    nearest = (context.leads(context.links.similarity, context.ends) >= 0).mean(axis=0)
    mutual = (
        context.leads(context.strength, context.ends).min(axis=0) > 0
    ) * context.links.alone

    def surprise(weights: Floats) -> float:
        """In log odds, less two standard errors."""
        share = (weights[context.same_source].sum() + by_chance) / (weights.sum() + 1)
        error = 1 / np.sqrt(weights.sum() * by_chance * (1 - by_chance) + 1e-9)
        return max(float(abs(logit(share) - logit(by_chance)) - 2 * error), 0)

    # A table too small to show it is taken to name its sources for a reason.
    untested = 10 / (10 + nearest.sum() * by_chance * (1 - by_chance))
    return min((1 - by_chance) / 0.15, 1) * min(
        untested + max(surprise(nearest), surprise(mutual)) / 0.25, 1
    )


def _hold_each_once(context: Context, brief: Floats) -> float:
    """Where they do, a match in another source beats a record's look-alikes at home.

    In a crawl, a copy wins.
    """
    best = np.full((2, len(context.sources)), -30, dtype=np.float32)
    telling = np.tile(np.where(brief < 0.5, context.log_odds, -30), 2)
    np.maximum.at(
        best, (np.tile(context.same_source, 2).astype(int), context.ends), telling
    )
    matched = sigmoid(best[0]) ** 2
    # Where sources hardly meet, all there is to go by is whether many records have a
    # match at home.
    at_home = (sigmoid(best[1]) ** 2).sum()
    beaten = (
        (matched * sigmoid(2 * (best[1] - best[0]))).sum()
        + 5 * at_home / (at_home + 30)
    ) / (matched.sum() + 5)
    # Half are beaten where sources are filled at random.
    return float(np.clip((0.5 - beaten) / 0.15, 0, 1))


def _strictness(context: Context, possible: Floats) -> float:
    """Columns that agree in most candidates lift every score.

    Plain similarity does not drift so.
    """
    offsets = context.links.similarity - 0.5
    weights = np.exp(-((offsets / 0.08) ** 2)) * possible
    return float(
        weights @ (context.log_odds - 10 * offsets + 1.5) / (weights.sum() + 30)
    )


def _coverage(
    records: Records, context: Context, beliefs: Floats
) -> tuple[Ints, Floats]:
    matched = np.minimum(np.bincount(context.contests, np.tile(beliefs, 2)), 1)
    views = numbered(context.contests)[0]
    own, theirs = (
        context.sources[context.ends[views]],
        context.sources[context.others[views]],
    )
    firsts, which = numbered(own, theirs)
    routes = own[firsts].astype(np.int64) << 32 | theirs[firsts]
    return routes, (
        np.bincount(which, matched)
        / (records.statistics.source_sizes[routes >> 32] + 3)
    ).astype(np.float32)
