from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Task
from catalog import records
from catalog.accounts.guards import signed_in
from catalog.api.base import DatasetView
from catalog.api.serializers import DatasetSerializer, JobSerializer, RecordSerializer
from catalog.datasets import access
from catalog.models import Job, Role
from evaluation import alerts, audits, reports, tuning
from evaluation.api import serializers as shapes
from evaluation.audits import planner, searches
from evaluation.audits.projections import Projection
from evaluation.models import Challenge, Watch
from evaluation.reports import gallery, report_pages
from evaluation.training import challenges, pins, trials
from evaluation.tuning import effects, switches
from evaluation.views.forms import WatchForm


def _is_lead(request: Request) -> bool:
    return access.has_role(request._request, Role.LEAD)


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
        return Response(
            shapes.ReportSerializer(
                reports.with_mistakes(self.dataset, _is_lead(request))
            ).data
        )


@extend_schema(tags=["reports"])
class ReportFile(DatasetView):
    @extend_schema(responses={(200, "text/html"): OpenApiTypes.STR})
    def get(self, request: Request, name: str) -> HttpResponse:
        """The report as one HTML file that needs nothing else."""
        disposition = str(content_disposition_header(True, f"{name}-quality.html"))
        html = report_pages.as_html(self.dataset, _is_lead(request))
        return HttpResponse(html, headers={"Content-Disposition": disposition})


@extend_schema(tags=["reports"])
class Curve(DatasetView):
    pagination_class = None

    @extend_schema(responses=shapes.PointSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        """Projected figures at each threshold.

        For a model newer than the audit, post to proposals/ first.
        """
        dataset, snapshot = self.dataset, audits.current(self.dataset)
        points = (
            tuning.curve(Projection(snapshot, dataset.active_model, dataset.method))
            if snapshot
            else []
        )
        return Response(shapes.PointSerializer(points, many=True).data)


@extend_schema(tags=["tasks"])
class Searches(DatasetView):
    needs = {"POST": Role.MODERATOR}
    pagination_class = None

    @extend_schema(
        request=shapes.SearchSerializer, responses=RecordSerializer(many=True)
    )
    def post(self, request: Request, name: str, id: str) -> Response:
        """Look for more duplicates of a record task's first record.

        Unsearched, recall is an upper bound.
        """
        task = get_object_or_404(self.dataset.tasks, token=id, kind=Task.Kind.RECORD)
        found = searches.look_for(
            task, signed_in(request), **self.given(shapes.SearchSerializer)
        )
        versions = records.current_versions(found)
        return Response(
            RecordSerializer([versions[record] for record in found], many=True).data
        )


@extend_schema(tags=["learning"])
class Models(DatasetView):
    @extend_schema(responses=shapes.ModelVersionSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        return self.listed(
            self.dataset.model_versions.order_by("-number"),
            shapes.ModelVersionSerializer,
        )

    @extend_schema(request=shapes.TrainSerializer, responses={202: JobSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Train a version, which becomes active if the gate lets it through."""
        return self.start(Job.Kind.TRAIN, **self.given(shapes.TrainSerializer))


@extend_schema(tags=["learning"])
class OneModel(DatasetView):
    @extend_schema(responses=shapes.ModelDetailSerializer)
    def get(self, request: Request, name: str, number: int) -> Response:
        """A version, with what it fixes and breaks."""
        challenge = get_object_or_404(
            Challenge, version__dataset=self.dataset, version__number=number
        )
        version, champion = challenge.version, challenge.champion
        fixes, breaks = challenges.fixes_and_breaks(challenge, _is_lead(request))
        pairs = {
            "fixes": fixes,
            "breaks": breaks,
            "broken_pins": challenges.broken_pins(challenge),
        }
        detail = {
            "version": version,
            "champion": champion.number if champion else 0,
            "settings": challenge.trained_under
            | {"kinds": dict(version.columns), "threshold": version.threshold},
            "importance": dict(version.importance),
            **{
                side: [pair.as_json() for pair in gallery.show(self.dataset, rows)]
                for side, rows in pairs.items()
            },
        }
        return Response(shapes.ModelDetailSerializer(detail).data)


@extend_schema(tags=["learning"])
class Pins(DatasetView):
    @extend_schema(responses=shapes.PinSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        return self.listed(
            self.dataset.pins.select_related("left", "right").order_by("pk"),
            shapes.PinSerializer,
        )

    @extend_schema(request=shapes.PinSerializer, responses={201: shapes.PinSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Have every new version checked on this pair."""
        given = self.given(shapes.PinSerializer)
        left, right = (
            records.find(self.dataset, **given[side]) for side in ("left", "right")
        )
        pin = pins.pin(self.dataset, left, right, given["same"])
        return Response(shapes.PinSerializer(pin).data, status.HTTP_201_CREATED)


@extend_schema(tags=["learning"])
class OnePin(DatasetView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, name: str, id: int) -> Response:
        get_object_or_404(self.dataset.pins, pk=id).delete()
        return Response(status=status.HTTP_204_NO_CONTENT)


@extend_schema(tags=["learning"])
class Activate(DatasetView):
    @extend_schema(request=None, responses=DatasetSerializer)
    def post(self, request: Request, name: str, number: int) -> Response:
        """Use a version and its thresholds from the next run on.

        Number 0 is the self-trained model.
        """
        switches.activate(self.dataset, number, signed_in(request))
        return Response(DatasetSerializer(self.dataset).data)


@extend_schema(tags=["learning"])
class Proposals(DatasetView):
    @extend_schema(responses=shapes.ProposalSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        return self.listed(
            self.dataset.proposals.order_by("-pk"), shapes.ProposalSerializer
        )

    @extend_schema(request=shapes.TuneSerializer, responses={202: JobSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Propose thresholds from the audit's answers."""
        return self.start(Job.Kind.TUNE, **self.given(shapes.TuneSerializer))


@extend_schema(tags=["learning"])
class Apply(DatasetView):
    @extend_schema(request=None, responses=DatasetSerializer)
    def post(self, request: Request, name: str, id: int) -> Response:
        """Use a proposal's thresholds from the next run on."""
        tuning.apply(
            self.dataset,
            get_object_or_404(self.dataset.proposals, pk=id),
            signed_in(request),
        )
        return Response(DatasetSerializer(self.dataset).data)


@extend_schema(tags=["learning"])
class Regroupings(DatasetView):
    @extend_schema(
        parameters=[shapes.RegroupingKindSerializer],
        responses=shapes.RegroupingSerializer(many=True),
    )
    def get(self, request: Request, name: str, id: int) -> Response:
        """The clusters that the newest proposal would merge, or split."""
        proposal = get_object_or_404(self.dataset.proposals, pk=id)
        kind = self.given(shapes.RegroupingKindSerializer)["kind"]
        page: Any = self.paginate_queryset(effects.regroupings(proposal, kind))  # type: ignore[arg-type]
        found = records.current_versions(part[0] for parts in page for part in parts)
        groups = [
            {
                "parts": [
                    {"record": found[pk].record, "size": size} for pk, size in parts
                ]
            }
            for parts in page
        ]
        return self.get_paginated_response(
            shapes.RegroupingSerializer(groups, many=True).data
        )


@extend_schema(tags=["learning"])
class Trials(DatasetView):
    @extend_schema(request=shapes.TrialSerializer, responses={202: JobSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Train a version under other settings.

        They go live only when it is activated.
        """
        return self.start(
            Job.Kind.TRAIN,
            trial=trials.changes(self.dataset, **self.given(shapes.TrialSerializer)),
        )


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

    @extend_schema(
        parameters=[shapes.MarginSerializer], responses=shapes.PlanSerializer(many=True)
    )
    def get(self, request: Request, name: str) -> Response:
        """The answers that precision and recall need, to be known to within some
        points.
        """
        plans = planner.plans(
            self.dataset, self.given(shapes.MarginSerializer)["points"] / 100
        )
        return Response(shapes.PlanSerializer(plans, many=True).data)


@extend_schema(tags=["reports"])
class Alerts(DatasetView):
    @extend_schema(responses=shapes.AlertSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        return self.listed(self.dataset.alerts.order_by("-pk"), shapes.AlertSerializer)


@extend_schema(tags=["reports"])
class Dismiss(DatasetView):
    @extend_schema(request=None, responses=shapes.AlertSerializer)
    def post(self, request: Request, name: str, id: int) -> Response:
        """Hide an alert. After a jump, that accepts the present state as ordinary."""
        alerts.dismiss(get_object_or_404(self.dataset.alerts, pk=id))
        return Response(shapes.AlertSerializer(self.dataset.alerts.get(pk=id)).data)


@extend_schema(tags=["reports"])
class Watching(DatasetView):
    needs = {"GET": Role.LEAD}  # a webhook's address is often its secret

    @extend_schema(responses=shapes.WatchSerializer)
    def get(self, request: Request, name: str) -> Response:
        """Schedules, targets and whom to tell."""
        return Response(shapes.WatchSerializer(Watch.of(self.dataset)).data)

    @extend_schema(request=shapes.WatchSerializer, responses=shapes.WatchSerializer)
    def patch(self, request: Request, name: str) -> Response:
        """Null, or an empty address, turns a part off."""
        watch = WatchForm.change(self.dataset, **self.given(shapes.WatchSerializer))
        return Response(shapes.WatchSerializer(watch).data)
