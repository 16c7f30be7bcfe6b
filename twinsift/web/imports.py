"""A file's way in: upload, preview, import."""

from itertools import islice
from pathlib import PurePath
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation import record_changes
from catalog import datasets, jobs
from catalog.accounts.guards import require_admin, signed_in
from catalog.datasets import access, columns
from catalog.errors import Refusal
from catalog.files.reading import read_table
from catalog.files.sheet import Sheet
from catalog.imports import importing, uploads
from catalog.models import Dataset, Job, Role, Upload
from catalog.records import photos
from catalog.runs.findings import COLUMN_WARNINGS
from catalog.views import forms
from catalog.views.base import chosen_file, cleaned, dataset_page
from dedup_engine.schema import Kind, column_warnings

EXAMPLES = 3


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
    with uploads.on_disk(chosen_file(request), signed_in(request)) as archive:
        count = photos.add(dataset, archive.path, archive.file_name)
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
    form = forms.ImportForm(request.POST or None, initial=_initial(upload))
    if upload.dataset:
        form.fields["name"].disabled = True
    else:
        del form.fields["replace_source"], form.fields["force"]
    context: dict[str, Any] = {
        "upload": upload,
        "reading": reading,
        "form": form,
        "kinds": forms.ROLES + forms.KINDS,
    }
    try:
        sheet = read_table(upload.path, name=upload.file_name, **cleaned(reading))
        context |= {
            "sheet": sheet,
            "columns": _describe(upload, sheet, forms.chosen_kinds(request.POST)),
        }
        if form.is_valid():
            return _import(request, upload, sheet, form.cleaned_data)
    except Refusal as refusal:
        context["refusal"] = str(refusal)
    return render(
        request,
        "catalog/preview.html",
        context,
        status=400 if "refusal" in context else 200,
    )


def _initial(upload: Upload) -> dict[str, Any]:
    if upload.dataset:
        return {
            name: getattr(upload.dataset, name)
            for name in ("name", "preset", "scope", "reference")
        }
    return {"name": datasets.free_name(PurePath(upload.file_name).stem)}


def _describe(
    upload: Upload, sheet: Sheet, chosen: dict[str, str]
) -> list[dict[str, Any]]:
    layout = columns.lay_out(
        sheet, upload.dataset.columns if upload.dataset else [], {}
    )
    kinds = dict(zip(sheet.columns, layout.kinds, strict=True)) | chosen
    cells = {
        name: [row[at] for row in sheet.rows] for at, name in enumerate(sheet.columns)
    }
    content = {name: Kind(kinds[name]) for name in cells if kinds[name] in forms.KINDS}
    warnings = column_warnings({name: cells[name] for name in content}, content)
    return [
        {
            "name": name,
            "kind": kinds[name],
            "examples": list(
                islice(filter(None, dict.fromkeys(cells[name])), EXAMPLES)
            ),
            "warning": COLUMN_WARNINGS.get(warnings.get(name, "")),
        }
        for name in cells
    ]


def _import(
    request: HttpRequest, upload: Upload, sheet: Sheet, given: dict[str, Any]
) -> HttpResponse:
    user, name = signed_in(request), given.pop("name")
    options = importing.Options(kinds=forms.chosen_kinds(request.POST), **given)
    with transaction.atomic():
        if upload.dataset is None:
            datasets.create(name)
        batch = record_changes.import_sheet(
            name, sheet, upload.file_name, options, user
        )
        jobs.submit(batch.dataset, Job.Kind.RUN, user)
    uploads.discard(upload)
    messages.success(request, importing.summary(batch))
    for note in batch.notes[len(sheet.notes) :]:
        messages.warning(request, note)
    return redirect(batch.dataset)
