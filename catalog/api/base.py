"""What all API views share."""

from typing import Any

from django.core.exceptions import RequestDataTooBig
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import generics, serializers, status, views
from rest_framework.request import Request
from rest_framework.response import Response

from catalog import jobs
from catalog.accounts.guards import signed_in
from catalog.api.conventions import refuse_unknown
from catalog.api.serializers import JobSerializer
from catalog.datasets import access
from catalog.errors import Refusal, in_words
from catalog.models import Dataset, Job
from dedup_engine.errors import EngineError


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal | EngineError):
        return Response({"detail": in_words(error)}, status.HTTP_400_BAD_REQUEST)
    if isinstance(error, RequestDataTooBig):
        detail = "The request is too large. Send fewer items at a time, or a file."
        return Response({"detail": detail}, status.HTTP_413_REQUEST_ENTITY_TOO_LARGE)
    return views.exception_handler(error, context)


class ApiView(generics.GenericAPIView):
    def given(self, serializer: type[serializers.Serializer]) -> dict[str, Any]:
        """The checked body of the request, or its query if it is a GET or a DELETE."""
        has_body = self.request.method not in ("GET", "HEAD", "DELETE")
        data = self.request.data if has_body else self.request.query_params.dict()
        checked = serializer(data=data)
        refuse_unknown(checked, data, "csrfmiddlewaretoken", "page", "page_size")
        checked.is_valid(raise_exception=True)
        return checked.validated_data

    def listed(
        self, items: Any, serializer: type[serializers.BaseSerializer]
    ) -> Response:
        page, context = self.paginate_queryset(items), {"request": self.request}
        return self.get_paginated_response(
            serializer(page, many=True, context=context).data
        )


class DatasetView(ApiView):
    """Has its dataset, if the caller's role is high enough (see `access.admit`)."""

    needs: access.Needs = {}
    dataset: Dataset

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.admit(request, kwargs["name"])

    def admit(self, request: Request, name: str) -> None:
        self.dataset = access.admit(request._request, name, self.needs)

    def start(self, kind: Job.Kind, **arguments: Any) -> Response:
        job = jobs.submit(self.dataset, kind, signed_in(self.request), **arguments)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "catalog.accounts.tokens.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
