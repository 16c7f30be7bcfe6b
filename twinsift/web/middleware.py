"""What every request passes: the sign-in, and a log line."""

import logging
import time
from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from catalog.accounts import submissions


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(  # type: ignore[override]
        self, request: HttpRequest, view_func: Callable[..., Any]
    ) -> HttpResponse:
        if request.headers.get("HX-Request"):
            # The page says so, and keeps what is typed on it.
            return HttpResponse(status=401)
        if request.method != "POST":
            return super().handle_no_permission(request, view_func)
        # A form's address may take nothing but a POST, so the way back is to its page.
        if page := _own_page(request):
            submissions.keep_unsent(request)
        return redirect_to_login(page or reverse("datasets"))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in, also in another tab, outdates the tokens of open pages."""
    page, author = _own_page(request), request.POST.get("author")
    is_theirs = not request.user.is_authenticated or author == str(request.user.pk)
    if page and author and is_theirs:
        submissions.keep_unsent(request)
        return HttpResponseRedirect(page)
    return render(request, "403_csrf.html", status=403)


def _own_page(request: HttpRequest) -> str:
    """The page that a request came from, unless that is on another site."""
    referrer = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(referrer, {request.get_host()})
    return referrer if is_ours else ""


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
