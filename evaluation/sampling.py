"""Choosing the pairs that people are asked about."""

import secrets

import numpy as np
from django.utils.translation import gettext as _

from annotation import queue
from annotation.models import Purpose
from catalog import settled
from catalog.errors import Refusal
from catalog.folders import written_whole
from catalog.leases import Lease
from catalog.models import Run
from catalog.pairs import ScoredPairs
from catalog.regrouping import Generation
from dedup_engine.evidence import Evidence
from dedup_engine.selection import choose_training_pairs
from evaluation import projections
from evaluation.audits import CLUSTERS_FILE, STRATA_FILE, Snapshot, frame_of
from evaluation.models import Audit, AuditItem
from evaluation.stats.frame import OUTSIDE
from evaluation.stats.sampling import draw


def sample(lease: Lease, purpose: str, count: int, seed: int | None = None) -> str:
    lease.progress("sampling", 0)
    run = lease.dataset.live_run
    if run is None:
        raise Refusal(_("This dataset has not been matched yet. Run it first."))
    seed = secrets.randbits(32) if seed is None else seed
    queued = (_sample_audit if purpose == Purpose.AUDIT else _sample_training)(lease, run, count, seed)
    if not queued:
        return _("No pair is left to ask about.")
    return _("%(count)s questions queued (%(purpose)s).") % {"count": queued, "purpose": Purpose(purpose).label.lower()}


def _live_clusters(run: Run, pairs: ScoredPairs) -> np.ndarray:
    memberships = Generation(run.dataset, run).memberships.values_list("record_id", "cluster")
    return pairs.positions.align(memberships, OUTSIDE)


def _sample_training(lease: Lease, run: Run, count: int, seed: int) -> int:
    dataset, pairs = lease.dataset, ScoredPairs.of(run)
    clusters = _live_clusters(run, pairs)
    constraints = pairs.positions.constraints(settled.as_of(dataset, dataset.last_change).values())
    asked = np.sort(pairs.positions.of(list(queue.asked_already(dataset, [Purpose.AUDIT, Purpose.TRAIN]))))
    withdrawn = np.flatnonzero((clusters[pairs.left] == OUTSIDE) | (clusters[pairs.right] == OUTSIDE))
    skip = {
        *map(tuple, asked.tolist()),
        *zip(pairs.left[withdrawn].tolist(), pairs.right[withdrawn].tolist(), strict=True),
    }
    labels = np.unique(clusters, return_inverse=True)[1]
    evidence = Evidence.load(run.evidence_folder)
    chosen = choose_training_pairs(evidence, pairs.scores, labels, constraints, count, seed, skip)
    with lease.writing():
        return len(queue.add(dataset, Purpose.TRAIN, pairs.records_of(chosen), folded=False))


def _sample_audit(lease: Lease, run: Run, count: int, seed: int) -> int:
    audit = run.audits.order_by("number").last() or _freeze(lease, run)
    snapshot = Snapshot(audit)
    projections.prepare(lease, snapshot, run.model, run.method)
    drawn = draw(snapshot.frame, count, seed, snapshot.drawn)
    records = snapshot.pairs.positions.records
    pairs = list(zip(records[drawn.left].tolist(), records[drawn.right].tolist(), strict=True))
    with lease.writing():
        # What is still open of an earlier audit would only describe a result that is gone.
        earlier = lease.dataset.tasks.filter(purpose=Purpose.AUDIT).exclude(pk__in=audit.items.values("task"))
        queue.retire(earlier.values_list("pk", flat=True))
        tasks = queue.add(lease.dataset, Purpose.AUDIT, pairs)
        AuditItem.objects.bulk_create(
            AuditItem(audit=audit, task=task, stratum=stratum)
            for task, stratum in zip(tasks, drawn.stratum.tolist(), strict=True)
        )
        audit.seeds.append(seed)
        audit.save(update_fields=["seeds"])
    return len(tasks)


def _freeze(lease: Lease, run: Run) -> Audit:
    dataset, pairs = lease.dataset, ScoredPairs.of(run)
    with lease.writing():  # so that the clusters are exactly those of this change
        audit = Audit(dataset=dataset, number=dataset.audits.count() + 1, run=run, change=dataset.last_change)
        clusters = _live_clusters(run, pairs)
        dataset.runs.filter(pk=run.pk).update(pinned=True)
    frame = frame_of(audit, pairs, clusters)
    audit.sizes = frame.sizes.tolist()
    with written_whole(lease, audit.folder, then=audit.save) as draft:
        np.save(draft / CLUSTERS_FILE, clusters)
        np.save(draft / STRATA_FILE, frame.strata)
    return audit
