"""Listing, importing and erasing records."""

from django.db.models import OuterRef, Subquery
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import record_changes
from catalog import records
from catalog.accounts.guards import signed_in
from catalog.api import serializers as shapes
from catalog.api.base import DatasetView
from catalog.datasets import access
from catalog.files.objects import sheet_from_objects
from catalog.files.reading import READING_OPTIONS
from catalog.imports import importing, uploads
from catalog.models import Job, Membership
from catalog.records import photos
from catalog.records.search import search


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
        return self.listed(
            self.dataset.imports.order_by("-pk"), shapes.ImportSerializer
        )

    @extend_schema(
        request=shapes.FileImportSerializer, responses={201: shapes.ImportSerializer}
    )
    def post(self, request: Request, name: str) -> Response:
        """Add and update records from a file.

        For an admin, it creates the dataset if need be.
        """
        given, user = self.given(shapes.FileImportSerializer), signed_in(request)
        reading = {
            option: given.pop(option)
            for option in ("file", *READING_OPTIONS)
            if option in given
        }
        sheet = uploads.read_now(user=user, **reading)
        batch = record_changes.import_sheet(
            name, sheet, reading["file"].name, importing.Options(**given), user
        )
        return Response(shapes.ImportSerializer(batch).data, status.HTTP_201_CREATED)


@extend_schema(tags=["records"])
class Records(ImportingView):
    @extend_schema(
        parameters=[shapes.RecordQuerySerializer],
        responses=shapes.ListedRecordSerializer(many=True),
    )
    def get(self, request: Request, name: str) -> Response:
        asked = self.given(shapes.RecordQuerySerializer)
        lookups = {"id": "record__key", "source": "record__source"}
        live = Membership.objects.filter(
            record=OuterRef("record"), generation=self.dataset.generation
        )
        found = search(self.dataset, asked.pop("q")).filter(
            **{lookups[key]: asked[key] for key in asked}
        )
        listed = found.select_related("record").annotate(
            cluster_id=Subquery(live.values("cluster"))
        )
        return self.listed(listed.order_by("record_id"), shapes.ListedRecordSerializer)

    @extend_schema(
        request=shapes.RecordsImportSerializer, responses={201: shapes.ImportSerializer}
    )
    def post(self, request: Request, name: str) -> Response:
        """Add and update records, as with a file.

        Send values as strings to keep their spelling.
        """
        given = self.given(shapes.RecordsImportSerializer)
        sheet = sheet_from_objects(given.pop("records"))
        batch = record_changes.import_sheet(
            name, sheet, "API", importing.Options(**given), signed_in(request)
        )
        return Response(shapes.ImportSerializer(batch).data, status.HTTP_201_CREATED)


@extend_schema(tags=["records"])
class Erasures(DatasetView):
    @extend_schema(
        request=shapes.ErasureSerializer, responses={202: shapes.JobSerializer}
    )
    def post(self, request: Request, name: str) -> Response:
        """Erase what records say, for good.

        The job is the run that clears them from the matcher's files.
        """
        given = self.given(shapes.ErasureSerializer)
        record_changes.erase(
            self.dataset,
            [records.find(self.dataset, key, given["source"]) for key in given["ids"]],
        )
        return self.start(Job.Kind.RUN)


@extend_schema(tags=["records"])
class Photos(DatasetView):
    parser_classes = [MultiPartParser]

    @extend_schema(
        request=shapes.PhotosSerializer, responses={201: shapes.PhotosSerializer}
    )
    def post(self, request: Request, name: str) -> Response:
        """Add the files that a photos column names."""
        with uploads.on_disk(
            self.given(shapes.PhotosSerializer)["file"], signed_in(request)
        ) as archive:
            return Response(
                {"added": photos.add(self.dataset, archive.path, archive.file_name)},
                status.HTTP_201_CREATED,
            )
