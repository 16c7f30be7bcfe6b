"""A file's way in: upload, preview, import."""

from itertools import islice
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from annotation import record_changes
from catalog import datasets, jobs
from catalog.accounts.guards import require_admin, signed_in
from catalog.datasets import access
from catalog.errors import Refusal
from catalog.files.reading import read_table
from catalog.files.sheet import Sheet
from catalog.imports import importing, uploads
from catalog.imports.layout import Layout
from catalog.imports.options import Options
from catalog.models import Dataset, Job, Role, Upload
from catalog.records import photos
from catalog.runs.findings import COLUMN_WARNINGS
from catalog.views import forms
from catalog.views.base import chosen_file, cleaned, dataset_page
from dedup_engine.schema import Kind, column_warnings
from dedup_engine.settings import Preset
from twinsift.web.import_form import ImportForm

EXAMPLES = 3
STATES = {
    "added": gettext_lazy("Added"),
    "updated": gettext_lazy("Updated"),
    "unchanged": gettext_lazy("Unchanged"),
    "withdrawn": gettext_lazy("Withdrawn"),
}


def _destination(request: HttpRequest, name: str | None) -> Dataset | None:
    """The dataset that the person may import into.

    With no name it is a new one, which takes an admin.
    """
    if name:
        return access.admit(request, name, Role.LEAD)
    require_admin(signed_in(request))
    return None


@require_POST
def upload(request: HttpRequest) -> HttpResponse:
    dataset = _destination(request, request.POST.get("dataset"))
    if "file" not in request.FILES:
        messages.error(request, _("Choose a file first."))
        return redirect(dataset or "datasets")
    return redirect(
        "preview",
        uploads.keep(request.FILES.getlist("file")[0], signed_in(request), dataset).pk,
    )


@require_POST
@dataset_page
def upload_photos(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    with uploads.on_disk(file := chosen_file(request)) as archive:
        count = photos.add(dataset, archive, file.name)
    jobs.submit(dataset, Job.Kind.RUN, signed_in(request))
    messages.success(request, _("Photos added: %(count)s.") % {"count": count})
    return redirect(dataset)


def preview(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    upload = Upload.objects.filter(pk=upload_id, user=signed_in(request)).first()
    if upload is None:
        messages.info(
            request,
            _(
                "That file has been imported already, or has waited too long. Upload "
                "it again."
            ),
        )
        return redirect("datasets")
    # The role may have gone since the upload.
    _destination(request, upload.dataset.name if upload.dataset else None)
    reading = forms.ReadingForm(request.GET)
    context: dict[str, Any] = {"upload": upload, "reading": reading}
    is_confirmed = request.method == "POST" and not request.headers.get("HX-Request")
    try:
        sheet = read_table(upload.path, name=upload.file_name, **cleaned(reading))
        form = ImportForm(request.POST or None, upload, sheet)
        context |= {"sheet": sheet, "form": form, "kinds": forms.ROLES + forms.KINDS}
        options = form.options()
        if is_confirmed and form.is_valid():
            name = form.cleaned_data.get("name", form.dataset.name)
            try:
                return _import(request, upload, sheet, name, options)
            except Refusal as refusal:
                context["refusal"] = str(refusal)
        _show(context, upload, sheet, form, options)
    except Refusal as refusal:
        context["refusal"] = str(refusal)
    is_refused = "refusal" in context and not request.headers.get("HX-Request")
    return render(
        request, "catalog/preview.html", context, status=400 if is_refused else 200
    )


def _show(
    context: dict[str, Any],
    upload: Upload,
    sheet: Sheet,
    form: ImportForm,
    options: Options,
) -> None:
    """The columns stay on the page even if the choices about them are refused."""
    dataset = form.dataset
    try:
        layout = importing.lay_out(dataset, sheet, upload.file_name, options)
    except Refusal:
        if sheet.rows:
            context["columns"] = _describe(
                Layout(dataset, sheet, Options()), form, options
            )
        raise
    context["columns"] = _describe(layout, form, options)
    context["preview"] = found = importing.preview(layout, options)
    context["states"] = [
        (label, getattr(found, state), found.examples[state])
        for state, label in STATES.items()
    ]
    context["keeps_suppliers_apart"] = (
        options.preset == Preset.products and not options.scope
    )


def _describe(
    layout: Layout, form: ImportForm, options: Options
) -> list[dict[str, Any]]:
    cells, stated = layout.sample, form.stated()
    kinds = {
        header: layout.kind_of.get(layout.mapping[header][0], "") for header in cells
    }
    content = {
        header: Kind(kind)
        for header, kind in kinds.items()
        if kind in forms.KINDS and not layout.mapping[header][1:]
    }
    warnings = column_warnings({header: cells[header] for header in content}, content)
    return [
        {
            "name": name,
            "kind": options.kinds.get(name, kinds[header]),
            "is_own": layout.mapping[header] == [header] or name in options.kinds,
            "is_new": layout.mapping[header][0] not in dict(layout.dataset.columns),
            "goes_to": " + ".join(layout.mapping[header]),
            "stated": stated.get(name),
            "examples": list(
                islice(filter(None, dict.fromkeys(cells[header])), EXAMPLES)
            ),
            "warning": COLUMN_WARNINGS.get(warnings.get(header, "")),
        }
        for name, header in zip(layout.sheet.columns, layout.headers, strict=True)
    ]


def _import(
    request: HttpRequest, upload: Upload, sheet: Sheet, name: str, options: Options
) -> HttpResponse:
    user = signed_in(request)
    with transaction.atomic():
        # Another tab may be importing the same upload.
        if not Upload.objects.filter(pk=upload.pk).delete()[0]:
            return redirect("preview", upload.pk)
        if upload.dataset is None:
            datasets.create(name)
        batch = record_changes.import_sheet(
            name, sheet, upload.file_name, options, user
        )
        jobs.submit(batch.dataset, Job.Kind.RUN, user)
    upload.path.unlink(missing_ok=True)
    messages.success(request, importing.summary(batch))
    return redirect(batch.dataset)
