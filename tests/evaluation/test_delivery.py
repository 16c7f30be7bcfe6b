"""Alerts through a real SMTP server and a webhook, both on loopback."""

import ssl
from datetime import timedelta

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from django.db.models import F

from evaluation import alerts
from evaluation.alerts import delivery, watching
from evaluation.models import Alert, Watch
from tests.twinsift.operations.support import closed_port
from twinsift.operations.doctor import examine

USER, PASSWORD = "poštmistr", "пароль-žluťoučký"
ANN, BEN = "ann@example.org", "ben@example.org"
CAUSE = "[x](https://example.org) **loud**"


class Mailbox:
    def __init__(self):
        self.received, self.refused = [], set()

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address in self.refused:
            return "450 Greylisted"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        self.received += envelope.rcpt_tos
        return "250 OK"


@pytest.fixture
def mailbox(request, settings, tmp_path, monkeypatch):
    def authenticate(_server, _session, _envelope, _mechanism, given):
        is_right = (given.login, given.password) == (USER.encode(), PASSWORD.encode())
        return AuthResult(success=is_right, handled=False)

    is_tls, left_out = getattr(request, "param", (False, "LOGIN"))
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    with closed_port() as settings.EMAIL_PORT:
        settings.EMAIL_BACKEND = "evaluation.alerts.smtp.Backend"
    settings.EMAIL_HOST, settings.ALLOW_PRIVATE_WEBHOOKS = "127.0.0.1", True
    settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = USER, PASSWORD
    settings.EMAIL_USE_SSL, settings.EMAIL_USE_TLS = is_tls, not is_tls
    server = Controller(
        Mailbox(),
        "127.0.0.1",
        settings.EMAIL_PORT,
        authenticator=authenticate,
        auth_required=True,
        auth_require_tls=not is_tls,
        auth_exclude_mechanism=[left_out],
        **{"ssl_context" if is_tls else "tls_context": context},
    )
    server.start()
    yield server.handler
    server.stop()


@pytest.fixture
def deliver(dataset, webhook):
    """One round, for a dataset with one alert. Gives what is still unsent."""
    Watch.objects.create(dataset=dataset, emails=f"{ANN}, {BEN}", webhook=webhook.url)
    findings = [("failed", {"subject": "a.csv", "cause": CAUSE})]
    alerts.follow(dataset, Alert.Kind.INBOX, findings)
    return lambda: watching.look_after(dataset) or dataset.alerts.get().unsent


def mail_finding():
    return next(one for one in examine() if one.subject == "Mail")


@pytest.mark.parametrize("mailbox", [(False, "LOGIN"), (True, "PLAIN")], indirect=True)
def test_a_password_in_any_script_signs_in(mailbox, deliver):
    assert (deliver(), mailbox.received) == ({}, [ANN, BEN])
    assert mail_finding().level == "ok"


def test_a_refused_recipient_alone_is_tried_again_also_after_hours(mailbox, deliver):
    mailbox.refused = {ANN}
    for _round in range(delivery.QUICK_ATTEMPTS):
        assert "Greylisted" in deliver()[ANN]
    mailbox.refused = set()
    assert (list(deliver()), mailbox.received) == ([ANN], [BEN])
    Alert.objects.update(created_at=F("created_at") - timedelta(hours=1))
    assert (deliver(), mailbox.received) == ({}, [BEN, ANN])


@pytest.mark.parametrize(
    "wrong",
    [{"EMAIL_HOST_PASSWORD": "špatné"}, {"EMAIL_HOST": "a..b"}],
)
def test_mail_that_fails_in_any_way_leaves_the_webhook_alone(
    mailbox, deliver, webhook, settings, wrong
):
    for name, value in wrong.items():
        setattr(settings, name, value)
    assert (set(deliver()), len(webhook.posted)) == ({ANN, BEN}, 1)
    assert mail_finding().level == "fault"


def test_a_webhook_that_fails_leaves_mail_alone(mailbox, deliver):
    Watch.objects.update(webhook="http://[::1/")
    assert (list(deliver()), mailbox.received) == (["webhook"], [ANN, BEN])


def test_teams_gets_an_adaptive_card_in_which_text_stays_text(
    mailbox, deliver, webhook
):
    path = "/workflows/1/triggers/manual/paths/invoke?api-version=1"
    Watch.objects.update(webhook=webhook.url + path)
    deliver()
    [body] = webhook.posted
    [attachment] = body["attachments"]
    assert (body["type"], attachment["contentType"], attachment["content"]["type"]) == (
        "message",
        "application/vnd.microsoft.card.adaptive",
        "AdaptiveCard",
    )
    assert attachment["content"]["body"][1] == {
        "type": "RichTextBlock",
        "inlines": [{"type": "TextRun", "text": f"a.csv: {CAUSE}"}],
    }
