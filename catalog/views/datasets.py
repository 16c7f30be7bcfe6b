from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from catalog import datasets, jobs
from catalog.accounts.guards import signed_in
from catalog.datasets import access, sources
from catalog.errors import Refusal
from catalog.exporting import FILE_TYPES, download, export_table
from catalog.files.reading import READABLE
from catalog.imports import undoing
from catalog.models import Dataset, Job, Role
from catalog.runs import overview
from catalog.runs.findings import findings
from catalog.views import forms
from catalog.views.base import dataset_page, page_of
from dedup_engine.presets.places.wording import DEFAULT_STOP_WORDS
from dedup_engine.settings import Preset

MOST_SOURCES, MOST_LISTED = 12, 200


def dataset_list(request: HttpRequest) -> HttpResponse:
    listed = [
        (dataset, overview.totals(dataset))
        for dataset in access.visible_datasets(request)
    ]
    return render(
        request,
        "catalog/datasets.html",
        {"datasets": listed, "accept": ",".join(READABLE)},
    )


@dataset_page
def dataset_overview(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    run, totals = dataset.live_run, overview.totals(dataset)
    sizes = overview.cluster_sizes(dataset)
    most = max((count for _band, count in sizes), default=1)
    context = {
        "dataset": dataset,
        "run": run,
        "totals": totals,
        "duplicate_share": totals["duplicates"] / max(totals["records"], 1),
        "change": overview.change_since(run) if run else None,
        "needs_run": overview.needs_run(dataset, run),
        "findings": list(findings(run)) if run else [],
        "master_list": overview.master_list(dataset) if dataset.reference else None,
        "sizes": [(band, count, count / most) for band, count in sizes],
    }
    return render(request, "catalog/overview.html", context)


@dataset_page
def source_rates(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    """Apart from the overview, since it reads every record."""
    rates = overview.rates_by_source(dataset)
    context = {
        "dataset": dataset,
        "sources": rates[:MOST_SOURCES],
        "more_sources": len(rates[MOST_SOURCES:]),
    }
    return render(request, "catalog/source_rates.html", context)


@dataset_page
def data(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    context = {
        "dataset": dataset,
        "page": page_of(
            request, dataset.imports.select_related("user").order_by("-pk")
        ),
        "accept": ",".join(READABLE),
        "file_types": FILE_TYPES,
        "undoable": undoing.last(dataset),
        "sources": [
            (source, dataset.mappings.get(source))
            for source in sources.names(dataset, with_blank=True)[:MOST_LISTED]
        ],
    }
    return render(request, "catalog/data.html", context)


@dataset_page
def export(request: HttpRequest, dataset: Dataset) -> HttpResponseBase:
    shape, asked = request.GET.get("shape", "records"), request.GET
    per_cluster = "per_cluster" in asked or shape == "clusters"
    table = export_table(
        dataset,
        asked.get("flagged"),
        per_cluster,
        "records" if per_cluster else shape,
        asked.get("source"),
    )
    stem = dataset.name if shape == "records" else f"{dataset.name}-{shape}"
    return download(stem, asked.get("type", "csv"), *table, raw="raw" in asked)


@dataset_page(needs=Role.LEAD)
def dataset_settings(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    initial = {name: getattr(dataset, name) for name in forms.SettingsForm.base_fields}
    if dataset.preset == Preset.places:
        initial["stop_words"] = ", ".join(
            DEFAULT_STOP_WORDS if dataset.stop_words is None else dataset.stop_words
        )
    form = (
        forms.PlacesSettingsForm if "stop_words" in initial else forms.SettingsForm
    )(request.POST or None, initial=initial)
    kinds, rules = dataset.kinds | forms.chosen_kinds(request.POST), dataset.rules
    if form.is_bound:
        rules = {effect: request.POST.getlist(effect) for effect in forms.EFFECTS}
    if form.is_valid():
        try:
            datasets.configure(
                dataset, forms.chosen_kinds(request.POST), rules, **form.cleaned_data
            )
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            jobs.submit(dataset, Job.Kind.RUN, signed_in(request))
            messages.success(request, _("Settings saved."))
            return redirect(dataset)
    context = {
        "dataset": dataset,
        "form": form,
        "kinds": forms.KINDS,
        "sources": sources.names(dataset)[:MOST_LISTED],
        "effects": forms.EFFECTS.values(),
        "columns": [
            (
                name,
                kinds[name],
                [
                    (one, label, name in rules.get(one, ()))
                    for one, label in forms.EFFECTS.items()
                ],
            )
            for name in dataset.kinds
        ],
    }
    context["withdrawal"] = forms.RecordForm(auto_id="withdraw_%s")
    context["erasure"] = forms.ErasureForm()
    return render(request, "catalog/settings.html", context)
