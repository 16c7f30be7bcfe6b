"""A lead's calls: how the team labels, how well, and taking a person's work back."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import team
from annotation.answers import retractions
from annotation.api.serializers import LabelSerializer, QueuedSerializer
from annotation.models import MOST_TEST_SHARE, Policy, Retraction
from annotation.team import doubts
from annotation.views.forms import RetractionForm
from catalog.accounts.guards import signed_in
from catalog.api.base import DatasetView
from catalog.models import Role
from catalog.views.base import cleaned


class TallySerializer(serializers.Serializer):
    hits = serializers.IntegerField()
    count = serializers.IntegerField()


class PersonSerializer(serializers.Serializer):
    username = serializers.CharField(source="user.username")
    answers = serializers.IntegerField()
    this_week = serializers.IntegerField()
    seconds = serializers.FloatField(allow_null=True, help_text="The week's median.")
    unsure = TallySerializer()
    agreement = TallySerializer()
    tests = TallySerializer()
    overruled = serializers.IntegerField()


class TeamSerializer(serializers.Serializer):
    pace = serializers.FloatField(allow_null=True, help_text="The median seconds.")
    alpha = serializers.FloatField(allow_null=True, help_text="Krippendorff's.")
    answered_twice = serializers.IntegerField()
    fit_for_tests = serializers.IntegerField()
    people = PersonSerializer(many=True)


class PolicySerializer(serializers.ModelSerializer):
    class Meta:
        model = Policy
        fields = ["overlap_share", "test_share", "guidelines"]
        extra_kwargs = {
            "overlap_share": {"min_value": 0, "max_value": 1},
            "test_share": {"min_value": 0, "max_value": MOST_TEST_SHARE},
        }

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if any(value != value for value in attrs.values()):
            raise serializers.ValidationError("Give a finite number.")
        return attrs


class RetractionSerializer(serializers.ModelSerializer):
    id = serializers.CharField(read_only=True, allow_null=True)
    person = serializers.CharField()
    lead = serializers.CharField(read_only=True)
    labels = serializers.ListField(
        source="judgement_ids", child=serializers.CharField(), read_only=True
    )

    class Meta:
        model = Retraction
        fields = ["id", "person", "first", "last", "labels", "lead", "undone_at"]
        read_only_fields = ["undone_at"]


class DoubtSerializer(serializers.Serializer):
    answer = LabelSerializer(source="judgement")
    score = serializers.FloatField()
    queued = serializers.BooleanField(source="is_queued")


@extend_schema(tags=["team"])
class Figures(DatasetView):
    needs = Role.LEAD

    @extend_schema(responses=TeamSerializer)
    def get(self, request: Request, name: str) -> Response:
        """How fast and how consistently people label."""
        return Response(TeamSerializer(team.report(self.dataset)).data)


@extend_schema(tags=["team"], request=PolicySerializer, responses=PolicySerializer)
class TeamPolicy(DatasetView):
    def get(self, request: Request, name: str) -> Response:
        """The guidelines, and the shares of second opinions and tests."""
        return Response(PolicySerializer(Policy.of(self.dataset)).data)

    def patch(self, request: Request, name: str) -> Response:
        given = self.given(PolicySerializer)
        Policy.objects.update_or_create(dataset=self.dataset, defaults=given)
        return self.get(request, name)


@extend_schema(tags=["team"])
class Doubted(DatasetView):
    needs = Role.LEAD

    @extend_schema(responses=DoubtSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        """The labels that the other evidence contradicts."""
        return self.listed(doubts.doubted(self.dataset), DoubtSerializer)

    @extend_schema(request=None, responses=QueuedSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Ask again about those that are not queued yet."""
        return Response({"queued": doubts.ask_again(self.dataset)})


@extend_schema(tags=["team"])
class Retractions(DatasetView):
    needs = Role.LEAD

    @extend_schema(responses=RetractionSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        made = self.dataset.retractions.select_related("person", "lead")
        return self.listed(made.order_by("-pk"), RetractionSerializer)

    @extend_schema(
        request=RetractionSerializer,
        responses=dict.fromkeys((200, 201), RetractionSerializer),
    )
    def post(self, request: Request, name: str) -> Response:
        """Take back what a person said from one day to another, in UTC.

        200: there was nothing.
        """
        given = cleaned(RetractionForm(self.dataset, self.given(RetractionSerializer)))
        made = retractions.retract(self.dataset, signed_in(request), **given)
        code = status.HTTP_201_CREATED if made.pk else status.HTTP_200_OK
        return Response(RetractionSerializer(made).data, code)


@extend_schema(tags=["team"])
class UndoRetraction(DatasetView):
    @extend_schema(request=None, responses=RetractionSerializer)
    def post(self, request: Request, name: str, id: int) -> Response:
        made = get_object_or_404(self.dataset.retractions, pk=id)
        retractions.undo(self.dataset, made, signed_in(request))
        made.refresh_from_db()
        return Response(RetractionSerializer(made).data)
