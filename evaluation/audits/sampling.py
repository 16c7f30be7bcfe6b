"""Choosing the pairs and records that people are asked about."""

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation import queue
from annotation.models import Purpose, Task
from catalog.clusters import settled
from catalog.clusters.generation import Generation
from catalog.clusters.pairs import ScoredPairs
from catalog.errors import Refusal
from catalog.jobs.folders import written_whole
from catalog.jobs.leases import Lease
from catalog.models import Run
from dedup_engine.evidence import Evidence
from dedup_engine.models.selection import choose_training_pairs
from evaluation.audits import (
    CLUSTERS_FILE,
    RECORD_STRATA_FILE,
    STRATA_FILE,
    Snapshot,
    frame_of,
)
from evaluation.audits.projections import Projection
from evaluation.models import Audit, AuditItem
from evaluation.stats.frame import OUTSIDE, Ints
from evaluation.stats.record_sampling import RecordFrame, draw_records, offers
from evaluation.stats.sampling import draw


def sample(
    lease: Lease,
    purpose: str,
    count: int,
    seed: int | None = None,
    uniform: bool = False,
) -> str:
    lease.progress("sampling", 0)
    run = lease.dataset.live_run
    if run is None:
        raise Refusal(_("This dataset has not been matched yet. Run it first."))
    # The same in every attempt at this job.
    seed = (lease.dataset.uid.int + lease.job.pk) % 2**32 if seed is None else seed
    if uniform and purpose != Purpose.AUDIT:
        raise Refusal(_("Only an audit of pairs can be uniform."))
    if purpose == Purpose.TRAIN:
        queued = _sample_training(lease, run, count, seed)
    else:
        snapshot = Snapshot(_audit_of(lease, run, uniform))
        if lease.job.attempt > 1 and snapshot.audit.seeds[-1:] == [seed]:
            queued = queue.open_tasks(lease.dataset, Purpose(purpose)).count()
        else:
            queued = (_sample_pairs if purpose == Purpose.AUDIT else _sample_records)(
                lease, snapshot, count, seed
            )
        # Last, so that nobody waits for it to start answering.
        if purpose == Purpose.AUDIT and not run.adopted:
            Projection(snapshot, run.model, run.method).prepare(lease)
    if not queued:
        return (
            _("No record is left to ask about.")
            if purpose == Purpose.RECORD_AUDIT
            else _("No pair is left to ask about.")
        )
    return ngettext(
        "%(count)s question queued (%(purpose)s).",
        "%(count)s questions queued (%(purpose)s).",
        queued,
    ) % {
        "count": queued,
        "purpose": Purpose(purpose).label.lower(),
    }


def live_clusters(run: Run, pairs: ScoredPairs) -> np.ndarray:
    memberships = Generation(run.dataset, run).memberships.values_list(
        "record_id", "cluster"
    )
    return pairs.positions.align(memberships, OUTSIDE)


def _sample_training(lease: Lease, run: Run, count: int, seed: int) -> int:
    dataset, pairs = lease.dataset, ScoredPairs.of(run)
    clusters = live_clusters(run, pairs)
    constraints = pairs.positions.constraints(
        settled.as_of(dataset, dataset.last_change).values()
    )
    asked = np.sort(
        pairs.positions.of(
            list(queue.asked_already(dataset, [Purpose.AUDIT, Purpose.TRAIN]))
        )
    )
    withdrawn = np.flatnonzero(
        (clusters[pairs.left] == OUTSIDE) | (clusters[pairs.right] == OUTSIDE)
    )
    skip = {
        *map(tuple, asked.tolist()),
        *zip(
            pairs.left[withdrawn].tolist(), pairs.right[withdrawn].tolist(), strict=True
        ),
    }
    labels = np.unique(clusters, return_inverse=True)[1]
    evidence = Evidence.load(run.evidence_folder)
    chosen = choose_training_pairs(
        evidence, pairs.scores, labels, constraints, count, seed, skip
    )
    with lease.writing():
        return len(
            queue.add(dataset, Purpose.TRAIN, pairs.records_of(chosen), folded=False)
        )


def _sample_pairs(lease: Lease, snapshot: Snapshot, count: int, seed: int) -> int:
    ids = snapshot.pairs.positions.records
    drawn = draw(snapshot.frame, count, seed, snapshot.drawn)
    pairs = list(zip(ids[drawn.left].tolist(), ids[drawn.right].tolist(), strict=True))
    with lease.writing():
        tasks = queue.add(lease.dataset, Purpose.AUDIT, pairs)
        return _keep(snapshot.audit, tasks, drawn.stratum, seed)


def _sample_records(lease: Lease, snapshot: Snapshot, count: int, seed: int) -> int:
    frame, ids = snapshot.record_frame, snapshot.pairs.positions.records
    drawn = draw_records(frame, count, seed, snapshot.drawn_records)
    offered = list(zip(drawn, offers(snapshot.frame, drawn, seed), strict=True))
    with lease.writing():
        tasks = queue.add_records(
            lease.dataset,
            [(int(ids[record]), ids[others].tolist()) for record, others in offered],
        )
        return _keep(snapshot.audit, tasks, frame.strata[drawn], seed)


def _keep(audit: Audit, tasks: list[Task], strata: Ints, seed: int) -> int:
    AuditItem.objects.bulk_create(
        AuditItem(audit=audit, task=task, stratum=stratum)
        for task, stratum in zip(tasks, strata.tolist(), strict=True)
    )
    audit.seeds.append(seed)
    audit.save(update_fields=["seeds"])
    # What is still open of an earlier audit would only describe a result that is gone.
    for earlier in audit.dataset.audits.filter(number__lt=audit.number):
        waiting = earlier.tasks.filter(state=Task.State.OPEN)
        queue.retire(waiting.values_list("pk", flat=True))
    return len(tasks)


def _audit_of(lease: Lease, run: Run, uniform: bool) -> Audit:
    """The run's audit, to top up.

    A uniform sample cannot join a stratified one, so it starts another.
    """
    audit = run.audits.order_by("number").last()
    return (
        audit
        if audit and (audit.uniform or not uniform)
        else _freeze(lease, run, uniform)
    )


def _freeze(lease: Lease, run: Run, uniform: bool) -> Audit:
    dataset, pairs = lease.dataset, ScoredPairs.of(run)
    with lease.writing():  # so that the clusters are exactly those of this change
        number = dataset.audits.count() + 1
        audit = Audit(
            dataset=dataset,
            number=number,
            run=run,
            change=dataset.last_change,
            uniform=uniform,
        )
        clusters = live_clusters(run, pairs)
        dataset.runs.filter(pk=run.pk).update(pinned=True)
    frame = frame_of(run, clusters, not uniform)
    records = RecordFrame(frame)
    audit.sizes, audit.record_sizes = frame.sizes.tolist(), records.sizes.tolist()
    with written_whole(lease, audit.folder, then=audit.save) as draft:
        np.save(draft / CLUSTERS_FILE, clusters)
        np.save(draft / STRATA_FILE, frame.strata)
        np.save(draft / RECORD_STRATA_FILE, records.strata)
    return audit
