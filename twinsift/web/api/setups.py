"""Moving a dataset's settings, rules and model."""

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.accounts.guards import signed_in
from catalog.api.serializers import DatasetSerializer
from catalog.models import Role
from evaluation import setups
from twinsift.web.api.records import ImportingView


class SetupFileSerializer(serializers.Serializer):
    file = serializers.FileField()


@extend_schema(tags=["datasets"])
class Setup(ImportingView):
    needs = Role.LEAD
    parser_classes = [MultiPartParser]

    @extend_schema(responses={(200, "application/json"): OpenApiTypes.OBJECT})
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """The settings, rules and active model as one file, with no record."""
        return setups.download(self.dataset)

    @extend_schema(request=SetupFileSerializer, responses=DatasetSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Use such a file from the next run on. For an admin, it creates the dataset if
        need be.
        """
        file = self.given(SetupFileSerializer)["file"]
        return Response(
            DatasetSerializer(setups.apply(name, file, signed_in(request))).data
        )
