"""A run: from records to published clusters."""

import time
from pathlib import Path

import numpy as np
from django.utils import timezone
from django.utils.translation import gettext as _

from catalog import erasures, publishing, settled
from catalog.evidence_store import current_evidence, forget_evidence
from catalog.folders import written_whole
from catalog.leases import Lease
from catalog.live import index
from catalog.model_versions import model_folder
from catalog.models import ModelVersion, Run
from catalog.pairs import SCORES_FILE, ScoredPairs
from catalog.signals import model_outdated, run_published
from dedup_engine.evidence import Evidence
from dedup_engine.model import Model

# For requests that began just before a run was published, and still read the one before it.
READERS_SECONDS = 2


def run(lease: Lease, full: bool = False) -> str:
    """Unless `full`, it builds on earlier evidence where few records have changed."""
    started_at = timezone.now()
    publishing.prune(lease)
    if full:
        forget_evidence(lease)
    dataset = lease.dataset
    change, records_changed = dataset.last_change, dataset.records_changed
    folder = current_evidence(lease, retry_lookups=True)
    evidence = Evidence.load(folder)
    version = _fitting_version(lease, folder, evidence)
    run = Run(
        dataset=dataset,
        number=dataset.generation + 1,
        change=change,
        evidence=folder.name,
        model=version,
        method=dataset.method,
        threshold=dataset.threshold,
        review_threshold=dataset.review_threshold,
        started_at=started_at,
    )

    lease.progress("scoring", 0)
    scores = Model.load(model_folder(version, folder)).score(evidence, lease.progress)
    with written_whole(lease, run.folder) as draft:
        np.save(draft / SCORES_FILE, scores)

    lease.progress("clustering", 0)
    pairs = ScoredPairs.of(run)
    constraints = pairs.positions.constraints(settled.as_of(dataset, change).values())
    labels = pairs.clusters(run.method, run.threshold, constraints)

    flags = {reason: len(records) for reason, records in evidence.flags.items() if len(records)}
    run.summary = {
        "candidates": len(scores),
        "notes": evidence.notes,
        "flags": flags,
        "records_changed": records_changed,
    }
    index.prepare_for(lease, run)
    earlier = dataset.live_run
    publishing.publish(lease, run, pairs, labels, constraints)
    run_published.send_robust(Run, dataset=dataset)
    if erasures.has_traces(dataset, earlier):
        _clear_traces(lease)
    return _describe(run)


def _clear_traces(lease: Lease) -> None:
    """Otherwise the earlier run's files would stay until the next run."""
    time.sleep(READERS_SECONDS)
    publishing.prune(lease)
    erasures.compact_database()


def _fitting_version(lease: Lease, folder: Path, evidence: Evidence) -> ModelVersion | None:
    """The active version; if it was trained on other features, its retrained heir, or else none."""
    version = lease.dataset.active_model
    if version is None:
        return None
    version.outdated = not Model.load(version.folder).fits(evidence)
    with lease.writing():
        version.save(update_fields=["outdated"])
    if version.outdated:
        model_outdated.send(Run, dataset=lease.dataset, lease=lease, folder=folder)
        version = lease.dataset.active_model
    return None if version is None or version.outdated else version


def _describe(run: Run) -> str:
    counts = {name: f"{run.summary[name]:,}" for name in ("records", "entities", "clusters")}
    message = _("Run %(number)s: %(records)s records are %(entities)s distinct entities; %(clusters)s have duplicates.")
    message %= {"number": run.number, **counts}
    if run.model is None and run.dataset.active_model:
        message += " " + _("The trained model no longer fits the columns, so the self-trained one was used.")
    return message
