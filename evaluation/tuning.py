"""Proposing thresholds from an audit's answers, and applying them."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from catalog import datasets
from catalog.errors import Refusal
from catalog.leases import Lease
from catalog.models import Dataset
from evaluation import audits, projections
from evaluation.models import Proposal
from evaluation.stats.curves import Point
from evaluation.stats.tuning import best_f1, for_precision


def tune(lease: Lease, min_precision: float | None = None) -> str:
    lease.progress("projecting", 0)
    dataset = lease.dataset
    version, present = dataset.active_model, dataset.threshold
    snapshot = audits.current(dataset)
    if snapshot is None:
        raise Refusal(_("Tuning needs an audit's answers. Draw an audit and answer its questions first."))
    projections.prepare(lease, snapshot, version, dataset.method)
    points = projections.points(snapshot, version, dataset.method)
    chosen = _for_f1(points, present) if min_precision is None else _for_target(points, min_precision)
    now = next(point for point in points if point.threshold == present)
    with lease.writing():
        proposal = dataset.proposals.create(
            audit=snapshot.audit,
            model=version,
            user=lease.job.user,
            min_precision=min_precision,
            threshold=chosen.threshold,
            review_threshold=chosen.threshold / 2,
            projection={"proposed": describe(chosen), "present": describe(now)},
        )
    if chosen is now:
        return _("The answers support the present threshold, %(threshold)g.") % {"threshold": present}
    message = _("Proposed: merge from %(threshold)g (now %(present)g), and review from %(review)g.")
    return message % {"threshold": proposal.threshold, "present": present, "review": proposal.review_threshold}


def _for_f1(points: list[Point], present: float) -> Point:
    if point := best_f1(points, present):
        return point
    raise Refusal(_("The audit's answers do not measure recall yet. Answer more of its questions."))


def _for_target(points: list[Point], target: float) -> Point:
    choice = for_precision(points, target)
    if choice.point:
        return choice.point
    if choice.more_labels:
        message = _("The audit cannot guarantee a precision of %(target)g%% yet. About %(more)s more answers would.")
    else:
        message = _("No threshold reaches a precision of %(target)g%%. Train the model further, or lower the target.")
    raise Refusal(message % {"target": 100 * target, "more": choice.more_labels})


def describe(point: Point) -> dict[str, Any]:
    return {"threshold": point.threshold, "merged_pairs": point.merged_pairs, **asdict(point.quality)}


def apply(dataset: Dataset, proposal: Proposal) -> None:
    """Use the proposal's thresholds from the next run on."""
    with transaction.atomic():
        if dataset.lock().active_model != proposal.model:
            raise Refusal(_("That threshold was proposed for another model. Tune again."))
        datasets.configure(dataset, threshold=proposal.threshold, review_threshold=proposal.review_threshold)
        proposal.applied_at = timezone.now()
        proposal.save(update_fields=["applied_at"])
