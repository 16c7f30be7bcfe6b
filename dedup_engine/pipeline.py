"""The whole way from a table to the evidence about its pairs: `fit`, then `match`.

A full run, a late batch and one live record differ only in the ids that they pass to
`match`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from dedup_engine.array_files import Bundle
from dedup_engine.arrays import (
    Ints,
    distinct,
    locate,
    ranks,
    split,
    split_keys,
)
from dedup_engine.candidates.embedded import EmbeddedIndex
from dedup_engine.candidates.growth import Growth
from dedup_engine.candidates.qdrant import QdrantIndex
from dedup_engine.chunks import ONE_PROCESS, Chunks
from dedup_engine.compared import Compared
from dedup_engine.evidence import Evidence, Judged
from dedup_engine.features.context import LIKELY
from dedup_engine.fitting import fit
from dedup_engine.links import Links
from dedup_engine.matching import Matcher
from dedup_engine.progress import Progress, silent, within
from dedup_engine.settings import Scope, Settings
from dedup_engine.table import Table

ROUNDS_OF_GROWTH = 4
# An earlier pair this probable is judged again when its rivals change.
POSSIBLE = 0.002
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
    given = [{"ids": part} for part in split(ids, min(chunks.size, 5000))]
    found = list(map(Bundle.of, chunks.map("search", matcher, given, progress)))
    keys, leading = (
        distinct(np.concatenate([part[name] for part in found]))
        for name in ("keys", "leading")
    )
    del found
    compared = Compared(matcher, chunks)
    # Of the stage's time, before the kept pairs are measured.
    share = 0.95 if matcher.fitted.packer.template.domain.uses_first_model else 0.55
    compared.add(keys, locate(leading, keys) >= 0, within(progress, 0, share))

    growth = Growth(
        ids, matcher.index, matcher.store.queries, matcher.fitted.reach.scope
    )
    for _round in range(ROUNDS_OF_GROWTH):
        links = compared.candidates
        around = earlier(links.take(links.alone >= LIKELY).records)
        around = Links.union(links, around) if len(around) else links
        progress("features", share)
        if not len(keys := matcher.in_scope(growth.more(around))):
            break
        compared.add(
            keys, np.zeros(len(keys), dtype=bool), within(progress, share, share)
        )

    del around, links
    candidates, fresh = compared.candidates, compared.kept
    partners = [
        fresh.take(fresh.alone >= LIKELY).records,
        ids[:0] if former_partners is None else former_partners,
    ]
    core = distinct(np.concatenate([ids, *partners]))
    links, judged = _judge(compared, core, earlier, progress, share)
    swayed = links.touches(core) & (
        np.maximum(links.score, judged.ruled_prior) >= POSSIBLE
    )
    links.score, wanted = judged.ruled_prior, swayed | links.touches(ids)
    return (
        Matched(candidates, links, judged)
        if wanted.all()
        else Matched(candidates, links.take(wanted), judged.chosen(wanted))
    )


def judge_pairs(evidence: Evidence, keys: Ints) -> Judged:
    """Any pairs of the evidence's records that it has not kept, by ordered keys."""
    if isinstance(evidence.matcher, Path):
        evidence.matcher = Matcher.load(evidence.matcher)
    assert evidence.matcher
    compared = Compared(evidence.matcher, ONE_PROCESS)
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
        np.concatenate([getattr(one, name)[:] for one in (kept, rest)])
        for name in ("values", "prior", "rulings")
    )
    return Judged(evidence.features, *parts).take(order)


def _judge(
    compared: Compared,
    core: Ints,
    earlier: Earlier,
    progress: Progress,
    share: float = 0,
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
    links = Links.union(again, compared.kept) if len(again) else compared.kept
    values = compared.values(links, within(progress, share, 1))
    others = Links.union(outer, earlier(links.records))
    graph = Links.union(links, others) if len(others) else links
    return links, compared.matcher.judge(links, values, graph, progress)


def evidence_of(
    matcher: Matcher, candidates: Links, kept: Ints, judged: Judged
) -> Evidence:
    """For a store whose ids are positions. `kept` are the keys of the judged pairs."""
    everyone = matcher.store.outline(matcher.store.ids)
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
        qdrant.create(matcher.fitted.packer.template.queries.dense.shape[1])
        qdrant.fill(store.vectors, ids, progress)
    matcher.index = qdrant or matcher.index or matcher.index_for(ids)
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
