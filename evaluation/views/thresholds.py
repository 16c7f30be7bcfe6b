"""The tuning page."""

from collections.abc import Sequence
from math import ceil
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from catalog import jobs, records
from catalog.accounts.guards import signed_in
from catalog.models import Dataset, Job
from catalog.views.base import back, cleaned, dataset_page, page_of
from catalog.views.forms import METHODS
from evaluation import audits, tuning
from evaluation.audits import planner
from evaluation.audits.projections import Projection
from evaluation.models import Proposal
from evaluation.reports import charts
from evaluation.tuning import effects, switches
from evaluation.views.forms import GoalForm

MOST_EXAMPLES, REMEMBERED = 10, 20


@dataset_page
def page(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    snapshot = audits.current(dataset)
    context: dict[str, Any] = {
        "dataset": dataset,
        "audited": bool(snapshot),
        "switch": switches.last(dataset),
    }
    if snapshot:
        proposal = (
            dataset.proposals.filter(model=dataset.active_model, audit=snapshot.audit)
            .order_by("pk")
            .last()
        )
        method = proposal.method if proposal else dataset.method
        curve = tuning.curve(Projection(snapshot, dataset.active_model, method))
        context |= {
            "goal": _last_goal(dataset),
            "methods": METHODS,
            "method": method,
            "method_name": METHODS[method],
            "curve": curve,
            "start": (proposal or dataset).threshold,
            "chart": charts.thresholds(curve, dataset.threshold),
            **(_preview(dataset, proposal) if proposal else {}),
        }
    return render(request, "evaluation/tuning.html", context)


def _preview(dataset: Dataset, proposal: Proposal) -> dict[str, Any]:
    seconds = planner.pace(dataset)[0]
    return {
        "proposal": proposal,
        "in_use": all(
            getattr(proposal, name) == getattr(dataset, name)
            for name in switches.ALWAYS_KEPT
        ),
        "review_time": planner.duration(
            ceil(proposal.effects.get("review_load", 0) * seconds / 60)
        ),
        **{
            kind: _named(dataset, effects.regroupings(proposal, kind)[:MOST_EXAMPLES])
            for kind in effects.KINDS
        },
    }


def _named(dataset: Dataset, groups: Sequence[list[list[int]]]) -> list[list[object]]:
    versions = records.current_versions(part[0] for parts in groups for part in parts)
    column = records.title_column(dataset)
    return [
        [
            (versions[record].record, records.title(versions[record], column), size - 1)
            for record, size in parts
        ]
        for parts in groups
    ]


def _last_goal(dataset: Dataset) -> dict[str, Any]:
    """Also one that the audit could not meet, so that it is there to be changed."""
    asked = dataset.jobs.filter(kind=Job.Kind.TUNE).order_by("-pk")
    goal: dict[str, Any] = {}
    for given in asked.values_list("arguments", flat=True)[:REMEMBERED]:
        precision, cost = given.get("min_precision"), given.get("false_merge_cost")
        if not given.get("threshold"):
            goal.setdefault(
                "name", "precision" if precision else "cost" if cost else "f1"
            )
        if precision:
            goal.setdefault("percent", 100 * precision)
        if cost:
            goal.setdefault("cost", cost)
    return {"name": "f1", "percent": 95, "cost": 5} | goal


@dataset_page
def regroupings(
    request: HttpRequest, dataset: Dataset, proposal_id: int, kind: str
) -> HttpResponse:
    titles = {"merges": _("Would merge"), "splits": _("Would split")}
    if kind not in titles:
        raise Http404
    proposal = get_object_or_404(dataset.proposals, pk=proposal_id)
    page = page_of(request, effects.regroupings(proposal, kind))
    context = {
        "dataset": dataset,
        "proposal": proposal,
        "title": titles[kind],
        "page": page,
        "groups": _named(dataset, list(page)),
    }
    return render(request, "evaluation/regroupings.html", context)


@require_POST
@dataset_page
def tune(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    jobs.submit(
        dataset, Job.Kind.TUNE, signed_in(request), **cleaned(GoalForm(request.POST))
    )
    return back(request, dataset)


@require_POST
@dataset_page
def apply(request: HttpRequest, dataset: Dataset, proposal_id: int) -> HttpResponse:
    tuning.apply(
        dataset,
        get_object_or_404(dataset.proposals, pk=proposal_id),
        signed_in(request),
    )
    jobs.submit(dataset, Job.Kind.RUN, signed_in(request))
    messages.success(
        request,
        _("The threshold is now %(threshold)g.") % {"threshold": dataset.threshold},
    )
    return back(request, dataset)


@require_POST
@dataset_page
def roll_back(request: HttpRequest, dataset: Dataset, switch_id: int) -> HttpResponse:
    switches.roll_back(dataset, switch_id)
    jobs.submit(dataset, Job.Kind.RUN, signed_in(request))
    messages.success(
        request,
        _("Rolled back. The threshold is %(threshold)g again.")
        % {"threshold": dataset.threshold},
    )
    return back(request, dataset)
