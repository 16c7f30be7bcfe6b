"""The whole way from a table to the evidence about its pairs: `fit`, then `match`.

A full run, a late batch and one live record differ only in the ids that they pass to
`match`.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from dedup_engine.arrays import Bools, Floats, Ints, distinct, locate, ranks, split_keys
from dedup_engine.candidates.embedded import EmbeddedIndex
from dedup_engine.candidates.growth import Growth
from dedup_engine.candidates.matrix import MatrixIndex
from dedup_engine.candidates.qdrant import QdrantIndex
from dedup_engine.chunks import Chunks, table_arrays
from dedup_engine.evidence import Evidence, Judged
from dedup_engine.features.context import LIKELY
from dedup_engine.links import Links
from dedup_engine.matching import Matcher
from dedup_engine.progress import Progress, reporting, silent, within
from dedup_engine.settings import Scope, Settings
from dedup_engine.statistics.counts import Tally
from dedup_engine.statistics.table import Statistics
from dedup_engine.store.fitted import Fitted
from dedup_engine.store.records import Store
from dedup_engine.table import Table

# A larger table is read in chunks, after a sample has settled the choices that need no
# counting.
MOST_AT_ONCE, SAMPLE = 50_000, 10_000
ROUNDS_OF_GROWTH = 4
# An earlier pair this probable is judged again when its rivals change.
POSSIBLE = 0.002
ONE_PROCESS = Chunks(size=20_000)
# The kept pairs that some records had before, but none of a record that is being
# matched.
Earlier = Callable[[Ints], Links]
_NO_PAIRS = Links.none()


@dataclass
class Matched:
    candidates: Links  # of the given records
    # The pairs that were judged: theirs that are kept, and earlier ones that they sway.
    links: Links
    judged: Judged


def fit(
    table: Table,
    settings: Settings,
    chunks: Chunks = ONE_PROCESS,
    progress: Progress = silent,
) -> Matcher:
    """The table's statistics, and a store of its records as read under them.

    A record's id is its position.
    """
    fitted, ids = (
        Fitted(settings, list(table.columns), Statistics.of(table.sources)),
        np.arange(len(table)),
    )
    if len(table) <= MOST_AT_ONCE:
        prepared = fitted.prepare(table, progress)
        (store := Store(fitted)).add(ids, fitted.packer.pack(prepared))
        return Matcher(fitted, store)
    sample = table.take((ids[:SAMPLE] * len(table) // SAMPLE).tolist())
    reporting(progress, "preparing", 0, lambda: fitted.prepare(sample))
    fitted.statistics.tables.clear()
    parts = _split(ids, chunks.size)

    def each(stage: str, start: float, end: float) -> Iterator[Any]:
        return chunks.map(
            stage,
            fitted,
            lambda n: table_arrays(table.take(parts[n].tolist())),
            len(parts),
            within(progress, start, end),
        )

    counts = list(each("count", 0, 0.5))
    for name, kind in dict.fromkeys(tuple(json.loads(key)[:2]) for key in counts[0]):
        own = [key for key in counts[0] if json.loads(key)[0] == name]
        fitted.statistics.tables[name] = Tally.sum(
            [Tally(kind, [part[key] for key in own]) for part in counts]
        ).table()
    del counts
    store = Store(fitted)
    for some, packed in zip(parts, each("parse", 0.5, 1), strict=True):
        store.add(some, packed)
    return Matcher(fitted, store)


def match(
    ids: Ints,
    matcher: Matcher,
    earlier: Earlier = _NO_PAIRS.touching,
    former_partners: Ints | None = None,
    chunks: Chunks = ONE_PROCESS,
    progress: Progress = silent,
) -> Matched:
    """Match these records, whose ids ascend, against all in the matcher's store and
    index.

    `former_partners` are the likely duplicates that changed or withdrawn records had.
    """
    assert matcher.index
    parts = _split(ids, min(chunks.size, 5000))
    found = list(
        chunks.map("search", matcher, lambda n: {"ids": parts[n]}, len(parts), progress)
    )
    keys, leading = (
        distinct(np.concatenate([part[name] for part in found]))
        for name in ("keys", "leading")
    )
    compared = _Compared(matcher, chunks)
    compared.add(
        keys := matcher.in_scope(keys),
        locate(leading, keys) >= 0,
        within(progress, 0, 0.8),
    )

    growth = Growth(
        ids, matcher.index, matcher.store.vectors, matcher.fitted.reach.scope
    )
    for _round in range(ROUNDS_OF_GROWTH):
        links = compared.candidates
        around = Links.union(links, earlier(links.take(links.alone >= LIKELY).records))
        progress("features", 0.8)
        if not len(keys := matcher.in_scope(growth.more(around))):
            break
        compared.add(keys, np.zeros(len(keys), dtype=bool), within(progress, 0.8, 0.8))

    candidates, fresh = compared.candidates, compared.kept
    partners = [
        fresh.take(fresh.alone >= LIKELY).records,
        ids[:0] if former_partners is None else former_partners,
    ]
    core = distinct(np.concatenate([ids, *partners]))
    links, judged = _judge(compared, core, earlier, progress)
    swayed = links.touches(core) & (
        np.maximum(links.score, judged.ruled_prior) >= POSSIBLE
    )
    links.score, wanted = judged.ruled_prior, swayed | links.touches(ids)
    return (
        Matched(candidates, links, judged)
        if wanted.all()
        else Matched(candidates, links.take(wanted), judged.take(wanted))
    )


def judge_pairs(evidence: Evidence, keys: Ints) -> Judged:
    """Any pairs of the evidence's records that it has not kept, by ordered keys."""
    if isinstance(evidence.matcher, Path):
        evidence.matcher = Matcher.load(evidence.matcher)
    assert evidence.matcher
    compared = _Compared(evidence.matcher, ONE_PROCESS)
    compared.add(keys, np.ones(len(keys), dtype=bool), silent)
    links, judged = _judge(
        compared, compared.kept.records, evidence.links().touching, silent
    )
    return judged.take(locate(links.keys, keys))


def judge_any(evidence: Evidence, keys: Ints) -> Judged:
    """Likewise, whether they are kept or not."""
    rows = evidence.rows(evidence.find(*split_keys(keys)))
    if (rows >= 0).all():
        return evidence.take(rows)
    kept, rest = evidence.take(rows[rows >= 0]), judge_pairs(evidence, keys[rows < 0])
    order = np.argsort(np.argsort(rows < 0, kind="stable"))
    parts = (
        np.concatenate([getattr(one, name) for one in (kept, rest)])
        for name in ("values", "prior", "rulings")
    )
    return Judged(evidence.features, *parts).take(order)


def _judge(
    compared: "_Compared", core: Ints, earlier: Earlier, progress: Progress
) -> tuple[Links, Judged]:
    """The pairs compared so far and the core records' possible earlier ones, with their
    rivals beside them.
    """
    own = earlier(core)
    own = own.take(np.maximum(own.score, own.alone) >= POSSIBLE)
    fringe = np.setdiff1d(np.r_[own.records, compared.kept.records], core)
    outer = earlier(fringe)
    ends = np.r_[outer.left, outer.right]
    best = (ranks(ends, np.tile(outer.score, 2), strict=True) == 0) & (
        locate(fringe, ends) >= 0
    )
    again = Links.union(
        own, outer.take(best.reshape(2, -1).any(axis=0) & (outer.score >= POSSIBLE))
    )
    if len(keys := again.keys[locate(compared.kept.keys, again.keys) < 0]):
        compared.add(keys, np.ones(len(keys), dtype=bool), silent)
    links = Links.union(again, compared.kept) if len(again) else compared.kept
    graph = Links.union(links, outer, earlier(links.records))
    return links, compared.matcher.judge(links, compared.measured(), graph, progress)


class _Compared:
    """Pairs with their scores alone, and the features of the kept ones."""

    def __init__(self, matcher: Matcher, chunks: Chunks) -> None:
        self.matcher, self._chunks = matcher, chunks
        self.candidates = self.kept = Links.none()
        self._keys: list[Ints] = []
        self._values: list[Floats] = []

    def add(self, keys: Ints, wanted: Bools, progress: Progress) -> None:
        parts = _split(np.arange(len(keys)), self._chunks.pairs)
        results = self._chunks.map(
            "compare",
            self.matcher,
            lambda n: {"keys": keys[parts[n]], "wanted": wanted[parts[n]]},
            len(parts),
            progress,
        )
        candidates, kept = [self.candidates], [self.kept]
        for rows, result in zip(parts, results, strict=True):
            candidates.append(
                Links(
                    *split_keys(keys[rows]),
                    result["alone"],
                    result["alone"],
                    result["similarity"],
                )
            )
            kept.append(candidates[-1].take(result["kept"]))
            self._keys.append(kept[-1].keys)
            self._values.append(result["values"])
        self.candidates, self.kept = Links.union(*candidates), Links.union(*kept)

    def measured(self) -> dict[Any, Floats]:
        """In the order of `kept`. They are handed over, to free their memory."""
        order, parts, self._values = (
            np.argsort(np.concatenate(self._keys)),
            self._values,
            [],
        )
        features = enumerate(self.matcher.compared_features)
        return {
            feature: np.concatenate([part[row] for part in parts])[order]
            for row, feature in features
        }


def _split(ids: Ints, size: int) -> list[Ints]:
    return np.split(ids, range(size, len(ids), size))


def evidence_of(
    matcher: Matcher, candidates: Links, kept: Ints, judged: Judged
) -> Evidence:
    """For a store whose ids are positions. `kept` are the keys of the judged pairs."""
    everyone = matcher.numbers_of(matcher.store.ids)
    records, flags = everyone.records, everyone.flags()
    notes = {
        "candidates": len(candidates),
        "compared": len(kept),
        "rescaled": records.rescaled,
    }
    return Evidence(
        **vars(judged),
        kept=locate(candidates.keys, kept),
        left=candidates.left,
        right=candidates.right,
        alone=candidates.alone,
        similarity=candidates.similarity,
        sources=records.sources.astype(np.int32),
        apart=records.apart,
        scope=matcher.fitted.reach.scope,
        neighbours=matcher.fitted.reach.neighbours,
        notes=notes | everyone.domain.notes(everyone.flagged()),
        flags={
            reason: np.flatnonzero(flagged).tolist()
            for reason, flagged in flags.items()
            if flagged.any()
        },
        one_to_one=matcher.fitted.settings.scope == Scope.one_to_one,
        rules=everyone.rules,
        marks=everyone.marks if everyone.rules else None,
        matcher=matcher,
    )


def match_all(
    matcher: Matcher,
    qdrant: QdrantIndex | None = None,
    chunks: Chunks = ONE_PROCESS,
    progress: Progress = silent,
) -> Evidence:
    """A full run. It fills `qdrant` and searches that, or else searches by matrix
    products.
    """
    store, ids = matcher.store, matcher.store.ids
    if qdrant:
        qdrant.create(matcher.fitted.packer.template.vectors.dense.shape[1])
        qdrant.fill(store.vectors, ids, progress)
    matcher.index = qdrant or reporting(
        progress,
        "candidates",
        0,
        lambda: MatrixIndex.over(len(ids), store.vectors, ids),
    )
    matched = match(ids, matcher, chunks=chunks, progress=progress)
    matcher.index = None
    return evidence_of(matcher, matched.candidates, matched.links.keys, matched.judged)


def gather_evidence(
    table: Table, settings: Settings, *, workspace: Path, progress: Progress = silent
) -> Evidence:
    """Candidates and their features.

    Only `workspace` is written to, and it is left as it was found.
    """
    matcher = fit(table, settings, progress=progress)
    with embedded_index(workspace, settings.always_index) as qdrant:
        return match_all(matcher, qdrant, progress=progress)


@contextmanager
def embedded_index(workspace: Path, is_wanted: bool) -> Iterator[QdrantIndex | None]:
    if not is_wanted:
        yield None
        return
    workspace.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="index-", dir=workspace) as folder:
        index = EmbeddedIndex(Path(folder) / "shard")
        try:
            yield index
        finally:
            index.drop()
