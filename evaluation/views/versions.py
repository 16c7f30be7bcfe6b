"""Model versions, what each fixes and breaks, pins, and trials of settings."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from catalog import jobs, records
from catalog.accounts.guards import signed_in
from catalog.datasets import access
from catalog.models import Dataset, Job, Role
from catalog.runs import model_versions
from catalog.views import forms
from catalog.views.base import back, cleaned, dataset_page
from evaluation.models import Challenge
from evaluation.reports import gallery
from evaluation.training import challenges, pins, trials
from evaluation.training.training_labels import training_labels
from evaluation.tuning import switches
from evaluation.views.forms import PinForm, TrialForm

MOST_SHOWN = 25


@dataset_page
def model_page(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    labels, run = list(training_labels(dataset).values()), dataset.live_run
    context = {
        "dataset": dataset,
        "same": labels.count(True),
        "different": labels.count(False),
        "versions": dataset.model_versions.select_related("challenge").order_by(
            "-number"
        ),
        "importance": model_versions.importance(
            dataset.active_model, run.evidence_folder
        )
        if run
        else [],
        "switch": switches.last(dataset),
        "pins": dataset.pins.select_related("left", "right").order_by("pk"),
        "pin_form": PinForm(),
        "trial_form": TrialForm(None, dataset),
        "kinds": forms.KINDS,
        "roles": forms.ROLES,
    }
    return render(request, "evaluation/model.html", context)


@dataset_page
def version_page(request: HttpRequest, dataset: Dataset, number: int) -> HttpResponse:
    challenge = get_object_or_404(
        Challenge, version__dataset=dataset, version__number=number
    )
    fixed, broken = challenges.fixes_and_breaks(
        challenge, access.has_role(request, Role.LEAD)
    )
    context = {
        "dataset": dataset,
        "version": challenge.version,
        "challenge": challenge,
        "importance": model_versions.importance(challenge.version, dataset.folder),
        "sides": [
            (_("What it fixes"), len(fixed), gallery.show(dataset, fixed[:MOST_SHOWN])),
            (
                _("What it breaks"),
                len(broken),
                gallery.show(dataset, broken[:MOST_SHOWN]),
            ),
        ],
        "pins_right": sum(pin[4] for pin in challenge.pins),
        "broken_pins": gallery.show(dataset, challenges.broken_pins(challenge)),
    }
    return render(request, "evaluation/version.html", context)


@require_POST
@dataset_page
def train(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    jobs.submit(dataset, Job.Kind.TRAIN, signed_in(request), then_run=True)
    return back(request, dataset)


@require_POST
@dataset_page
def try_settings(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    trial = trials.changes(
        dataset,
        forms.chosen_kinds(request.POST),
        **cleaned(TrialForm(request.POST, dataset)),
    )
    jobs.submit(dataset, Job.Kind.TRAIN, signed_in(request), trial=trial)
    return redirect("model", dataset.name)


@require_POST
@dataset_page
def activate(request: HttpRequest, dataset: Dataset, number: int) -> HttpResponse:
    switches.activate(dataset, number, signed_in(request))
    jobs.submit(dataset, Job.Kind.RUN, signed_in(request))
    return back(request, dataset)


@require_POST
@dataset_page
def pin(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    given = cleaned(PinForm(request.POST))
    same = given.pop("same")
    pins.pin(dataset, *records.find_pair(dataset, **given), same)
    messages.success(request, _("Pinned. Every new version is checked on this pair."))
    return back(request, dataset)


@require_POST
@dataset_page
def unpin(request: HttpRequest, dataset: Dataset, pin_id: int) -> HttpResponse:
    dataset.pins.filter(pk=pin_id).delete()
    return back(request, dataset)
