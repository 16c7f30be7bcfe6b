"""Making a run live without stalling anyone.

Its clusters are written as a new generation in short transactions, unless few differ.
The last transaction amends those few or flips the dataset's pointer, and replays what
people did meanwhile. So a reader sees the old result or the new, and never a mix.
"""

import shutil
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone
from numpy.typing import NDArray

from catalog.bulk import analyse, batches, id_lists, plain_rows
from catalog.clusters import events
from catalog.clusters.generation import Generation, Ids, Summary, fill_ids, summarise
from catalog.clusters.ids import NO_ID, inherit_ids
from catalog.clusters.pairs import ScoredPairs
from catalog.clusters.positions import ABSENT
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
MOST_AMENDED = 1_000  # records, and clusters


def publish(
    lease: Lease,
    run: Run,
    pairs: ScoredPairs,
    labels: NDArray[np.int64],
    constraints: Constraints,
) -> None:
    dataset, records = lease.dataset, pairs.positions.records
    lease.progress("publishing", 0)
    old, cursor = Generation.live(dataset), events.feed(dataset, None, 0).cursor
    previous = pairs.positions.align(old.everyone(), NO_ID)
    inherited = inherit_ids(previous, labels)
    with lease.writing():
        run.save()
        ids = fill_ids(dataset, inherited, labels)
    moved = np.c_[records, previous, ids][(previous != ids) & (previous != NO_ID)]
    moves = {record: (before, after) for record, before, after in moved.tolist()}
    summaries = list(summarise(ids, pairs, constraints))
    is_near = old.run is not None and len(moves) <= MOST_AMENDED
    outdated = _few_outdated(old, summaries) if is_near else None
    new = Generation(dataset, run, is_apart=outdated is None)
    if outdated is None:
        _write_apart(
            lease,
            new,
            zip(records.tolist(), ids.tolist(), strict=True),
            summaries,
            len(ids),
        )
    run.summary |= overview.totals_of(len(ids), summaries)
    with lease.writing():
        changed, decided = _meanwhile(run)
        stale = changed.keys() | _moved_since(old, cursor)
        before = old.ids_of(stale)
        # People have seen the ids that their decisions led to, so those are the ones to
        # keep.
        seen = old.members(old.ids_of(decided).values())
        if outdated is None:
            new.remove([record for record, withdrawn in changed.items() if withdrawn])
            arrived = old.ids_of(changed.keys() - new.ids_of(changed).keys())
            new.add_members(arrived.items())
            new.summarise_again(set(arrived.values()))
        else:
            _amend(new, old.ids_of(stale | moves.keys()), pairs, ids, outdated)
        for record, cluster in (
            new.regroup(decided, seen)[0] if decided else {}
        ).items():
            before.setdefault(record, moves[record][0] if record in moves else cluster)
        if dataset.streams:
            _announce_scores(run, pairs)
        # What live matching did since the reading was scored by the old run, so it is
        # to do again.
        dataset.generation, dataset.matched_change = run.number, run.change
        dataset.rows_generation = new.stored_as
        dataset.save(update_fields=["generation", "rows_generation", "matched_change"])
        run.summary |= _log_moves(new, moves, before, stale | before.keys())
        run.published_at = timezone.now()
        run.save()
    if stale or decided:
        # Counting takes too long to be done under the lock.
        run.summary |= overview.totals(dataset)
        run.save(update_fields=["summary"])


def _few_outdated(live: Generation, summaries: list[Summary]) -> set[int] | None:
    """The clusters whose summaries differ, unless they are many."""
    stored = live.summaries.values_list("number", "size", "confidence", "confirmed")
    outdated = {
        row[0] for row in set(summaries).symmetric_difference(plain_rows(stored))
    }
    return outdated if len(outdated) <= MOST_AMENDED else None


def _write_apart(
    lease: Lease,
    new: Generation,
    members: Iterable[tuple[int, int]],
    summaries: list[Summary],
    count: int,
) -> None:
    """Nobody reads these rows yet, so each batch may commit by itself. They take the
    place of those that were last replaced, and of any that a dead job has left.
    """
    for stored in (lease.dataset.memberships, lease.dataset.clusters):
        _delete(lease, stored.exclude(generation=lease.dataset.rows_generation))
    for done, rows in enumerate(batches(members, ROWS_PER_TRANSACTION)):
        lease.progress("publishing", done * ROWS_PER_TRANSACTION / count)
        with _taking_turns(lease):
            new.add_members(rows)
    for some in batches(summaries, ROWS_PER_TRANSACTION):
        with _taking_turns(lease):
            new.add_summaries(some)
    analyse(Membership, Cluster)


def _amend(
    new: Generation,
    present: Ids,
    pairs: ScoredPairs,
    ids: NDArray[np.int64],
    outdated: set[int],
) -> None:
    """Give these records their ids in the run. One that it has not seen stays put."""
    at = pairs.positions.of(list(present))
    after = np.where(at == ABSENT, list(present.values()), np.r_[ids, NO_ID][at])
    new.reassign(present, dict(zip(present, after.tolist(), strict=True)))
    new.summarise_again(outdated)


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


def _meanwhile(run: Run) -> tuple[dict[int, bool], list[int]]:
    """After the run's reading: the records that changed, with whether each is
    withdrawn; and those that were decided on.
    """
    changed = run.dataset.records.filter(changed__gt=run.change)
    decided = DecisionMember.objects.filter(
        Q(decision__made__gt=run.change) | Q(decision__retracted__gt=run.change),
        decision__dataset=run.dataset,
    )
    return (
        dict(changed.values_list("pk", "withdrawn")),
        list(decided.values_list("record_id", flat=True).distinct()),
    )


def _moved_since(live: Generation, cursor: int) -> set[int]:
    later = live.dataset.events.filter(pk__gt=cursor, record=None)
    return set(live.members(later.values_list("target", flat=True)))


def _log_moves(
    new: Generation,
    moved: dict[int, tuple[int, int]],
    before: Ids,
    stale: set[int],
) -> dict[str, int]:
    """`moved` has records' ids before and after, but may be wrong about the `stale`."""
    after = new.ids_of(stale)
    moves = Counter(move for record, move in moved.items() if record not in stale)
    moves.update(
        (before[record], after[record])
        for record in before.keys() & after.keys()
        if before[record] != after[record]
    )
    new.announce(cluster for move in moves for cluster in move)
    surviving = {
        cluster
        for some in id_lists({origin for origin, _target in moves})
        for (cluster,) in plain_rows(
            new.memberships.filter(cluster__in=some).values_list("cluster")
        )
    }
    return events.log(new.dataset, moves, surviving)


def prune(lease: Lease) -> None:
    """Before a run: keep the live run and the pinned ones, and clear away older and
    unfinished ones.
    """
    dataset = lease.dataset
    earlier = {"run__in": dataset.runs.exclude(number=dataset.generation)}
    for rows in (LivePair.objects, LiveRecord.objects):
        _delete(lease, rows.filter(**earlier))
    with lease.writing():
        dataset.runs.filter(published_at=None).delete()
        _prune_files(dataset)
        results.prune(dataset)
        shutil.rmtree(scratch_folder(lease), ignore_errors=True)
    index.prune(dataset)


def _delete(lease: Lease, rows: QuerySet[Any]) -> None:
    some = rows.model._default_manager.filter(
        pk__in=rows.values("pk")[:ROWS_PER_TRANSACTION]
    )
    # Asked outside the lock, since finding none may take a scan.
    while rows.exists():
        with _taking_turns(lease):
            some.delete()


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
