"""Alerts, and what the scheduler does for a dataset."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from catalog.models import Dataset
from catalog.views.base import back, dataset_page
from evaluation import alerts
from evaluation.models import DecisionHook, Watch
from evaluation.views.forms import WatchForm

SHOWN_ALERTS = 30


@dataset_page
def page(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    form = WatchForm(request.POST or None, instance=Watch.of(dataset))
    if form.is_valid():
        form.save()
        messages.success(request, _("Saved."))
        return redirect("watching", dataset.name)
    context = {
        "dataset": dataset,
        "form": form,
        "hook": DecisionHook.objects.filter(dataset=dataset).first(),
        "can_mail": bool(settings.EMAIL_HOST),
        "history": [
            (alert, alerts.sentences(alert))
            for alert in dataset.alerts.order_by("-pk")[:SHOWN_ALERTS]
        ],
    }
    return render(request, "evaluation/watching.html", context)


@require_POST
@dataset_page
def dismiss(request: HttpRequest, dataset: Dataset, alert_id: int) -> HttpResponse:
    alerts.dismiss(get_object_or_404(dataset.alerts, pk=alert_id))
    return back(request, dataset)
