"""A run: from records to published clusters.

`read` gathers evidence, and `publish` scores, clusters and makes the result live. The
job that calls both is `evaluation.runs.run`. A dataset runs one long job at a time, so
no two runs publish at once; imports and answers go on meanwhile.
"""

import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from django.utils import timezone
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from catalog.clusters import settled
from catalog.clusters.pairs import ADOPTED_FILE, RECORDS_FILE, SCORES_FILE, ScoredPairs
from catalog.clusters.positions import ABSENT, Positions
from catalog.jobs.folders import written_whole
from catalog.jobs.leases import Lease
from catalog.models import Run
from catalog.runs import index, publishing, results, traces
from catalog.runs.gathering import current_evidence, forget_evidence
from catalog.runs.model_versions import model_of
from dedup_engine.evidence import Evidence
from dedup_engine.model import Model

# For requests that began just before a run was published, and still read the one before
# it.
READERS_SECONDS = 2


@dataclass(frozen=True)
class Reading:
    """The dataset as a run has read it.

    What changes later is replayed when the run is published.
    """

    started_at: datetime
    change: int
    records_changed: int
    folder: Path
    evidence: Evidence


@dataclass(frozen=True)
class Adoption:
    name: str
    rows: NDArray[np.int64]  # (record, cluster)


def read(lease: Lease, full: bool = False) -> Reading:
    """Gather the evidence.

    Unless `full`, it builds on earlier evidence where few records have changed.
    """
    started_at = timezone.now()
    publishing.prune(lease)
    if full:
        forget_evidence(lease)
    # Noted before the records are read. One that arrives in between is both read and
    # replayed, which does no harm.
    change, records_changed = lease.dataset.last_change, lease.dataset.records_changed
    folder = current_evidence(lease, retry_lookups=True)
    return Reading(started_at, change, records_changed, folder, Evidence.load(folder))


def flag_outdated_model(lease: Lease, evidence: Evidence) -> bool:
    """Whether the active version was trained on other features.

    `publish` does not use such a one.
    """
    version = lease.dataset.active_model
    if version is None:
        return False
    version.outdated = not Model.load(version.folder).fits(evidence)
    with lease.writing():
        version.save(update_fields=["outdated"])
    return version.outdated


def publish(lease: Lease, reading: Reading, adoption: Adoption | None = None) -> str:
    """Score, cluster or take another tool's clusters, and make the result live."""
    dataset, folder, evidence = lease.dataset, reading.folder, reading.evidence
    active = dataset.active_model
    version = None if active is None or active.outdated else active
    run = Run(
        dataset=dataset,
        number=dataset.generation + 1,
        change=reading.change,
        evidence=folder.name,
        model=version,
        adopted=adoption.name if adoption else "",
        method=dataset.method,
        threshold=dataset.threshold,
        review_threshold=dataset.review_threshold,
        started_at=reading.started_at,
    )

    lease.progress("scoring", 0)
    scores = model_of(version).score(evidence, lease.progress)
    with written_whole(lease, run.folder) as draft:
        np.save(draft / SCORES_FILE, scores)
        if adoption:
            given = Positions(np.load(folder / RECORDS_FILE)).align(
                adoption.rows, ABSENT
            )
            unlisted = np.flatnonzero(given == ABSENT)
            given[unlisted] = len(adoption.rows) + unlisted
            np.save(draft / ADOPTED_FILE, given)

    lease.progress("clustering", 0)
    pairs = ScoredPairs.of(run)
    constraints = pairs.positions.constraints(
        settled.as_of(dataset, reading.change).values()
    )
    if adoption:
        labels = pairs.corrected(given, run.threshold, constraints)
        run.summary = {"unlisted": len(unlisted), "corrected": _changed(given, labels)}
    else:
        labels = pairs.clusters(run.method, run.threshold, constraints)
    results.save(lease, run, pairs.positions.records, labels)

    flags = {
        reason: len(records)
        for reason, records in evidence.flags.items()
        if len(records)
    }
    run.summary |= {
        "candidates": len(scores),
        "notes": evidence.notes,
        "flags": flags,
        "records_changed": reading.records_changed,
    }
    index.prepare_for(lease, run)
    publishing.publish(lease, run, pairs, labels, constraints)
    if traces.are_owed(dataset) and traces.is_replaced(dataset):
        _clear_traces(lease)
    return _describe(run)


def _changed(before: NDArray[np.int64], after: NDArray[np.int64]) -> int:
    """How many of the clusters before are not clusters after."""
    old, new = np.unique(np.c_[before, after], axis=0).T
    is_whole = (np.bincount(old)[old] == 1) & (np.bincount(new)[new] == 1)
    return len(set(old[~is_whole].tolist()))


def _clear_traces(lease: Lease) -> None:
    """Otherwise the earlier run's files would stay until the next run."""
    time.sleep(READERS_SECONDS)
    publishing.prune(lease)
    traces.clear(lease.dataset, lease.job)


def _describe(run: Run) -> str:
    counts = {
        name: f"{run.summary[name]:,}" for name in ("records", "entities", "clusters")
    }
    message = _(
        "Run %(number)s is live. Records: %(records)s. Distinct entities: "
        "%(entities)s. With duplicates: %(clusters)s."
    )
    message %= {"number": run.number, **counts}
    if run.model is None and run.dataset.active_model and not run.adopted:
        message += " " + _(
            "The trained model no longer fits the columns, so the self-trained one "
            "was used."
        )
    return message
