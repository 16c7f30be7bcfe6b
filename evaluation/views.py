"""The Quality and Model pages."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.views import signed_in
from annotation.views.answers import entries
from catalog import jobs, model_versions
from catalog.models import Dataset, Job
from catalog.views.base import back, cleaned, dataset_page
from evaluation import audits, reports, tuning
from evaluation.forms import SampleForm, TargetForm
from evaluation.projections import Projection
from evaluation.training_labels import training_labels

MOST_WEIGHTY = 10


@dataset_page
def quality(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    snapshot = audits.current(dataset)
    context = {
        "dataset": dataset,
        "report": reports.report(dataset, snapshot),
        "can_top_up": dataset.audits.filter(run__number=dataset.generation).exists(),
        "proposal": dataset.proposals.filter(model=dataset.active_model).order_by("pk").last(),
    }
    if snapshot:
        run = snapshot.audit.run
        curve = [tuning.describe(point) for point in Projection(snapshot, run.model, run.method).points()]
        context |= {
            "audit": snapshot.audit,
            "curve": curve,
            "entries": entries(
                dataset, [snapshot.judgements[task.pk] for task in snapshot.weighty_tasks()[:MOST_WEIGHTY]]
            ),
        }
    return render(request, "evaluation/quality.html", context)


@dataset_page
def quality_summary(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    """The overview's card, loaded after the page because it reads the audit's files."""
    report = reports.report(dataset, audits.current(dataset))
    return render(request, "evaluation/summary.html", {"dataset": dataset, "report": report})


@dataset_page
def model_page(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    labels = list(training_labels(dataset).values())
    importance = dataset.active_model.importance if dataset.active_model else []
    context = {
        "dataset": dataset,
        "same": labels.count(True),
        "different": labels.count(False),
        "versions": dataset.model_versions.order_by("-number"),
        "importance": [(name, share, share / importance[0][1]) for name, share in importance],
    }
    return render(request, "evaluation/model.html", context)


@require_POST
@dataset_page
def sample(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    asked = cleaned(SampleForm(request.POST))
    jobs.submit(dataset, Job.Kind.SAMPLE, signed_in(request), **asked)
    return redirect(f"{reverse('label', args=[dataset.name])}?purpose={asked['purpose']}")


@require_POST
@dataset_page
def train(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    jobs.submit(dataset, Job.Kind.TRAIN, signed_in(request), then_run=True)
    return back(request, dataset)


@require_POST
@dataset_page
def activate(request: HttpRequest, dataset: Dataset, number: int) -> HttpResponse:
    model_versions.activate(dataset, number)
    jobs.submit(dataset, Job.Kind.RUN, signed_in(request))
    return back(request, dataset)


@require_POST
@dataset_page
def tune(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    has_target = request.POST.get("goal") == "precision"
    target = cleaned(TargetForm(request.POST))["percent"] / 100 if has_target else None
    jobs.submit(dataset, Job.Kind.TUNE, signed_in(request), min_precision=target)
    return back(request, dataset)


@require_POST
@dataset_page
def apply(request: HttpRequest, dataset: Dataset, proposal_id: int) -> HttpResponse:
    tuning.apply(dataset, get_object_or_404(dataset.proposals, pk=proposal_id))
    jobs.submit(dataset, Job.Kind.RUN, signed_in(request))
    messages.success(request, _("The threshold is now %(threshold)g.") % {"threshold": dataset.threshold})
    return back(request, dataset)
