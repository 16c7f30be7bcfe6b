"""Sending alerts by e-mail and to a webhook.

A channel that fails is tried again in the next rounds.
"""

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import F
from django.utils.translation import gettext as _

from catalog.datasets import split_words
from catalog.errors import Refusal
from catalog.models import Dataset
from evaluation import alerts
from evaluation.models import Alert, Watch

MOST_ATTEMPTS = 10


def deliver(dataset: Dataset) -> None:
    for alert in dataset.alerts.filter(attempts__lt=MOST_ATTEMPTS).exclude(unsent={}):
        # Claimed by its count, so that of two rounds at once only one sends it.
        if not Alert.objects.filter(pk=alert.pk, attempts=alert.attempts).update(
            attempts=F("attempts") + 1
        ):
            continue
        failures, watch = {}, Watch.of(dataset)
        for channel in alert.unsent:
            try:
                (_mail if channel == "email" else _post)(alert, watch)
            except (OSError, Refusal) as error:
                failures[channel] = str(error) or type(error).__name__
        Alert.objects.filter(pk=alert.pk).update(unsent=failures)


def _title(alert: Alert) -> str:
    return f"Twinsift, {alert.dataset.name}: {alert.get_kind_display()}"


def _mail(alert: Alert, watch: Watch) -> None:
    if not settings.EMAIL_HOST:
        raise Refusal(_("TWINSIFT_SMTP_URL is not set"))
    send_mail(
        _title(alert),
        "\n".join(alerts.sentences(alert)),
        None,
        split_words(watch.emails),
    )


def _post(alert: Alert, watch: Watch) -> None:
    body = {
        "id": str(alert.pk),
        "dataset": alert.dataset.name,
        "kind": alert.kind,
        "created_at": alert.created_at.isoformat(),
        "text": "\n".join([_title(alert), *alerts.sentences(alert)]),
        "findings": [{"name": name, **facts} for name, facts in alert.findings],
    }
    if watch.webhook:
        post(watch.webhook, body)


def post(address: str, body: object) -> None:
    from dedup_engine import http

    http.post(
        address, body, lambda ip: settings.ALLOW_PRIVATE_WEBHOOKS or http.is_public(ip)
    )
