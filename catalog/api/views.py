from django.db import transaction
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from catalog import datasets, erasures, jobs, records
from catalog.api import serializers as shapes
from catalog.api.base import ApiView, DatasetView
from catalog.datasets import access
from catalog.display.explanations import explain_pair
from catalog.exporting import download, export_table
from catalog.models import Job
from catalog.runs import overview
from catalog.views.clusters import picture


@extend_schema(tags=["datasets"])
class Datasets(ApiView):
    @extend_schema(
        operation_id="datasets_list", responses=shapes.DatasetSerializer(many=True)
    )
    def get(self, request: Request) -> Response:
        return self.listed(access.visible_datasets(request), shapes.DatasetSerializer)

    @extend_schema(
        request=shapes.NewDatasetSerializer, responses={201: shapes.DatasetSerializer}
    )
    def post(self, request: Request) -> Response:
        """Create an empty dataset.

        Importing into a new name does this too. For admins.
        """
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

    @extend_schema(
        request=shapes.SettingsSerializer, responses=shapes.DatasetSerializer
    )
    def patch(self, request: Request, name: str) -> Response:
        """Change settings, from the next run on."""
        datasets.configure(self.dataset, **self.given(shapes.SettingsSerializer))
        return self.get(request, name)

    @extend_schema(parameters=[shapes.DeletionSerializer], responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        """Delete the dataset with its records, answers and models, for good."""
        erasures.confirm_deletion(
            self.dataset, self.given(shapes.DeletionSerializer)["confirm"]
        )
        erasures.delete_dataset(self.dataset)
        return Response(status=status.HTTP_204_NO_CONTENT)


@extend_schema(tags=["records"])
class Export(DatasetView):
    @extend_schema(
        parameters=[shapes.ExportQuerySerializer],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """The records with their `cluster_id`, or the result as pairs of ids."""
        asked = self.given(shapes.ExportQuerySerializer)
        file_type, raw = asked.pop("type"), asked.pop("raw")
        return download(name, file_type, *export_table(self.dataset, **asked), raw=raw)


@extend_schema(tags=["records"])
class Sources(DatasetView):
    @extend_schema(responses=shapes.SourceSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        """Largest first."""
        rates = overview.rates_by_source(self.dataset)
        return self.listed(rates, shapes.SourceSerializer)


@extend_schema(tags=["records"])
class Photo(DatasetView):
    @extend_schema(
        parameters=[shapes.PhotoQuerySerializer],
        responses={(200, "image/jpeg"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """A record's photo, as moderators see it."""
        return picture(self.dataset, self.given(shapes.PhotoQuerySerializer)["of"])


@extend_schema(tags=["clusters"])
class Explanation(DatasetView):
    @extend_schema(
        parameters=[shapes.PairQuerySerializer], responses=shapes.ExplanationSerializer
    )
    def get(self, request: Request, name: str) -> Response:
        """Why two records are, or are not, in one cluster."""
        pair = records.find_pair(self.dataset, **self.given(shapes.PairQuerySerializer))
        return Response(
            shapes.ExplanationSerializer(explain_pair(self.dataset, *pair)).data
        )


@extend_schema(tags=["runs"])
class Runs(DatasetView):
    @extend_schema(responses=shapes.RunSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        """The published runs, newest first."""
        runs = (
            self.dataset.runs.exclude(published_at=None)
            .select_related("model")
            .order_by("-number")
        )
        return self.listed(runs, shapes.RunSerializer)

    @extend_schema(
        request=shapes.NewRunSerializer, responses={202: shapes.JobSerializer}
    )
    def post(self, request: Request, name: str) -> Response:
        """Start a run. Follow it as a job."""
        return self.start(
            Job.Kind.RUN,
            **({"full": True} if self.given(shapes.NewRunSerializer)["full"] else {}),
        )


@extend_schema(tags=["runs"])
class Jobs(DatasetView):
    @extend_schema(responses=shapes.JobSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        return self.listed(self.dataset.jobs.order_by("-pk"), shapes.JobSerializer)


@extend_schema(tags=["runs"])
class OneJob(DatasetView):
    @extend_schema(responses=shapes.JobSerializer)
    def get(self, request: Request, name: str, id: int) -> Response:
        return Response(
            shapes.JobSerializer(get_object_or_404(self.dataset.jobs, pk=id)).data
        )


@extend_schema(tags=["runs"])
class CancelJob(DatasetView):
    @extend_schema(request=None, responses=shapes.JobSerializer)
    def post(self, request: Request, name: str, id: int) -> Response:
        job = get_object_or_404(self.dataset.jobs, pk=id)
        jobs.cancel(job)
        return Response(shapes.JobSerializer(job).data)
