"""A form that is sent twice, by a double click or a reload, acts once.

A form is known by its sender, its address and its fields, among which the masked CSRF
token differs with each page that is drawn.
"""

import json
import secrets
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any, cast

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from catalog.accounts.models import Submission

KEPT_FOR, POLL_SECONDS = timedelta(days=14), 0.1
# After this long, the first request is taken to have died with its process.
LONGEST = timedelta(minutes=2)
TYPED, MOST_TYPED = "typed", 500_000


class ActOnce:
    def __init__(self, respond: Callable[[HttpRequest], HttpResponse]) -> None:
        self.respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.respond(request)
        is_redirect = response.status_code == 302
        is_refused = is_redirect and request.method == "POST" and _has_error(request)
        if is_refused:
            _keep_typed(request, str(request.user.pk))
        if digest := getattr(request, "submission", None):
            row = Submission.objects.filter(digest=digest)
            if (is_redirect and not is_refused) or getattr(
                request, "shows_secret", False
            ):
                # The browser drops this response, and shows the messages with the next.
                cast(Any, messages.get_messages(request)).update(response)
                request.session.save()
                row.update(is_done=True, location=response.get("Location", ""))
            else:
                row.delete()
        return response

    def process_view(self, request: HttpRequest, *_view: Any) -> HttpResponse | None:
        if not _is_form(request):
            return None
        digest = _digest(request, "submission")
        while True:
            row, is_first = Submission.objects.get_or_create(digest=digest)
            if is_first:
                cast(Any, request).submission = digest
                return None
            if row.is_done:
                cast(Any, request).is_repeat = True
                return HttpResponseRedirect(row.location) if row.location else None
            if row.created_at < timezone.now() - LONGEST:
                row.delete()
            time.sleep(POLL_SECONDS)


def is_repeat(request: HttpRequest) -> bool:
    """Then a view that shows a secret must show it again, and do nothing."""
    return getattr(request, "is_repeat", False)


def secret_seed(request: HttpRequest) -> bytes:
    """Random bytes that a repeat gets too, so that a secret can be shown again although
    it is stored nowhere.
    """
    cast(Any, request).shows_secret = True
    if not _is_form(request):
        return secrets.token_bytes(32)
    return bytes.fromhex(_digest(request, "secret"))


def typed(request: HttpRequest) -> dict[str, Any]:
    """A context processor: what a refused or unsent form held, to be put back."""

    def taken() -> dict[str, Any] | None:
        kept = (
            request.session.pop(TYPED, None) if request.user.is_authenticated else None
        )
        return kept if kept and kept.get("author") == str(request.user.pk) else None

    return {"typed": taken}


def keep_unsent(request: HttpRequest) -> None:
    """For a form whose author must sign in again. Their page then offers to send it."""
    if (author := request.POST.get("author")) and request.path != reverse("sign-out"):
        is_whole = not request.FILES and not any(
            "password" in one for one in request.POST
        )
        _keep_typed(request, author, request.get_full_path() if is_whole else "")


def discard_old() -> None:
    Submission.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()


def _is_form(request: HttpRequest) -> bool:
    """Scripts send the token unmasked, and have their own ways to act once."""
    return (
        request.method == "POST"
        and not request.path.startswith("/api/")
        and not request.headers.get("HX-Request")
        and request.user.is_authenticated
        and len(request.POST.get("csrfmiddlewaretoken", "")) == 64
    )


def _digest(request: HttpRequest, purpose: str) -> str:
    files = [(file.name, file.size) for file in request.FILES.getlist("file")]
    facts = [
        request.user.pk,
        request.get_full_path(),
        sorted(request.POST.lists()),
        files,
    ]
    return salted_hmac(
        f"twinsift.{purpose}", json.dumps(facts), algorithm="sha256"
    ).hexdigest()


def _has_error(request: HttpRequest) -> bool:
    waiting = cast(Any, messages.get_messages(request))
    found = [message.level for message in waiting]
    waiting.used = False
    return found[-1:] == [messages.ERROR]


def _keep_typed(request: HttpRequest, author: str, unsent_to: str = "") -> None:
    fields = {
        name: values
        for name, values in request.POST.lists()
        if name not in ("csrfmiddlewaretoken", "visit", "author")
        and "password" not in name
    }
    if (fields or unsent_to) and len(json.dumps(fields)) <= MOST_TYPED:
        request.session[TYPED] = {
            "author": author,
            "action": request.path,
            "fields": fields,
            "unsent_to": unsent_to,
        }
