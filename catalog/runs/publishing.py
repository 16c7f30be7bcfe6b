"""Making a run live without stalling anyone.

Its clusters are written as a new generation in short transactions. The last one replays
what people did meanwhile and flips the dataset's pointer, so a reader sees the old
result or the new and never a mix.
"""

import shutil
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from django.db import connection
from django.db.models import Q
from django.utils import timezone
from numpy.typing import NDArray

from catalog.bulk import analyse, batches
from catalog.clusters import events
from catalog.clusters.generation import Generation, fill_ids, summarise
from catalog.clusters.ids import NO_ID, inherit_ids
from catalog.clusters.pairs import ScoredPairs
from catalog.jobs.folders import scratch_folder
from catalog.jobs.leases import Lease
from catalog.models import (
    Cluster,
    Dataset,
    DecisionMember,
    LivePair,
    LiveRecord,
    Membership,
    Run,
)
from catalog.runs import index, overview, results
from catalog.runs.evidence_store import evidence_folder, newest_first
from catalog.streams import outbox
from dedup_engine.constraints import Constraints
from dedup_engine.evidence import FITTED

ROWS_PER_TRANSACTION = 2_000


def publish(
    lease: Lease,
    run: Run,
    pairs: ScoredPairs,
    labels: NDArray[np.int64],
    constraints: Constraints,
) -> None:
    dataset = lease.dataset
    lease.progress("publishing", 0)
    old, new = Generation.live(dataset), Generation(dataset, run)
    cursor = events.feed(dataset, None, 0).cursor
    previous = pairs.positions.align(
        old.memberships.values_list("record_id", "cluster"), NO_ID
    )
    inherited = inherit_ids(previous, labels)
    with lease.writing():
        run.save()
        ids = fill_ids(dataset, inherited, labels)
    # Nobody reads this generation yet, so each batch may commit by itself. If the job
    # dies, `prune` clears them away.
    records = pairs.positions.records
    members = zip(records.tolist(), ids.tolist(), strict=True)
    for done, rows in enumerate(batches(members, ROWS_PER_TRANSACTION)):
        lease.progress("publishing", done * ROWS_PER_TRANSACTION / len(ids))
        with _taking_turns(lease):
            new.add_members(rows)
    for summaries in batches(summarise(ids, pairs, constraints), ROWS_PER_TRANSACTION):
        with _taking_turns(lease):
            new.add_summaries(summaries)
    analyse(Membership, Cluster)
    moved = np.c_[records, previous, ids][(previous != ids) & (previous != NO_ID)]
    moves = {record: (before, after) for record, before, after in moved.tolist()}
    run.summary |= overview.totals(dataset, run.number)
    with lease.writing():
        stale = _replay(run, old, new) | _moved_since(old, cursor)
        if dataset.streams:
            _announce_scores(run, pairs)
        # What live matching did since the reading was scored by the old run, so it is
        # to do again.
        dataset.generation, dataset.matched_change = run.number, run.change
        dataset.save(update_fields=["generation", "matched_change"])
        run.summary |= _log_moves(old, new, moves, stale)
        run.published_at = timezone.now()
        run.save()
    if stale:
        # Counting takes too long to be done under the lock.
        run.summary |= overview.totals(dataset, run.number)
        run.save(update_fields=["summary"])


@contextmanager
def _taking_turns(lease: Lease) -> Iterator[None]:
    """SQLite's writers wait by sleeping, and would seldom wake between two batches. So
    beside the web app, a job leaves them as much time as it takes.
    """
    with lease.writing():
        began = time.monotonic()
        yield
    if connection.vendor == "sqlite" and not lease.job.attended:
        time.sleep(time.monotonic() - began)


def _replay(run: Run, old: Generation, new: Generation) -> set[int]:
    """Bring the new generation up to date with the records and decisions that came
    after the run's reading. Returns the records that this may have moved.
    """
    changed = dict(
        run.dataset.records.filter(changed__gt=run.change).values_list(
            "pk", "withdrawn"
        )
    )
    new.remove([record for record, withdrawn in changed.items() if withdrawn])
    arrived = old.ids_of(changed.keys() - new.ids_of(changed).keys())
    new.add_members(arrived.items())
    new.summarise_again(set(arrived.values()))
    decided = DecisionMember.objects.filter(
        Q(decision__made__gt=run.change) | Q(decision__retracted__gt=run.change),
        decision__dataset=run.dataset,
    )
    if records := list(decided.values_list("record_id", flat=True).distinct()):
        # People have seen the ids that their decisions led to, so those are the ones to
        # keep.
        seen = old.members(old.ids_of(records).values())
        return {*changed, *new.regroup(records, seen)[0]}
    return set(changed)


def _moved_since(live: Generation, cursor: int) -> set[int]:
    later = live.dataset.events.filter(pk__gt=cursor, record=None)
    return set(live.members(later.values_list("target", flat=True)))


def _log_moves(
    old: Generation,
    new: Generation,
    moved: dict[int, tuple[int, int]],
    stale: set[int],
) -> dict[str, int]:
    """`moved` has records' ids before and after, but may be wrong about the `stale`."""
    before, after = old.ids_of(stale), new.ids_of(stale)
    moves = Counter(move for record, move in moved.items() if record not in stale)
    moves.update(
        (before[record], after[record])
        for record in before.keys() & after.keys()
        if before[record] != after[record]
    )
    new.announce(cluster for move in moves for cluster in move)
    surviving = set(new.members(origin for origin, _target in moves).values())
    return events.log(new.dataset, moves, surviving)


def prune(lease: Lease) -> None:
    """Before a run: keep the live run and the pinned ones, and clear away older and
    unfinished ones.
    """
    dataset = lease.dataset
    earlier = {"run__in": dataset.runs.exclude(number=dataset.generation)}
    outdated = [
        rows.exclude(generation=dataset.generation)
        for rows in (dataset.memberships, dataset.clusters)
    ]
    for stale in (
        *outdated,
        LivePair.objects.filter(**earlier),
        LiveRecord.objects.filter(**earlier),
    ):
        some = stale.model._default_manager.filter(
            pk__in=stale.values("pk")[:ROWS_PER_TRANSACTION]
        )
        # Asked outside the lock, since finding none may take a scan.
        while stale.exists():
            with _taking_turns(lease):
                some.delete()
    with lease.writing():
        dataset.runs.filter(published_at=None).delete()
        _prune_files(dataset)
        results.prune(dataset)
        shutil.rmtree(scratch_folder(lease), ignore_errors=True)
    index.prune(dataset)


def _prune_files(dataset: Dataset) -> None:
    runs = list(dataset.runs.filter(Q(number=dataset.generation) | Q(pinned=True)))
    kept = {folder for run in runs for folder in (run.folder, run.evidence_folder)}
    # The newest may be that of a run which was cut short, and the next can build on it.
    building_blocks = {evidence_folder(dataset), *newest_first(dataset)[:1]}
    building_blocks |= {
        run.evidence_folder for run in runs if run.number == dataset.generation
    }
    for folder in {run.evidence_folder for run in runs} - building_blocks:
        shutil.rmtree(folder / FITTED, ignore_errors=True)
    kept |= building_blocks
    present = {*dataset.folder.glob("runs/*"), *dataset.folder.glob("evidence/*")}
    for folder in present - kept:
        shutil.rmtree(folder, ignore_errors=True)


def _announce_scores(run: Run, pairs: ScoredPairs) -> None:
    """Those of the records that this run is the first to match."""
    dataset = run.dataset
    changed = dataset.records.filter(
        changed__gt=dataset.matched_change, changed__lte=run.change
    )
    is_new = np.isin(
        pairs.positions.records, list(changed.values_list("pk", flat=True))
    )
    rows = np.flatnonzero(pairs.scores >= outbox.least_score(dataset))
    outbox.add_scores(
        dataset,
        pairs.scored(rows[is_new[pairs.left[rows]] | is_new[pairs.right[rows]]]),
    )
