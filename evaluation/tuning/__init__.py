"""Proposing thresholds from an audit's answers, and applying them."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from catalog.accounts.models import User
from catalog.errors import Refusal
from catalog.jobs.leases import Lease
from catalog.models import Dataset
from evaluation import audits
from evaluation.audits.projections import Projection
from evaluation.models import Proposal
from evaluation.stats.curves import Point
from evaluation.stats.tuning import best_f1, for_precision, least_cost
from evaluation.tuning import effects, switches


def tune(
    lease: Lease,
    min_precision: float | None = None,
    false_merge_cost: float | None = None,
    threshold: float | None = None,
    method: str | None = None,
) -> str:
    """Give at most one goal; with none, it is the best F1.

    A false merge's cost is counted in missed pairs.
    """
    lease.progress("projecting", 0)
    goals = {
        Proposal.Goal.PRECISION: min_precision,
        Proposal.Goal.COST: false_merge_cost,
        Proposal.Goal.THRESHOLD: threshold,
    }
    goal, *others = [goal for goal, value in goals.items() if value is not None] or [
        Proposal.Goal.F1
    ]
    if others:
        raise Refusal(_("Choose one goal: a precision, a cost or a threshold."))
    dataset = lease.dataset
    version, present, run, snapshot = (
        dataset.active_model,
        dataset.threshold,
        dataset.live_run,
        audits.current(dataset),
    )
    if snapshot is None or run is None:
        raise Refusal(
            _(
                "Tuning needs an audit's answers. Draw an audit and answer its "
                "questions first."
            )
        )
    in_use, wanted = (
        Projection(snapshot, version, one)
        for one in (dataset.method, method or dataset.method)
    )
    in_use.prepare(lease)
    wanted.prepare(lease, threshold or present)
    points = wanted.points()
    if min_precision is not None:
        chosen = _for_target(points, min_precision)
    elif threshold is not None:
        chosen = _at(points, threshold)
    else:
        chosen = _for_balance(points, present, false_merge_cost)
    review = wanted.review_threshold(chosen.threshold) or chosen.threshold / 2
    proposal = Proposal(
        dataset=dataset,
        audit=snapshot.audit,
        model=version,
        user=lease.job.user,
        goal=goal,
        min_precision=min_precision,
        method=wanted.method,
        threshold=chosen.threshold,
        review_threshold=review,
        projection={
            "proposed": describe(chosen),
            "present": describe(_at(in_use.points(), present)),
        },
        effects=effects.measure(dataset, run, wanted.method, chosen.threshold, review),
    )
    with lease.writing():
        effects.drop_regroupings(dataset)
        proposal.save()
    if (chosen.threshold, wanted.method) == (present, in_use.method):
        return _("The answers support the present threshold, %(threshold)g.") % {
            "threshold": present
        }
    message = _(
        "Proposed: merge from %(threshold)g (now %(present)g), and review from "
        "%(review)g."
    )
    return message % {
        "threshold": proposal.threshold,
        "present": present,
        "review": review,
    }


def _at(points: list[Point], threshold: float) -> Point:
    return next(point for point in points if point.threshold == threshold)


def _for_balance(
    points: list[Point], present: float, false_merge_cost: float | None
) -> Point:
    if (
        point := least_cost(points, present, false_merge_cost, 1)
        if false_merge_cost
        else best_f1(points, present)
    ):
        return point
    raise Refusal(
        _(
            "The audit's answers do not measure recall yet. Answer more of its "
            "questions."
        )
    )


def _for_target(points: list[Point], target: float) -> Point:
    choice = for_precision(points, target)
    if choice.point:
        return choice.point
    if choice.more_labels:
        message = _(
            "The audit cannot guarantee a precision of %(target)g%% yet. Further "
            "answers needed: about %(more)s."
        )
    else:
        message = _(
            "No threshold reaches a precision of %(target)g%%. Train the model "
            "further, or lower the target."
        )
    raise Refusal(message % {"target": 100 * target, "more": choice.more_labels})


def curve(projection: Projection) -> list[dict[str, Any]]:
    """Empty until a job has clustered at each threshold."""
    return (
        [describe(point) for point in projection.points()] if projection.exists else []
    )


def describe(point: Point) -> dict[str, Any]:
    facts = {
        "threshold": point.threshold,
        "merged_pairs": point.merged_pairs,
        "precision_floor": point.precision_floor,
    }
    return facts | asdict(point.quality)


def apply(dataset: Dataset, proposal: Proposal, user: User | None = None) -> None:
    """Use the proposal's thresholds and method from the next run on."""
    with transaction.atomic():
        if dataset.lock().active_model != proposal.model:
            raise Refusal(
                _("That threshold was proposed for another model. Tune again.")
            )
        switches.switch(
            dataset,
            user,
            **{name: getattr(proposal, name) for name in switches.ALWAYS_KEPT},
        )
        proposal.applied_at = timezone.now()
        proposal.save(update_fields=["applied_at"])
