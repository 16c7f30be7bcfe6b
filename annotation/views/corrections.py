"""The forms that correct clusters."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from annotation import corrections
from annotation.corrections import master_list
from annotation.models import Judgement
from annotation.views.base import author, posted_groups
from annotation.views.clusters import compare_page, live_cluster
from catalog.clusters.generation import Generation
from catalog.datasets import access
from catalog.models import Dataset, Role
from catalog.views.base import dataset_page


def _seen(request: HttpRequest, field: str = "stamp") -> str:
    return request.POST.get(field, "")


@require_POST
@dataset_page(needs=Role.MODERATOR)
def confirm(request: HttpRequest, dataset: Dataset, number: int) -> HttpResponse:
    judgement = corrections.confirm(dataset, author(request), number, _seen(request))
    return _show_outcome(
        request, dataset, judgement, _("Confirmed: these records stay together.")
    )


@require_POST
@dataset_page(needs=Role.MODERATOR)
def split(request: HttpRequest, dataset: Dataset, number: int) -> HttpResponse:
    members = live_cluster(dataset, number).record_ids
    groups = (
        [[record] for record in members]
        if "all" in request.POST
        else posted_groups(request, members)
    )
    judgement = corrections.split(
        dataset, author(request), number, groups, _seen(request)
    )
    done = ngettext(
        "Split into %(count)s cluster.", "Split into %(count)s clusters.", len(groups)
    )
    done %= {"count": len(groups)}
    return _show_outcome(request, dataset, judgement, done, max(groups, key=len))


@require_POST
@dataset_page(needs=Role.MODERATOR)
def take_out(
    request: HttpRequest, dataset: Dataset, number: int, record: int
) -> HttpResponse:
    members = live_cluster(dataset, number).record_ids
    judgement = corrections.take_out(
        dataset, author(request), number, record, _seen(request)
    )
    done = _("Taken out: %(record)s.") % {"record": dataset.records.get(pk=record)}
    left_behind = [other for other in members if other != record]
    return _show_outcome(request, dataset, judgement, done, left_behind)


@dataset_page(needs=Role.MODERATOR)
def move(
    request: HttpRequest, dataset: Dataset, number: int, record: int, other: int
) -> HttpResponse:
    if request.method != "POST":
        return compare_page(request, dataset, number, other, record)
    stamps = _seen(request), _seen(request, "other_stamp")
    judgement = corrections.move(
        dataset, author(request), number, record, other, *stamps
    )
    done = _("Moved here: %(record)s.") % {"record": dataset.records.get(pk=record)}
    return _show_outcome(request, dataset, judgement, done, [record])


@dataset_page(needs=Role.MODERATOR)
def merge(
    request: HttpRequest, dataset: Dataset, number: int, other: int
) -> HttpResponse:
    if request.method != "POST":
        return compare_page(request, dataset, number, other)
    stamps = _seen(request), _seen(request, "other_stamp")
    return _show_outcome(
        request,
        dataset,
        corrections.merge(dataset, author(request), number, other, *stamps),
        _("Merged."),
    )


@require_POST
@dataset_page
def add_to_master_list(
    request: HttpRequest, dataset: Dataset, number: int
) -> HttpResponse:
    judgement = master_list.add(dataset, author(request), number, _seen(request))
    return _show_outcome(
        request, dataset, judgement, _("The master list has a new place.")
    )


def _show_outcome(
    request: HttpRequest,
    dataset: Dataset,
    judgement: Judgement,
    success: str,
    followed: list[int] | None = None,
) -> HttpResponse:
    """Goes on to the cluster of the `followed` records, or of the largest group."""
    if judgement.is_held and access.has_role(request, Role.LEAD):
        messages.warning(
            request,
            _("That contradicts an earlier decision. Undo the one that is wrong."),
        )
        return redirect("case", dataset.name, judgement.pk)
    if judgement.is_held:
        messages.warning(
            request,
            _(
                "That contradicts an earlier decision. It is saved, and a lead will "
                "decide."
            ),
        )
        return redirect("answers", dataset.name)
    messages.success(request, success)
    ids = Generation.live(dataset).ids_of(followed or max(judgement.groups, key=len))
    return (
        redirect("cluster", dataset.name, min(ids.values()))
        if ids
        else redirect("clusters", dataset.name)
    )
