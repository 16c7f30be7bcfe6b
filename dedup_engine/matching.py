"""The steps of matching, on any records of a store. `pipeline` joins them up."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from dedup_engine.array_files import Arrays, Bundle, prefixed
from dedup_engine.arrays import (
    Bools,
    Floats,
    Ints,
    distinct,
    in_blocks,
    locate,
    pair_keys,
    places_in,
    split_keys,
)
from dedup_engine.candidates.index import Index
from dedup_engine.candidates.matrix import MatrixIndex
from dedup_engine.compressed import Matrix, Numbers
from dedup_engine.evidence import Judged
from dedup_engine.features.context import Context
from dedup_engine.features.feature import VETOED, Feature
from dedup_engine.features.measures import Measures
from dedup_engine.features.records import Records
from dedup_engine.links import Links
from dedup_engine.models import first
from dedup_engine.models.adaptation import Adaptation
from dedup_engine.models.first import FirstModel
from dedup_engine.presets.prepared import Prepared
from dedup_engine.progress import Progress, reporting, silent
from dedup_engine.schema import Kind
from dedup_engine.store.fitted import Fitted
from dedup_engine.store.records import Store

BLOCK, MOST_VALUES = 10_000, 30_000_000  # pairs at a time, and their features in all
# Up to this many records, every pair is a candidate.
MOST_FOR_ALL_PAIRS = 30
_NOBODY = np.zeros(0, dtype=np.int32)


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
    # The parts of a `MatrixIndex` whose records are the stored cells' rows.
    postings: list[Bundle] = field(default_factory=list)
    index: Index | None = None
    first_model: Callable[[], FirstModel] = field(default=first.shipped)

    def save(self, folder: Path, with_parsed: bool = False) -> None:
        self.fitted.save(folder)
        self.store.save(folder, with_parsed)
        for number, part in enumerate(self.postings):
            part.save(folder / f"postings-{number:05}.arrow")

    @classmethod
    def load(cls, folder: Path, fetch: Callable[[Path], None] | None = None) -> Self:
        fitted, files = Fitted.load(folder), sorted(folder.glob("postings-*.arrow"))
        return cls(
            fitted, Store.load(folder, fitted, fetch), list(map(Bundle.load, files))
        )

    def index_for(self, askers: Ints) -> MatrixIndex:
        """One that answers these records' queries. The ids must be positions."""
        store, parts = self.store, list(map(MatrixIndex.from_arrays, self.postings))
        # One more, since a record finds itself.
        searches = [
            replace(one, limit=one.limit + 1) for one in self.fitted.reach.by_distance
        ]
        return MatrixIndex.for_queries(
            parts, store.ids_by_row(), store.queries(askers), searches
        )

    def search(self, ids: Ints) -> Arrays:
        """The keys of these records' candidate pairs, and of the leading ones."""
        assert self.index
        store, reach, packer = self.store, self.fitted.reach, self.fitted.packer
        keys, leading = reach.search(self.index, store.queries(ids), ids)
        most = min(MOST_FOR_ALL_PAIRS, reach.neighbours)
        if reach.statistics.count <= most and len(store.ids) - len(ids) <= most:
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
        keys = self.in_scope(distinct(np.r_[keys, leading]))
        return {"keys": keys, "leading": leading}

    def in_scope(self, keys: Ints) -> Ints:
        """Those that neither the scope nor a rule keeps apart."""
        records, left, right = _ends(keys)
        prepared = self.store.outline(records)
        sources = prepared.records.sources
        allowed = self.fitted.reach.allows(sources[left], sources[right])
        return keys[allowed & (prepared.rulings(left, right) >= 0) & (left != right)]

    def compare(self, keys: Ints, wanted: Bools, progress: Progress = silent) -> Arrays:
        """Each pair's score on its own, and whether it is `kept`, as a wanted one is.

        Where that takes all the features, also the kept ones' `values`, compressed.
        """
        template = self.fitted.packer.template
        if template.domain.uses_first_model:
            return self._in_blocks(keys, wanted, self._score, None, progress)
        names = self.fitted.packer.names(*template.screened_parts())
        return self._in_blocks(keys, wanted, self._screen, names, progress)

    def measure(self, keys: Ints, progress: Progress = silent) -> Arrays:
        """The `values` of all these pairs."""
        return self._in_blocks(keys, keys >= 0, self._measure, None, progress)

    def _in_blocks(
        self,
        keys: Ints,
        wanted: Bools,
        step: Callable[[Prepared, Measures, Bools], dict[str, Any]],
        names: list[str] | None,
        progress: Progress,
    ) -> dict[str, Any]:
        records, left, right = _ends(keys)
        prepared, blocks = self.store.prepared(records, names), []
        for part, block in in_blocks(
            lambda part: step(
                prepared, Measures(left[part], right[part]), wanted[part]
            ),
            len(keys),
            self._block,
        ):
            progress("features", part.stop / max(len(keys), 1))
            blocks.append(block)
        return {
            name: np.concatenate([block[name] for block in blocks])
            for name in blocks[0]
        }

    def _screen(
        self, prepared: Prepared, pairs: Measures, wanted: Bools
    ) -> dict[str, Any]:
        """By the preset's own features alone, which rule out most pairs.

        The similarity of those is that of their words.
        """
        pairs.add(prepared.domain.compare(pairs.left, pairs.right))
        alone = prepared.domain.own_score(pairs).astype(np.float32)
        words = prepared.records.whole.words
        similarity = np.nan_to_num(words.cosine(pairs.left, pairs.right)).clip(max=1)
        kept = self._are_kept(prepared, pairs, alone) | wanted
        return {"alone": alone, "similarity": similarity, "kept": kept}

    def _score(
        self, prepared: Prepared, pairs: Measures, wanted: Bools
    ) -> dict[str, Any]:
        pairs.add(prepared.compare(pairs.left, pairs.right))
        inputs = first.inputs_alone(prepared.records, pairs.__getitem__, len(pairs))
        alone = self.first_model().score_alone(inputs)
        kept = self._are_kept(prepared, pairs, alone) | wanted
        return {"alone": alone, "kept": kept} | _values(prepared.records, pairs, kept)

    def _measure(
        self, prepared: Prepared, pairs: Measures, wanted: Bools
    ) -> dict[str, Any]:
        pairs.add(prepared.compare(pairs.left, pairs.right))
        return _values(prepared.records, pairs, wanted)

    def _are_kept(self, prepared: Prepared, pairs: Measures, alone: Floats) -> Bools:
        least = least_kept(self.fitted.statistics.count)
        return (alone >= least) | prepared.are_keyed(pairs.left, pairs.right)

    @cached_property
    def compared_features(self) -> list[Feature]:
        """What the columns of `compare`'s values are."""
        return list(self.fitted.packer.template.compare(_NOBODY, _NOBODY))

    @property
    def _block(self) -> int:
        return min(BLOCK, MOST_VALUES // len(self.compared_features))

    @cached_property
    def _presets_columns(self) -> dict[Feature, int]:
        own = self.fitted.packer.template.domain.compare(_NOBODY, _NOBODY)
        return {feature: self.compared_features.index(feature) for feature in own}

    def judge(
        self, links: Links, values: Numbers, graph: Links, progress: Progress = silent
    ) -> Judged:
        """Compared pairs, judged among their rivals.

        `graph` has them, and all the pairs that bear on them.
        """
        prepared, pairs = reporting(
            progress, "learning", 0, lambda: self.in_context(links, graph)
        )
        domain, flagged, own = (
            prepared.domain,
            prepared.flagged(),
            self._presets_columns,
        )
        names = [feature.name for feature in self.compared_features]
        model = self.first_model() if domain.uses_first_model else None
        general = links.alone.copy()
        presets = np.empty((len(own), len(links)), dtype=np.float32)

        def read(part: slice) -> None:
            columns = values[part].T
            presets[:, part] = columns[list(own.values())]
            if model and (adaptation := self.fitted.adaptation):
                known = dict(zip(names, columns, strict=True))
                inputs = first.inputs_in_context(
                    prepared.records,
                    lambda name: known[name] if name in known else pairs[name][part],
                    part.stop - part.start,
                    adaptation.table,
                )
                general[part] = model.score_in_context(inputs)

        for part, _ in in_blocks(read, len(links), self._block):
            progress("learning", part.stop / max(len(links), 1))
        pairs.add(dict(zip(own, presets, strict=True)))
        prior, rulings = domain.judge(pairs, general, flagged)
        rulings = np.where(flagged[pairs.left] | flagged[pairs.right], VETOED, rulings)
        by_rule = prepared.rulings(pairs.left, pairs.right)
        pairs.drop(own)
        return Judged(
            [*self.compared_features, *pairs.features.values()],
            Matrix(values, Numbers.of(pairs.drain())),
            prior.astype(np.float32),
            np.where(by_rule, by_rule, rulings).astype(np.int8),
        )

    def in_context(self, links: Links, graph: Links) -> tuple[Prepared, Measures]:
        """The graph's records, and the pairs' features that depend on other pairs."""
        ids = graph.records
        prepared = self.store.outline(ids)
        records, rows = prepared.records, locate(graph.keys, links.keys)
        context = Context(graph.among(ids), records.sources, records.source_count)
        pairs = Measures(context.links.left[rows], context.links.right[rows])
        if prepared.domain.uses_first_model:
            self.fitted.adaptation = self.fitted.adaptation or Adaptation.learn(
                records, context
            )
            more = self.fitted.adaptation.features(records, context)
        else:
            more = context.features(graph.alone)
        pairs.add({feature: more.pop(feature)[rows] for feature in list(more)})
        return prepared, pairs


def _ends(keys: Ints) -> tuple[Ints, Ints, Ints]:
    """The pairs' records, and each pair's two places among them."""
    left, right = split_keys(keys)
    records = distinct(np.r_[left, right])
    return records, places_in(records, left), places_in(records, right)


def _values(records: Records, pairs: Measures, kept: Bools) -> dict[str, Any]:
    found = {"similarity": _similarity(records, pairs)}
    return found | prefixed("values", Numbers.of(pairs.drain().T[:, kept].T).parts[0])


def _similarity(records: Records, pairs: Measures) -> Floats:
    """A plain measure that no model has shaped: the mean cosine of the whole text and
    of the names.
    """
    whole = [pairs[f"{records.whole.column}: {one}"] for one in ("letters", "words")]
    names = [
        pairs[f"{field.column}: letters"] for field in records.of_kind(Kind("name"))
    ]
    named = np.array(names).reshape(len(names), len(pairs))
    known = np.isfinite(named).sum(axis=0)
    total = np.nansum(whole, axis=0) + np.nansum(named, axis=0) / np.maximum(known, 1)
    return np.clip(total / (2 + (known > 0)), 0, 1).astype(np.float32)
