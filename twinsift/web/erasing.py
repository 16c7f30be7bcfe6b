"""The forms that delete for good."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation import record_changes
from catalog import erasures, jobs, records
from catalog.accounts.guards import signed_in
from catalog.errors import Refusal
from catalog.models import Dataset, Job
from catalog.views import forms
from catalog.views.base import dataset_page


@require_POST
@dataset_page
def erase(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    form = forms.ErasureForm(request.POST)
    if not form.is_valid():
        raise Refusal(_("To erase a record, give its id and tick the box."))
    record = records.find(dataset, form.cleaned_data["id"], form.cleaned_data["source"])
    with transaction.atomic():
        messages.success(request, record_changes.erase(dataset, [record]))
        jobs.submit(dataset, Job.Kind.RUN, signed_in(request))
    return redirect("settings", dataset.name)


@require_POST
@dataset_page
def delete(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    erasures.confirm_deletion(dataset, request.POST.get("name"))
    erasures.delete_dataset(dataset)
    messages.success(
        request, _("Dataset %(name)s was deleted.") % {"name": dataset.name}
    )
    return redirect("datasets")
