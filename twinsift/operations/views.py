"""Routes for load balancers and for Prometheus.

None needs a session, and only the metrics name any data.
"""

import logging
import os

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from twinsift.operations import schema
from twinsift.operations.metrics import exposition

logger = logging.getLogger(__name__)


@login_not_required
@never_cache
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """The process answers.

    It touches nothing else, so that a database's outage restarts no web process.
    """
    return JsonResponse({"status": "ok"})


@login_not_required
@never_cache
@require_safe
def ready(request: HttpRequest) -> HttpResponse:
    """What pages need.

    The broker is not among it: jobs wait in the database until it is back.
    """
    checks = {
        "database": _is_database_ready(),
        "data_folder": os.access(settings.HOME, os.W_OK | os.X_OK),
    }
    is_ready = all(checks.values())
    return JsonResponse(
        {"status": "ok" if is_ready else "unavailable", **checks},
        status=200 if is_ready else 503,
    )


def _is_database_ready() -> bool:
    try:
        return not schema.pending()
    except Error as error:
        logger.warning("Not ready: the database cannot be used: %s", error)
        return False


@login_not_required
@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    given = request.headers.get("Authorization", "")
    if not settings.METRICS_TOKEN or not constant_time_compare(
        given, f"Bearer {settings.METRICS_TOKEN}"
    ):
        hint = (
            "Send the server's TWINSIFT_METRICS_TOKEN as: Authorization: Bearer TOKEN\n"
        )
        return HttpResponse(
            hint, "text/plain", status=401, headers={"WWW-Authenticate": "Bearer"}
        )
    return HttpResponse(exposition(), CONTENT_TYPE_PLAIN_0_0_4)


urlpatterns = [
    path("health/", health),
    path("ready/", ready),
    path("metrics/", metrics),
]
