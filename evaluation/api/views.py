from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from catalog import model_versions
from catalog.api.base import DatasetView
from catalog.api.serializers import DatasetSerializer, JobSerializer
from catalog.models import Job
from evaluation import audits, reports, tuning
from evaluation.api import serializers as shapes


@extend_schema(tags=["tasks"])
class Samples(DatasetView):
    @extend_schema(request=shapes.SampleSerializer, responses={202: JobSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Queue training or audit tasks."""
        return self.start(Job.Kind.SAMPLE, **self.given(shapes.SampleSerializer))


@extend_schema(tags=["reports"])
class Report(DatasetView):
    @extend_schema(responses=shapes.ReportSerializer)
    def get(self, request: Request, name: str) -> Response:
        """Quality by the latest audit. A figure that was not measured is null."""
        return Response(shapes.ReportSerializer(reports.report(self.dataset, audits.current(self.dataset))).data)


@extend_schema(tags=["learning"])
class Models(DatasetView):
    @extend_schema(responses=shapes.ModelVersionSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        return self.listed(self.dataset.model_versions.order_by("-number"), shapes.ModelVersionSerializer)

    @extend_schema(request=shapes.TrainSerializer, responses={202: JobSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Train a version, which becomes active unless it is worse."""
        return self.start(Job.Kind.TRAIN, **self.given(shapes.TrainSerializer))


@extend_schema(tags=["learning"])
class Activate(DatasetView):
    @extend_schema(request=None, responses=DatasetSerializer)
    def post(self, request: Request, name: str, number: int) -> Response:
        """Use a version and its thresholds from the next run on. Number 0 is the self-trained model."""
        model_versions.activate(self.dataset, number)
        return Response(DatasetSerializer(self.dataset).data)


@extend_schema(tags=["learning"])
class Proposals(DatasetView):
    @extend_schema(responses=shapes.ProposalSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        return self.listed(self.dataset.proposals.order_by("-pk"), shapes.ProposalSerializer)

    @extend_schema(request=shapes.TuneSerializer, responses={202: JobSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Propose thresholds from the audit's answers."""
        return self.start(Job.Kind.TUNE, **self.given(shapes.TuneSerializer))


@extend_schema(tags=["learning"])
class Apply(DatasetView):
    @extend_schema(request=None, responses=DatasetSerializer)
    def post(self, request: Request, name: str, id: int) -> Response:
        """Use a proposal's thresholds from the next run on."""
        tuning.apply(self.dataset, get_object_or_404(self.dataset.proposals, pk=id))
        return Response(DatasetSerializer(self.dataset).data)
