"""The steps of matching, on any records of a store. `pipeline` joins them up."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from dedup_engine.array_files import Arrays
from dedup_engine.arrays import (
    Floats,
    Ints,
    distinct,
    in_blocks,
    locate,
    pair_keys,
    split_keys,
)
from dedup_engine.candidates.index import Index
from dedup_engine.evidence import Judged
from dedup_engine.features.context import Context
from dedup_engine.features.feature import VETOED, Feature, Measured
from dedup_engine.features.measures import Measures
from dedup_engine.features.records import Records
from dedup_engine.links import Links
from dedup_engine.models import first
from dedup_engine.models.adaptation import Adaptation
from dedup_engine.models.first import FirstModel
from dedup_engine.presets.prepared import Prepared
from dedup_engine.progress import Progress, reporting, silent
from dedup_engine.store.fitted import Fitted
from dedup_engine.store.records import Store

BLOCK = 10_000
# Up to this many records, every pair is a candidate.
MOST_FOR_ALL_PAIRS = 30


def least_kept(records: int) -> float:
    """From what probability a pair keeps its features.

    A small table can afford to keep nearly all.
    """
    return min(1e-7 * records, 0.003)


@dataclass
class Matcher:
    """Each step's result for a record or a pair is the same, whichever others it is
    given with.
    """

    fitted: Fitted
    store: Store
    index: Index | None = None
    first_model: Callable[[], FirstModel] = field(default=first.shipped)

    def save(self, folder: Path) -> None:
        self.fitted.save(folder)
        self.store.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        fitted = Fitted.load(folder)
        return cls(fitted, Store.load(folder, fitted))

    def search(self, ids: Ints) -> Arrays:
        """The keys of these records' candidate pairs, and of the leading ones."""
        assert self.index
        store, reach, packer = self.store, self.fitted.reach, self.fitted.packer
        keys, leading = reach.search(self.index, store.vectors(ids), ids)
        if (
            reach.statistics.count
            <= min(MOST_FOR_ALL_PAIRS, reach.neighbours)
            >= len(store.ids) - len(ids)
        ):
            leading = np.r_[
                leading, pair_keys(ids[:, None], store.ids[None, :]).ravel()
            ]
        if packer.template.embeddings:
            everyone = store.ids
            embeddings = store.prepared(
                everyone, packer.names(packer.template.embeddings)
            ).embeddings
            near = embeddings.neighbours(np.searchsorted(everyone, ids))
            leading = np.r_[leading, pair_keys(everyone[near[0]], everyone[near[1]])]
        return {"keys": np.r_[keys, leading], "leading": leading}

    def in_scope(self, keys: Ints) -> Ints:
        """Those that neither the scope nor a rule keeps apart."""
        left, right = split_keys(keys)
        records = distinct(np.r_[left, right])
        left, right = (np.searchsorted(records, end) for end in (left, right))
        prepared = self.store.bounds(records)
        sources = prepared.records.sources
        allowed = self.fitted.reach.allows(sources[left], sources[right])
        return keys[allowed & (prepared.rulings(left, right) >= 0) & (left != right)]

    def compare(
        self, keys: Ints, wanted: np.ndarray, progress: Progress = silent
    ) -> Arrays:
        """Each pair's score on its own, and a column of `values` for each that is
        `kept`, as the wanted ones are.
        """
        records = distinct(np.concatenate(split_keys(keys)))
        prepared = self.store.prepared(records)
        left, right = (np.searchsorted(records, end) for end in split_keys(keys))
        least = least_kept(self.fitted.statistics.count)
        model = self.first_model() if prepared.domain.uses_first_model else None

        def compare(part: slice) -> tuple[Any, ...]:
            pairs = Measures(left[part], right[part])
            pairs.add(prepared.compare(pairs.left, pairs.right))
            if model:
                alone = model.score_alone(
                    first.inputs_alone(prepared.records, pairs.__getitem__, len(pairs))
                )
            else:
                alone = prepared.domain.own_score(pairs).astype(np.float32)
            kept = (
                wanted[part]
                | (alone >= least)
                | prepared.are_keyed(pairs.left, pairs.right)
            )
            return (
                alone,
                _similarity(prepared.records, pairs),
                kept,
                pairs.drain().T[:, kept],
            )

        blocks = []
        for part, block in in_blocks(compare, len(keys), BLOCK):
            progress("features", part.stop / max(len(keys), 1))
            blocks.append(block)
        names = ("alone", "similarity", "kept", "values")
        return {
            name: np.concatenate(parts, axis=-1)
            for name, parts in zip(names, zip(*blocks, strict=True), strict=True)
        }

    @cached_property
    def compared_features(self) -> list[Feature]:
        """What the rows of `compare`'s values are."""
        nobody = np.zeros(0, dtype=np.int32)
        return list(self.fitted.packer.template.compare(nobody, nobody))

    def numbers_of(self, ids: Ints) -> Prepared:
        """Records without their texts, and with no tokens but the words of the whole
        record.
        """
        packer = self.fitted.packer
        return self.store.prepared(
            ids,
            packer.numbers + packer.names(packer.template.records.whole.words.holders),
        )

    def judge(
        self,
        links: Links,
        measured: Measured,
        graph: Links,
        progress: Progress = silent,
    ) -> Judged:
        """Compared pairs, judged among their rivals.

        `graph` has them, and all the pairs that bear on them.
        """
        prepared, pairs = reporting(
            progress, "learning", 0, lambda: self.in_context(links, measured, graph)
        )
        domain, flagged = prepared.domain, prepared.flagged()
        general = (
            self._first_scores(prepared.records, pairs, progress)
            if domain.uses_first_model
            else links.alone
        )
        prior, rulings = domain.judge(pairs, general, flagged)
        rulings = np.where(flagged[pairs.left] | flagged[pairs.right], VETOED, rulings)
        by_rule = prepared.rulings(pairs.left, pairs.right)
        return Judged(
            list(pairs.features.values()),
            pairs.drain(),
            prior.astype(np.float32),
            np.where(by_rule, by_rule, rulings).astype(np.int8),
        )

    def in_context(
        self, links: Links, measured: Measured, graph: Links
    ) -> tuple[Prepared, Measures]:
        """The graph's records, and the pairs' features with those that depend on other
        pairs.

        It empties `measured`.
        """
        ids = graph.records
        prepared = self.numbers_of(ids)
        records, rows = prepared.records, locate(graph.keys, links.keys)
        context = Context(graph.among(ids), records.sources, records.source_count)
        pairs = Measures(context.links.left[rows], context.links.right[rows])
        pairs.add(measured)
        measured.clear()
        if prepared.domain.uses_first_model:
            self.fitted.adaptation = self.fitted.adaptation or Adaptation.learn(
                records, context
            )
            more = self.fitted.adaptation.features(records, context)
        else:
            more = context.features(graph.alone)
        pairs.add({feature: more.pop(feature)[rows] for feature in list(more)})
        return prepared, pairs

    def _first_scores(
        self, records: Records, pairs: Measures, progress: Progress
    ) -> Floats:
        assert self.fitted.adaptation
        model, table = self.first_model(), self.fitted.adaptation.table

        def score(part: slice) -> Floats:
            count = part.stop - part.start
            return model.score_in_context(
                first.inputs_in_context(
                    records, lambda name: pairs[name][part], count, table
                )
            )

        found = []
        for part, scores in in_blocks(score, len(pairs), BLOCK):
            progress("learning", part.stop / max(len(pairs), 1))
            found.append(scores)
        return np.concatenate(found)


def _similarity(records: Records, pairs: Measures) -> Floats:
    """A plain measure that no model has shaped: the mean cosine of the whole text and
    of the names.
    """
    names = [
        f"{field.column}: letters" for field in records.fields if field.kind == "name"
    ]
    whole = [
        pairs[f"{records.whole.column}: {measure}"] for measure in ("letters", "words")
    ]
    named = np.array([pairs[name] for name in names]).reshape(len(names), len(pairs))
    known = np.isfinite(named).sum(axis=0)
    total = np.nansum(whole, axis=0) + np.nansum(named, axis=0) / np.maximum(known, 1)
    return np.clip(total / (2 + (known > 0)), 0, 1).astype(np.float32)
