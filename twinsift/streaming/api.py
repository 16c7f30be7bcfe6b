from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.api.base import DatasetView
from catalog.api.serializers import JobSerializer
from catalog.models import Job
from twinsift.streaming import streams


class ReplaySerializer(serializers.Serializer):
    model = serializers.IntegerField(
        min_value=0, max_value=2**31 - 1, help_text="0 is the self-trained one."
    )


@extend_schema(tags=["pipeline"])
class Replays(DatasetView):
    @extend_schema(request=ReplaySerializer, responses={202: JobSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Score and group every record with a model version, for the stream's replay
        topics.
        """
        asked = self.given(ReplaySerializer)
        streams.model_to_replay(self.dataset, asked["model"])
        return self.start(Job.Kind.REPLAY, **asked)


urlpatterns = [path("replays/", Replays.as_view())]
