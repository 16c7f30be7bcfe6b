from django.db import transaction
from django.db.models import OuterRef, Subquery
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.views import signed_in
from catalog import access, datasets, erasures, importing, jobs, photos, records, uploads
from catalog.api import serializers as shapes
from catalog.api.base import ApiView, DatasetView
from catalog.downloads import download
from catalog.explanations import explain_pair
from catalog.exporting import export_table
from catalog.files.reading import READING_OPTIONS, sheet_from_objects
from catalog.models import Job, Membership
from catalog.search import search


@extend_schema(tags=["datasets"])
class Datasets(ApiView):
    @extend_schema(operation_id="datasets_list", responses=shapes.DatasetSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listed(access.visible_datasets(request), shapes.DatasetSerializer)

    @extend_schema(request=shapes.NewDatasetSerializer, responses={201: shapes.DatasetSerializer})
    def post(self, request: Request) -> Response:
        """Create an empty dataset. Importing into a new name does this too. For admins."""
        access.require_creating(request)
        settings = self.given(shapes.NewDatasetSerializer)
        with transaction.atomic():
            dataset = datasets.create(settings.pop("name"))
            datasets.configure(dataset, **settings)
        return Response(shapes.DatasetSerializer(dataset).data, status.HTTP_201_CREATED)


@extend_schema(tags=["datasets"])
class OneDataset(DatasetView):
    @extend_schema(responses=shapes.DatasetSerializer)
    def get(self, request: Request, name: str) -> Response:
        return Response(shapes.DatasetSerializer(self.dataset).data)

    @extend_schema(request=shapes.SettingsSerializer, responses=shapes.DatasetSerializer)
    def patch(self, request: Request, name: str) -> Response:
        """Change settings, from the next run on."""
        datasets.configure(self.dataset, **self.given(shapes.SettingsSerializer))
        return self.get(request, name)

    @extend_schema(parameters=[shapes.DeletionSerializer], responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        """Delete the dataset with its records, answers and models, for good."""
        datasets.confirm(self.dataset, self.given(shapes.DeletionSerializer)["confirm"])
        datasets.delete(self.dataset)
        return Response(status=status.HTTP_204_NO_CONTENT)


class ImportingView(DatasetView):
    def admit(self, request: Request, name: str) -> None:
        # An admin's import may be what creates the dataset.
        if not (request.method == "POST" and access.may_create(request)):
            super().admit(request, name)


@extend_schema(tags=["records"])
class Imports(ImportingView):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=shapes.ImportSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        return self.listed(self.dataset.imports.order_by("-pk"), shapes.ImportSerializer)

    @extend_schema(request=shapes.FileImportSerializer, responses={201: shapes.ImportSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Add and update records from a file. For an admin, it creates the dataset if need be."""
        given, user = self.given(shapes.FileImportSerializer), signed_in(request)
        reading = {option: given.pop(option) for option in ("file", *READING_OPTIONS) if option in given}
        sheet = uploads.read_now(user=user, **reading)
        batch = importing.import_sheet(name, sheet, reading["file"].name, importing.Options(**given), user)
        return Response(shapes.ImportSerializer(batch).data, status.HTTP_201_CREATED)


@extend_schema(tags=["records"])
class Records(ImportingView):
    @extend_schema(parameters=[shapes.RecordQuerySerializer], responses=shapes.ListedRecordSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        asked = self.given(shapes.RecordQuerySerializer)
        lookups = {"id": "record__key", "source": "record__source"}
        live = Membership.objects.filter(record=OuterRef("record"), generation=self.dataset.generation)
        found = search(self.dataset, asked.pop("q")).filter(**{lookups[key]: asked[key] for key in asked})
        listed = found.select_related("record").annotate(cluster_id=Subquery(live.values("cluster")))
        return self.listed(listed.order_by("record_id"), shapes.ListedRecordSerializer)

    @extend_schema(request=shapes.RecordsImportSerializer, responses={201: shapes.ImportSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Add and update records, as with a file. Send values as strings to keep their spelling."""
        given = self.given(shapes.RecordsImportSerializer)
        sheet = sheet_from_objects(given.pop("records"))
        batch = importing.import_sheet(name, sheet, "API", importing.Options(**given), signed_in(request))
        return Response(shapes.ImportSerializer(batch).data, status.HTTP_201_CREATED)


@extend_schema(tags=["records"])
class Erasures(DatasetView):
    @extend_schema(request=shapes.ErasureSerializer, responses={202: shapes.JobSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Erase what records say, for good. The job is the run that clears them from the matcher's files."""
        given = self.given(shapes.ErasureSerializer)
        erasures.erase(self.dataset, [records.find(self.dataset, key, given["source"]) for key in given["ids"]])
        return self.start(Job.Kind.RUN)


@extend_schema(tags=["records"])
class Export(DatasetView):
    @extend_schema(parameters=[shapes.ExportQuerySerializer], responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """Every record that is not withdrawn, with its `cluster_id`."""
        asked = self.given(shapes.ExportQuerySerializer)
        table = export_table(self.dataset, asked.get("flagged"), asked["per_cluster"])
        return download(name, asked["type"], *table, raw=asked["raw"])


@extend_schema(tags=["records"])
class Photos(DatasetView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=shapes.PhotosSerializer, responses={201: shapes.PhotosSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Add the files that a photos column names."""
        with uploads.on_disk(self.given(shapes.PhotosSerializer)["file"], signed_in(request)) as archive:
            return Response(
                {"added": photos.add(self.dataset, archive.path, archive.file_name)}, status.HTTP_201_CREATED
            )


@extend_schema(tags=["clusters"])
class Explanation(DatasetView):
    @extend_schema(parameters=[shapes.PairQuerySerializer], responses=shapes.ExplanationSerializer)
    def get(self, request: Request, name: str) -> Response:
        """Why two records are, or are not, in one cluster."""
        pair = records.find_pair(self.dataset, **self.given(shapes.PairQuerySerializer))
        return Response(shapes.ExplanationSerializer(explain_pair(self.dataset, *pair)).data)


@extend_schema(tags=["runs"])
class Runs(DatasetView):
    @extend_schema(responses=shapes.RunSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        """The published runs, newest first."""
        runs = self.dataset.runs.exclude(published_at=None).select_related("model").order_by("-number")
        return self.listed(runs, shapes.RunSerializer)

    @extend_schema(request=shapes.NewRunSerializer, responses={202: shapes.JobSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Start a run. Follow it as a job."""
        return self.start(Job.Kind.RUN, **({"full": True} if self.given(shapes.NewRunSerializer)["full"] else {}))


@extend_schema(tags=["runs"])
class Jobs(DatasetView):
    @extend_schema(responses=shapes.JobSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        return self.listed(self.dataset.jobs.order_by("-pk"), shapes.JobSerializer)


@extend_schema(tags=["runs"])
class OneJob(DatasetView):
    @extend_schema(responses=shapes.JobSerializer)
    def get(self, request: Request, name: str, id: int) -> Response:
        return Response(shapes.JobSerializer(get_object_or_404(self.dataset.jobs, pk=id)).data)


@extend_schema(tags=["runs"])
class CancelJob(DatasetView):
    @extend_schema(request=None, responses=shapes.JobSerializer)
    def post(self, request: Request, name: str, id: int) -> Response:
        job = get_object_or_404(self.dataset.jobs, pk=id)
        jobs.cancel(job)
        return Response(shapes.JobSerializer(job).data)
