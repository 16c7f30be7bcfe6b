"""Features that judge a pair against its rivals: the other candidates of its two
records.
"""

import numpy as np
import scipy

from dedup_engine.arrays import (
    Floats,
    Ints,
    best_rivals,
    in_blocks,
    logit,
    numbered,
    ranks,
    side_by_side,
    sigmoid,
)
from dedup_engine.features.feature import Feature, Measured
from dedup_engine.links import Links
from dedup_engine.phrases import _
from dedup_engine.statistics.tokens import dots

# If a source holds each entity once, a second match in it is this much less likely.
SECOND_MATCH = 0.001
# A pair this probable sways the other pairs of its records.
LIKELY = 0.03
ALONE = Feature("likeness", direction=1)
EXCLUSIVE = Feature("likeness: claimed by rivals", direction=1)
ONE_SOURCE = Feature("same source", "", "", _("both come from one source"))
_BEST, _RIVAL = (
    _("each is the other's best match"),
    _("another record matches one of them as well or better"),
)


class Context:
    """Every pair seen from both of its records: arrays here hold all left views, then
    all right views.
    """

    def __init__(self, links: Links, sources: Ints, source_count: int) -> None:
        self.links, self.sources, self._source_count = links, sources, source_count
        self.ends, self.others = (
            np.r_[links.left, links.right],
            np.r_[links.right, links.left],
        )
        # A contest is one record's candidates from one source.
        self.contests = numbered(self.ends, sources[self.others])[1]
        self.same_source = sources[links.left] == sources[links.right]
        self.log_odds = logit(links.alone, 1e-6)
        # Probabilities crowd at both ends, where this scale still tells them apart.
        self.strength = sigmoid(self.log_odds / 4).astype(np.float32)

    def features(self, beliefs: Floats) -> Measured:
        """`beliefs` are the pairs' probabilities as far as they are known yet."""
        links = self.links
        one_source = (
            self.same_source.astype(np.float32)
            if self._source_count > 1
            else np.full(len(links), np.nan)
        )
        parts = side_by_side(
            lambda: self._leads("similarity", links.similarity, worded=True),
            lambda: self._leads("likeness", self.strength, worded=False),
            lambda: {EXCLUSIVE: self._exclusive()},
            self._crowding,
            lambda: self._circles(beliefs),
            size=len(links),
        )
        return {
            ALONE: self.log_odds,
            ONE_SOURCE: one_source,
            Feature("similarity", direction=1): links.similarity,
            **{feature: values for part in parts for feature, values in part.items()},
        }

    def leads(self, scores: Floats, groups: Ints) -> Floats:
        """Two rows: how far each pair is ahead of its best rival in the group of its
        left view, and of its right.
        """
        both = np.r_[scores, scores]
        return (both - best_rivals(groups, both)).reshape(2, -1)

    def totals(self, scores: Floats) -> Floats:
        """The sum of each record's scores."""
        return np.bincount(self.ends, np.r_[scores, scores], len(self.sources)).astype(
            np.float32
        )

    def _leads(self, name: str, scores: Floats, worded: bool) -> Measured:
        in_source, overall = (
            self.leads(scores, self.contests),
            self.leads(scores, self.ends),
        )
        best, best_there, rival = (
            (_BEST, _("each is the other's best match in its source"), _RIVAL)
            if worded
            else [""] * 3
        )
        return {
            Feature(
                f"{name}: smaller lead", "", best_there, rival, 1, 1e-6
            ): in_source.min(axis=0),
            Feature(f"{name}: larger lead", direction=1): in_source.max(axis=0),
            Feature(
                f"{name}: smaller overall lead", "", best, rival, 1, 1e-6
            ): overall.min(axis=0),
            Feature(f"{name}: larger overall lead", direction=1): overall.max(axis=0),
        }

    def _exclusive(self) -> Floats:
        """The log odds that a pair loses to its rivals in a source, who lose some to
        theirs.
        """
        count = len(self.links)
        alone = np.tile(self.log_odds, 2).astype(np.float64)
        messages = np.zeros_like(alone)
        for _round in range(2):
            odds = np.exp(alone + np.roll(messages, count))
            rivals = np.maximum(
                np.bincount(self.contests, odds)[self.contests] - odds, 0
            )
            messages = np.log((1 + SECOND_MATCH * rivals) / (1 + rivals))
        return messages.reshape(2, -1).sum(axis=0)

    def _crowding(self) -> Measured:
        similarity = np.tile(self.links.similarity, 2)
        places = ranks(self.ends, similarity)
        crowd = (
            np.bincount(
                self.ends,
                similarity * ((places >= 2) & (places < 6)),
                len(self.sources),
            )
            / 4
        )
        order = np.log1p(ranks(self.ends, np.tile(self.strength, 2))).reshape(2, -1)
        few, many = (
            _("few other records are like them"),
            _("many other records are like them"),
        )
        return {
            Feature("crowd", "", few, many, -1, 0.35): crowd[self.ends]
            .reshape(2, -1)
            .mean(axis=0),
            Feature("likeness: better rank", direction=-1): order.min(axis=0),
            Feature("likeness: worse rank", direction=-1): order.max(axis=0),
        }

    def _circles(self, beliefs: Floats) -> Measured:
        """How far the two records have the same other duplicates."""
        left, right = self.links.left, self.links.right
        likely = np.where(beliefs > LIKELY, beliefs, 0)
        graph = scipy.sparse.csr_array(
            (np.r_[likely, likely], (self.ends, self.others)),
            shape=(len(self.sources),) * 2,
        )
        graph.eliminate_zeros()
        blocks = in_blocks(
            lambda part: dots(graph, left[part], right[part]), len(likely), 50_000
        )
        common = np.concatenate([block for _, block in blocks])
        others = np.maximum(
            self.totals(likely**2)[self.ends].reshape(2, -1) - likely**2, 0
        )
        fewer, more = others.min(axis=0), others.max(axis=0)
        shared = _("they match the same other records")
        return {
            Feature("circle: shared", direction=1): np.log1p(common),
            Feature("circle: shared by the smaller", direction=1): common
            / (fewer + 0.5),
            Feature("circle: shared by the larger", "", shared, "", 1, 0.4): common
            / (more + 0.5),
            Feature("circle: fewer apart", direction=-1): np.arcsinh(fewer - common),
            Feature("circle: more apart", direction=-1): np.arcsinh(more - common),
        }
