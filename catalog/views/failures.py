"""What a request gets when it ends in an error."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from catalog import outages

RETRY_SECONDS = 10


def server_error(request: HttpRequest) -> HttpResponse:
    outage = outages.describe(sys.exception())
    cause = outage or _("The server has logged the cause. What was saved before is safe.")
    status, headers = (503, {"Retry-After": str(RETRY_SECONDS)}) if outage else (500, {})
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": cause}, status=status, headers=headers)
    # Without the request, whose user would be read from the database.
    return HttpResponse(render_to_string("500.html", {"cause": cause}), status=status, headers=headers)
