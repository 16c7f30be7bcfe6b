"""From a table to the evidence about its pairs."""

from functools import partial
from pathlib import Path

import numpy as np

from dedup_engine.arrays import Bools, Floats, Ints, distinct, locate, pair_keys
from dedup_engine.candidates import find_candidates, worth_keeping
from dedup_engine.embeddings.columns import Embeddings
from dedup_engine.evidence import VETOED, Evidence
from dedup_engine.measures import Measures
from dedup_engine.photos.candidates import photo_pairs
from dedup_engine.points import Points
from dedup_engine.presets.base import Domain
from dedup_engine.presets.domains import DOMAINS
from dedup_engine.progress import Progress, reporting, silent, within
from dedup_engine.records import Records
from dedup_engine.settings import Preset, Scope, Settings
from dedup_engine.table import Table
from dedup_engine.unlabelled.prior import general_prior
from dedup_engine.vague import vague_records
from dedup_engine.vectors import Vectors, dense_parts, make_vectors


def gather_evidence(table: Table, settings: Settings, *, workspace: Path, progress: Progress = silent) -> Evidence:
    """Candidates and their features. Only `workspace` is written to, and it is left as it was found."""
    preset = DOMAINS[Preset(settings.preset)]
    scope = Scope(settings.scope or preset.default_scope)
    records = Records(*preset.prepare(table, settings), progress)
    domain = preset(records, progress)
    flags = domain.flags({"vague": vague_records(records)})
    flagged = np.zeros(records.count, dtype=bool)
    for members in flags.values():
        flagged[members] = True

    embeddings = Embeddings(table)
    suggested = np.r_[photo_pairs(table, settings), embeddings.pairs()]
    parts = domain.dense_parts(dense_parts(records))
    vectors = reporting(progress, "candidates", 0, partial(make_vectors, records, parts))
    left, right, cheap, kept = _find_candidates(domain, vectors, suggested, scope, flagged, workspace, progress)
    pairs = Measures(left[kept], right[kept])
    pairs.compute(
        lambda a, b: records.compare(a, b) | domain.compare(a, b) | embeddings.compare(a, b), within(progress, 0, 0.7)
    )
    prior = domain.prior(pairs, general_prior(records, pairs, cheap[kept], within(progress, 0.7, 1)))
    rulings = domain.rulings(pairs, np.where(flagged[pairs.left] | flagged[pairs.right], VETOED, 0))
    return Evidence(
        sources=records.sources.astype(np.int32),
        apart=records.apart,
        points=Points(vectors.text.indptr, vectors.text.indices, vectors.text.data, vectors.dense),
        left=left,
        right=right,
        cheap=cheap,
        kept=kept,
        values=pairs.drain(),
        prior=prior.astype(np.float32),
        rulings=rulings.astype(np.int8),
        features=list(pairs.features.values()),
        scope=scope,
        neighbours=settings.neighbours,
        notes={"candidates": len(left), "compared": len(kept), **domain.notes},
        flags={reason: np.asarray(members).tolist() for reason, members in flags.items() if len(members)},
    )


def _find_candidates(
    domain: Domain, vectors: Vectors, suggested: Ints, scope: Scope, flagged: Bools, workspace: Path, progress: Progress
) -> tuple[Ints, Ints, Floats, Ints]:
    """All candidate pairs, their cheap scores, and the indexes of those to compare in full."""
    records = domain.records
    extra = distinct(np.r_[pair_keys(*domain.extra_pairs()), suggested])
    found = find_candidates(records, vectors, scope, extra, workspace, progress)
    keep = reporting(progress, "candidates", 1, partial(worth_keeping, records, found))
    keep &= ~flagged[found.left] & ~flagged[found.right]
    keep |= locate(extra, pair_keys(found.left, found.right)) >= 0
    return found.left, found.right, found.cheap, np.flatnonzero(keep)
