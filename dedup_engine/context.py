"""Features that judge a pair against its rivals: the other candidates of its two records."""

import numpy as np
from scipy import sparse

from dedup_engine.arrays import Floats, Ints, in_blocks, locate, run_starts, split_keys
from dedup_engine.census import Census
from dedup_engine.evidence import Feature
from dedup_engine.measures import Measured
from dedup_engine.phrases import _
from dedup_engine.tokens import dots

MOST_COVERAGE = 0.97


def _order(groups: Ints, scores: Floats, stable: bool) -> tuple[Ints, Ints]:
    """The order by group, best score first, and the sorted keys. Scores run from 0 to 1."""
    keys = groups.astype(np.int64) << 20 | ((1 - scores) * (2**20 - 1)).astype(np.int64)
    order = np.argsort(keys, stable=stable)
    return order, keys[order]


def ranks(groups: Ints, scores: Floats, strict: bool = False) -> Ints:
    """How many in each entry's group score higher. When `strict`, the earlier of two equals counts as higher."""
    order, keys = _order(groups, scores, strict)
    found = np.empty(len(order), dtype=np.int32)
    found[order] = (np.arange(len(keys)) if strict else _start_of_run(keys)) - _start_of_run(keys >> 20)
    return found


def _start_of_run(ordered: Ints) -> Ints:
    starts = run_starts(ordered)
    return np.repeat(starts, np.diff(starts, append=len(ordered)))


def best_rivals(groups: Ints, scores: Floats) -> Floats:
    """For each entry, the best score among the others in its group, or 0. Groups are numbered from 0."""
    size = groups.max(initial=0) + 1
    best, second = np.zeros(size, dtype=scores.dtype), np.zeros(size, dtype=scores.dtype)
    np.maximum.at(best, groups, scores)
    leads = scores == best[groups]
    np.maximum.at(second, groups[~leads], scores[~leads])
    tied = np.bincount(groups[leads], minlength=size) > 1
    return np.where(leads & ~tied[groups], second[groups], best[groups])


def surroundings(count: int, owners: Ints, cheap: Floats) -> Floats:
    """Two columns for each record, from its pairs' cheap scores: the mean of the fourth to tenth best, and the best."""
    places = ranks(owners, cheap)
    found = np.zeros((2, count), dtype=np.float32)
    found[0] = np.bincount(owners, cheap * ((places >= 3) & (places < 10)), count) / 7
    np.maximum.at(found[1], owners, cheap)
    return found.T


class Rivalry:
    """Every pair seen from both of its records: arrays here hold all left views, then all right views."""

    def __init__(self, sources: Ints, left: Ints, right: Ints) -> None:
        self.sources, self.left, self.right = sources, left, right
        self.ends, self.others = np.r_[left, right], np.r_[right, left]
        # A contest is one record's candidates from one source.
        keys = self.ends.astype(np.int64) << 32 | sources[self.others]
        contests, self.contests = np.unique(keys, return_inverse=True)
        owners, targets = sources[contests >> 32].astype(np.int64), contests & 0xFFFFFFFF
        self._routes, self._route_of = np.unique(owners << 32 | targets, return_inverse=True)
        self.same_source = sources[left] == sources[right]

    def leads(self, scores: Floats) -> Floats:
        """Two rows: how far each pair is ahead of the best rival in its left record's contest, and in its right's."""
        both = np.r_[scores, scores]
        return (both - best_rivals(self.contests, both)).reshape(2, -1)

    def overall_leads(self, scores: Floats) -> Floats:
        """The same, against rivals from any source."""
        both = np.r_[scores, scores]
        return (both - best_rivals(self.ends, both)).reshape(2, -1)

    def totals(self, scores: Floats) -> Floats:
        """The sum of each record's scores."""
        return np.bincount(self.ends, np.r_[scores, scores], len(self.sources)).astype(np.float32)

    def coverage(self, probabilities: Floats, census: Census) -> Floats:
        """For each contest, the share of its record's source that has a duplicate in the other source."""

        def learn() -> tuple[Ints, Floats]:
            matched = np.minimum(np.bincount(self.contests, np.r_[probabilities, probabilities]), 1)
            owners, targets = split_keys(self._routes)
            shares = np.bincount(self._route_of, matched) / (census.learning * census.source_sizes[owners] + 3)
            return self._routes, np.minimum(shares, MOST_COVERAGE) * (owners != targets)

        routes, shares = census.learnt(learn)
        return np.r_[shares, 0].astype(np.float32)[locate(routes, self._routes)][self._route_of]

    def compete(self, log_odds: Floats, repeats: float, coverage: Floats | float = 0) -> Floats:
        """Log odds after rivals have had their say, by belief propagation.

        Each further duplicate of a record in one source is `repeats` times as likely as it would be alone. And the
        more of a source's records have a duplicate in another, the likelier it is that the best candidate is one.
        """
        if repeats == 1:
            return log_odds
        unmatched = 1 - (coverage[self.contests] if isinstance(coverage, np.ndarray) else coverage)
        alone = np.tile(log_odds + np.float32(np.log(repeats)), 2)
        messages = np.zeros_like(alone)
        for turn in range(3):
            claims = np.log1p(np.exp(np.minimum(alone + np.roll(messages, len(log_odds)), 30)))
            unclaimed = np.exp((claims - np.bincount(self.contests, claims)[self.contests]).astype(np.float32))
            latest = -np.log(unmatched * unclaimed + (1 - unclaimed) / repeats)
            messages = (messages + latest) / 2 if turn else latest
        return log_odds + messages.reshape(2, -1).sum(axis=0)

    def features(self, name: str, scores: Floats) -> Measured:
        leads, overall = self.leads(scores), self.overall_leads(scores)
        best, in_source = _("each is the other's best match"), _("each is the other's best match in its source")
        rival = _("another record matches one of them as well or better")
        return {
            Feature(name, direction=1): scores,
            Feature(f"{name}: smaller lead", "", in_source, rival, 1, 1e-6): leads.min(axis=0),
            Feature(f"{name}: larger lead", direction=1): leads.max(axis=0),
            Feature(f"{name}: smaller overall lead", "", best, rival, 1, 1e-6): overall.min(axis=0),
            Feature(f"{name}: larger overall lead", direction=1): overall.max(axis=0),
        }

    def circles(self, probabilities: Floats) -> Measured:
        """How far the two records have the same other duplicates."""
        likely = np.where(probabilities > 0.03, probabilities, 0)
        graph = sparse.csr_array((np.r_[likely, likely], (self.ends, self.others)), shape=(len(self.sources),) * 2)
        graph.eliminate_zeros()
        blocks = in_blocks(lambda part: dots(graph, self.left[part], self.right[part]), len(likely), 50_000)
        common = np.concatenate([block for _, block in blocks])
        others = np.maximum(self.totals(likely)[self.ends].reshape(2, -1) - likely, common)
        fewer, more = others.min(axis=0), others.max(axis=0)
        shared = _("they match the same other records")
        return {
            Feature("circle: shared by the smaller", direction=1): common / (fewer + 0.5),
            Feature("circle: shared by the larger", "", shared, "", 1, 0.4): common / (more + 0.5),
            Feature("circle: fewer apart", direction=-1): np.log1p(fewer - common),
            Feature("circle: more apart", direction=-1): np.log1p(more - common),
        }
