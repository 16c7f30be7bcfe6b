"""What every request passes: the sign-in, and a log line."""

import logging
import time
from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse
from django_htmx.http import HttpResponseClientRefresh


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(  # type: ignore[override]
        self, request: HttpRequest, view_func: Callable[..., Any]
    ) -> HttpResponse:
        if request.headers.get("HX-Request"):
            # A redirect would put the sign-in form inside the part of the page that
            # asked.
            return HttpResponseClientRefresh()
        return super().handle_no_permission(request, view_func)


logger = logging.getLogger("twinsift.requests")

Handler = Callable[[HttpRequest], HttpResponse]


def log_requests(get_response: Handler) -> Handler:
    """With the route and not the address, which may hold a sign-in link or the words of
    a search.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        response = get_response(request)
        if logger.isEnabledFor(logging.INFO):
            match = request.resolver_match
            facts = {
                "method": request.method,
                "route": f"/{match.route}" if match else None,
                "dataset": match.kwargs.get("name") if match else None,
                "status": response.status_code,
                "seconds": round(time.perf_counter() - started, 4),
            }
            logger.info("%(method)s %(route)s %(status)s", facts, extra=facts)
        return response

    return middleware
