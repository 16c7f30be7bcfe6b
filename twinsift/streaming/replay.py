"""Scoring and grouping all stored records with a chosen model, for the replay topics.

Nothing live changes.
"""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from catalog.bulk import batches
from catalog.clusters import settled
from catalog.clusters.generation import summarise
from catalog.clusters.pairs import ScoredPairs
from catalog.errors import Refusal
from catalog.jobs.folders import scratch_folder
from catalog.jobs.leases import Lease
from catalog.models import ModelVersion
from catalog.runs.evidence_store import evidence_folder
from catalog.runs.gathering import private_evidence
from catalog.runs.model_versions import model_of
from catalog.streams import outbox
from catalog.streams.models import Outgoing
from dedup_engine.constraints import Constraints
from dedup_engine.evidence import Evidence
from twinsift.streaming import streams

ITEMS_PER_TRANSACTION = 10 * outbox.ITEMS_PER_ROW


def replay(lease: Lease, model: int) -> str:
    """The job. Model 0 is the self-trained one."""
    dataset, version = lease.dataset, streams.model_to_replay(lease.dataset, model)
    # The version's own thresholds, as it would be used with them.
    rule = (
        version or dataset.runs.filter(model=None).order_by("number").last() or dataset
    )
    stream, change = streams.find(dataset), dataset.last_change
    least = rule.review_threshold if stream.min_score is None else stream.min_score
    try:
        pairs = _scored(lease, version)
        lease.progress("clustering", 0)
        constraints = pairs.positions.constraints(
            settled.as_of(dataset, change).values()
        )
        groups = list(
            _groups(
                pairs,
                pairs.clusters(dataset.method, rule.threshold, constraints),
                constraints,
            )
        )
        scores = list(pairs.scored(np.flatnonzero(pairs.scores >= least)))
    finally:
        shutil.rmtree(scratch_folder(lease), ignore_errors=True)
    # An attempt that was cut short has another id, and never reaches its counts.
    mark = {
        "id": f"{lease.job.pk}.{lease.job.attempt}",
        "model": model,
        "groups": len(groups),
        "pairs": len(scores),
    }
    _queue(lease, Outgoing.Kind.REPLAYED_GROUPS, groups, mark)
    _queue(lease, Outgoing.Kind.REPLAYED_SCORES, scores, mark)
    return (
        _(
            "Replay %(id)s of model %(model)s is in the outbox. Groups: %(groups)s. "
            "Pairs: %(pairs)s."
        )
        % mark
    )


def _scored(lease: Lease, version: ModelVersion | None) -> ScoredPairs:
    folder = _borrowed_evidence(lease) or private_evidence(lease)
    evidence, scorer = Evidence.load(folder), model_of(version)
    if not scorer.fits(evidence):
        raise Refusal(
            _("That model was trained on features that the data no longer has.")
        )
    lease.progress("scoring", 0)
    return ScoredPairs.load(folder, scorer.score(evidence, lease.progress))


def _borrowed_evidence(lease: Lease) -> Path | None:
    """Links to the stored evidence if it is current, since a run may delete it while
    the replay reads.
    """
    links = scratch_folder(lease) / "evidence"
    shutil.rmtree(links, ignore_errors=True)
    with lease.writing():
        try:
            return shutil.copytree(
                evidence_folder(lease.dataset), links, copy_function=os.link
            )
        except OSError:  # there is none, or the file system has no hard links
            return None


def _groups(
    pairs: ScoredPairs, labels: np.ndarray, constraints: Constraints
) -> Iterator[tuple[int, list[int], bool]]:
    confirmed = {
        label
        for label, _size, _confidence, is_it in summarise(labels, pairs, constraints)
        if is_it
    }
    members = defaultdict(list)
    for record, label in zip(
        pairs.positions.records.tolist(), labels.tolist(), strict=True
    ):
        members[label].append(record)
    for number, (label, records) in enumerate(members.items(), start=1):
        yield number, records, label in confirmed


def _queue(
    lease: Lease, kind: Outgoing.Kind, items: Sequence[Any], mark: dict[str, Any]
) -> None:
    for done, part in enumerate(batches(items, ITEMS_PER_TRANSACTION)):
        lease.progress("publishing", done * ITEMS_PER_TRANSACTION / len(items))
        with lease.writing():
            streams.find(lease.dataset)  # it may have been turned off
            outbox.add(lease.dataset, kind, part, replay=mark)
