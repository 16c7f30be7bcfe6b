"""Django's mail backend, for a user name or password that is not ASCII."""

import smtplib
from typing import Any

from django.core.mail.backends import smtp


class _Utf8(str):
    """smtplib encodes credentials as ASCII, where SASL (RFC 4616) has UTF-8."""

    def encode(self, encoding: str = "", errors: str = "") -> bytes:
        return super().encode()


class _Plain(smtplib.SMTP):
    def auth(self, mechanism: str, authobject: Any, **options: Any) -> Any:
        def respond(challenge: Any = None) -> Any:
            response = authobject(challenge)
            return response and _Utf8(response)

        self.password = _Utf8(self.password)
        return super().auth(mechanism, respond, **options)


class _Encrypted(_Plain, smtplib.SMTP_SSL):
    pass


class Backend(smtp.EmailBackend):
    @property
    def connection_class(self) -> Any:
        return _Encrypted if self.use_ssl else _Plain
