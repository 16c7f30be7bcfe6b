"""Undoing an import, withdrawing, changing sources and columns, and moving a setup."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation import record_changes
from catalog import jobs, records
from catalog.accounts.guards import signed_in
from catalog.errors import Refusal
from catalog.imports import reshaping, undoing
from catalog.models import Dataset, Import, Job, Role
from catalog.views.base import chosen_file, cleaned, dataset_page
from catalog.views.forms import RecordForm
from evaluation import setups

ACTIONS: dict[str, Callable[..., Import]] = {
    "remove-source": reshaping.remove_source,
    "remove-column": reshaping.remove_column,
    "make-id": reshaping.make_id,
}


@require_POST
@dataset_page
def undo(request: HttpRequest, dataset: Dataset, import_id: int) -> HttpResponse:
    batch = record_changes.reshape(dataset, undoing.undo, import_id)
    return _done(request, dataset, _("Undone: %(what)s.") % {"what": batch.file_name})


@require_POST
@dataset_page
def reshape(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    action, name = ACTIONS.get(request.POST.get("action", "")), request.POST.get("name")
    if action is None or name is None:
        raise Refusal(_("Choose a source or a column first."))
    batch = record_changes.reshape(dataset, action, name, signed_in(request))
    return _done(request, dataset, f"{batch.file_name}.")


@require_POST
@dataset_page
def withdraw(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    given = cleaned(RecordForm(request.POST))
    found, user = (
        [records.find(dataset, given["id"], given["source"])],
        signed_in(request),
    )
    batch = record_changes.reshape(dataset, reshaping.withdraw, found, user)
    return _done(request, dataset, f"{batch.file_name}.")


@dataset_page(needs=Role.LEAD)
def setup(request: HttpRequest, dataset: Dataset) -> HttpResponseBase:
    if request.method != "POST":
        return setups.download(dataset)
    setups.apply(dataset.name, chosen_file(request), signed_in(request))
    return _done(request, dataset, _("The setup is in use."), "settings")


def _done(
    request: HttpRequest, dataset: Dataset, message: str, page: str = "data"
) -> HttpResponse:
    if dataset.records.filter(withdrawn=False).exists():
        jobs.submit(dataset, Job.Kind.RUN, signed_in(request))
    messages.success(request, message)
    return redirect(page, dataset.name)
