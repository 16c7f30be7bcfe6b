"""What a request gets when it ends in an error."""

import sys
from collections.abc import Callable

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from catalog import errors

RETRY_SECONDS = 10


def refuse_nul_in_address(
    respond: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """PostgreSQL raises an error on a NUL, where SQLite finds nothing."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if "\0" in request.path:
            raise Http404
        return respond(request)

    return middleware


def server_error(request: HttpRequest) -> HttpResponse:
    outage = errors.describe_outage(sys.exception())
    cause = outage or _(
        "The server has logged the cause. What was saved before is safe."
    )
    status, headers = (
        (503, {"Retry-After": str(RETRY_SECONDS)}) if outage else (500, {})
    )
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": cause}, status=status, headers=headers)
    # Without the request, whose user would be read from the database.
    return HttpResponse(
        render_to_string("500.html", {"cause": cause}), status=status, headers=headers
    )
