"""What every page of a dataset shares."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, overload

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from catalog.accounts.guards import signed_in
from catalog.datasets import access
from catalog.errors import Refusal, in_words
from catalog.models import Dataset, Job
from dedup_engine.errors import EngineError

View = Callable[..., HttpResponseBase]

PAGE_SIZE = 30
MOST_ANNOUNCED = 3


@overload
def dataset_page(view: View) -> View: ...
@overload
def dataset_page(*, needs: access.Needs) -> Callable[[View], View]: ...
def dataset_page(view: View | None = None, *, needs: access.Needs | None = None) -> Any:
    """Gives the view its dataset, if the person's role is high enough (see
    `access.admit`).

    A refusal is shown on the page that the person came from.
    """
    if view is None:
        return partial(dataset_page, needs=needs)

    @wraps(view)
    def page(request: HttpRequest, name: str, **kwargs: Any) -> HttpResponseBase:
        dataset = access.admit(request, name, needs or {})
        if request.method == "GET" and not request.headers.get("HX-Request"):
            # Active jobs are read first: one that ends in between is then watched,
            # rather than missed.
            _announce_jobs(request, dataset, still_active=dataset.active_jobs)
        try:
            return view(request, dataset, **kwargs)
        except (Refusal, EngineError) as refusal:
            messages.error(request, in_words(refusal))
            return back(request, dataset)

    return page


def back(request: HttpRequest, dataset: Dataset) -> HttpResponseRedirect:
    referrer = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(referrer, {request.get_host()})
    would_loop = request.method == "GET" and referrer == request.build_absolute_uri()
    return HttpResponseRedirect(
        referrer if is_ours and not would_loop else dataset.get_absolute_url()
    )


def cleaned(form: forms.Form) -> dict[str, Any]:
    """The values of a small form, whose faults fit in one message."""
    if not form.is_valid():
        raise Refusal(
            " ".join(
                f"{field.label}: {error}" for field in form for error in field.errors
            )
        )
    return form.cleaned_data


def chosen_file(request: HttpRequest) -> UploadedFile:
    if "file" not in request.FILES:
        raise Refusal(_("Choose a file first."))
    return request.FILES.getlist("file")[0]


def page_of(request: HttpRequest, items: Any) -> Page:
    return Paginator(items, PAGE_SIZE).get_page(request.GET.get("page"))


def _announce_jobs(
    request: HttpRequest, dataset: Dataset, still_active: list[Job]
) -> None:
    ended = dataset.jobs.filter(user=signed_in(request), announced=False).exclude(
        state__in=Job.ACTIVE
    )
    jobs = [job for job in ended.order_by("pk") if job not in still_active]
    for job in jobs[-MOST_ANNOUNCED:]:
        level = {"done": messages.SUCCESS, "failed": messages.ERROR}.get(
            job.state, messages.INFO
        )
        messages.add_message(request, level, f"{job.get_kind_display()}: {job.message}")
    if jobs:
        ended.filter(pk__in=[job.pk for job in jobs]).update(announced=True)
