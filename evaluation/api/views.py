from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.views import signed_in
from catalog.api.base import DatasetView
from catalog.api.serializers import DatasetSerializer, JobSerializer
from catalog.models import Job
from evaluation import audits, planner, reports, switches, trials, tuning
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
        switches.activate(self.dataset, number, signed_in(request))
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
        tuning.apply(self.dataset, get_object_or_404(self.dataset.proposals, pk=id), signed_in(request))
        return Response(DatasetSerializer(self.dataset).data)


@extend_schema(tags=["learning"])
class Trials(DatasetView):
    @extend_schema(request=shapes.TrialSerializer, responses={202: JobSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Train a version under other settings. They go live only when it is activated."""
        return self.start(Job.Kind.TRAIN, trial=trials.changes(self.dataset, **self.given(shapes.TrialSerializer)))


@extend_schema(tags=["learning"])
class Rollback(DatasetView):
    @extend_schema(request=None, responses=DatasetSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Take back the last change of model or thresholds, from the next run on."""
        switches.roll_back(self.dataset)
        return Response(DatasetSerializer(self.dataset).data)


@extend_schema(tags=["reports"])
class Plans(DatasetView):
    pagination_class = None

    @extend_schema(parameters=[shapes.MarginSerializer], responses=shapes.PlanSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        """The answers that precision and recall need, to be known to within some points."""
        plans = planner.plans(self.dataset, self.given(shapes.MarginSerializer)["points"] / 100)
        return Response(shapes.PlanSerializer(plans, many=True).data)


@extend_schema(tags=["reports"])
class Alerts(DatasetView):
    @extend_schema(responses=shapes.AlertSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        return self.listed(self.dataset.alerts.order_by("-pk"), shapes.AlertSerializer)
