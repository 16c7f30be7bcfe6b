"""The report, its gallery of mistakes, and the label planner."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from annotation.models import Purpose
from annotation.views.answers import entries
from catalog import jobs
from catalog.accounts.guards import signed_in
from catalog.datasets import access
from catalog.models import Dataset, Job, Role
from catalog.views.base import cleaned, dataset_page
from evaluation import alerts, audits, reports
from evaluation.audits import planner
from evaluation.limits import USUAL_POINTS
from evaluation.reports import gallery, report_pages
from evaluation.views.forms import MarginForm, SampleForm


@dataset_page
def quality(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    snapshot, is_lead = audits.current(dataset), access.has_role(request, Role.LEAD)
    remembered = f"margin-{dataset.pk}"
    if "points" in request.GET:
        request.session[remembered] = cleaned(MarginForm(request.GET))["points"]
    points = request.session.get(remembered, USUAL_POINTS)
    context = report_pages.context(dataset, snapshot, is_lead) | {
        "alerts": alerts.showing(dataset),
        "points": points,
        "plans": planner.plans(dataset, points / 100) if dataset.generation else [],
        "can_top_up": dataset.audits.filter(run__number=dataset.generation).exists(),
    }
    if snapshot:
        context["entries"] = entries(
            dataset, reports.weighty_answers(snapshot, is_lead)
        )
    return render(request, "evaluation/quality.html", context)


@dataset_page
def summary(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    """The overview's card, loaded after the page because it reads the audit's files."""
    context = {
        "report": reports.summary(dataset, audits.current(dataset)),
        "alerts": alerts.showing(dataset),
    }
    return render(request, "evaluation/summary.html", {"dataset": dataset, **context})


@dataset_page
def mistakes(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    snapshot = audits.current(dataset)
    found = snapshot and gallery.mistakes(snapshot, access.has_role(request, Role.LEAD))
    return render(
        request, "evaluation/mistakes.html", {"dataset": dataset, "mistakes": found}
    )


@dataset_page
def download(request: HttpRequest, dataset: Dataset, suffix: str) -> HttpResponse:
    is_lead = access.has_role(request, Role.LEAD)
    if suffix == "json":
        response: HttpResponse = JsonResponse(reports.with_mistakes(dataset, is_lead))
    else:
        response = HttpResponse(report_pages.as_html(dataset, is_lead))
    response["Content-Disposition"] = str(
        content_disposition_header(True, f"{dataset.name}-quality.{suffix}")
    )
    return response


@require_POST
@dataset_page
def sample(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    asked = cleaned(SampleForm(request.POST))
    jobs.submit(dataset, Job.Kind.SAMPLE, signed_in(request), **asked)
    if asked["purpose"] == Purpose.RECORD_AUDIT:
        return redirect("record-audit", dataset.name)
    return redirect(
        f"{reverse('label', args=[dataset.name])}?purpose={asked['purpose']}"
    )
