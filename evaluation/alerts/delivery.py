"""Sending alerts by e-mail and to a webhook.

Each recipient is a channel of its own, which fails and is tried again by itself.
"""

import logging
import re
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core import mail
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from catalog.datasets import split_words
from catalog.errors import Refusal
from catalog.models import Dataset
from evaluation import alerts
from evaluation.models import Alert, Watch

# One in each round, and then one an hour for five days, as mail servers do.
QUICK_ATTEMPTS, MOST_ATTEMPTS = 10, 10 + 5 * 24
# A workflow of Microsoft Teams, in any cloud, or its older connector.
TEAMS_PATH = re.compile(r"/triggers/manual/paths/invoke|^/webhookb2/")
# Teams takes 28 KB.
MOST_CARD_LINES, LONGEST_CARD_LINE = 15, 400

logger = logging.getLogger(__name__)


def deliver(dataset: Dataset) -> None:
    waiting = dataset.alerts.filter(attempts__lt=MOST_ATTEMPTS).exclude(unsent={})
    for alert in filter(_is_due, waiting):
        row, watch = Alert.objects.filter(pk=alert.pk), Watch.of(dataset)
        # Claimed by its count, so that of two rounds at once only one sends it.
        if not row.filter(attempts=alert.attempts).update(attempts=F("attempts") + 1):
            continue
        failures = {}
        if "webhook" in alert.unsent and watch.webhook:
            failures["webhook"] = _failure(partial(_post, alert, watch.webhook))
        # Until the first try, "email" stands for them all.
        if recipients := [
            one for one in split_words(watch.emails) if {one, "email"} & {*alert.unsent}
        ]:
            failures |= _mail(alert, recipients)
        row.update(unsent={name: cause for name, cause in failures.items() if cause})


def _is_due(alert: Alert) -> bool:
    hours = timedelta(hours=alert.attempts - QUICK_ATTEMPTS + 1)
    return alert.attempts < QUICK_ATTEMPTS or (
        not alert.closed_at and timezone.now() - alert.created_at >= hours
    )


def _failure(step: Callable[[], object]) -> str:
    try:
        step()
    except Exception as error:  # whatever it is, the other channels are still to try
        if not isinstance(error, OSError | Refusal):
            logger.exception("An alert could not be sent")
        return str(error) or type(error).__name__
    return ""


def _lines(alert: Alert) -> list[str]:
    title = f"Twinsift, {alert.dataset.name}: {alert.get_kind_display()}"
    return [title, *alerts.sentences(alert)]


def _mail(alert: Alert, recipients: list[str]) -> dict[str, str]:
    """A message for each: Django reports no refusal if any recipient was accepted."""
    server, (title, *sentences) = mail.get_connection(), _lines(alert)
    unset = "" if settings.EMAIL_HOST else _("TWINSIFT_SMTP_URL is not set")
    outage = unset or _failure(server.open)
    send = partial(mail.send_mail, title, "\n".join(sentences), None, connection=server)
    failures = {one: outage or _failure(partial(send, [one])) for one in recipients}
    _failure(server.close)
    return failures


def _post(alert: Alert, address: str) -> None:
    lines = _lines(alert)
    body = {
        "id": str(alert.pk),
        "dataset": alert.dataset.name,
        "kind": alert.kind,
        "created_at": alert.created_at.isoformat(),
        "text": "\n".join(lines),
        "findings": [{"name": name, **facts} for name, facts in alert.findings],
    }
    is_teams = TEAMS_PATH.search(urlsplit(address).path)
    post(address, body | (_adaptive_card(lines) if is_teams else {}))


def _adaptive_card(lines: list[str]) -> dict[str, Any]:
    """In text runs, where a `TextBlock` would read users' text as Markdown."""
    runs = [
        {"type": "TextRun", "text": line[:LONGEST_CARD_LINE]}
        for line in lines[:MOST_CARD_LINES]
    ]
    runs[0]["weight"] = "Bolder"
    card = {
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [{"type": "RichTextBlock", "inlines": [run]} for run in runs],
    }
    kind = "application/vnd.microsoft.card.adaptive"
    return {"type": "message", "attachments": [{"contentType": kind, "content": card}]}


def post(address: str, body: object) -> None:
    from dedup_engine import http

    http.post(
        address, body, lambda ip: settings.ALLOW_PRIVATE_WEBHOOKS or http.is_public(ip)
    )
