"""A log line for each request."""

import logging
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

logger = logging.getLogger("twinsift.requests")

Handler = Callable[[HttpRequest], HttpResponse]


def log_requests(get_response: Handler) -> Handler:
    """With the route and not the address, which may hold a sign-in link or the words of a search."""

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
