"""Signing in through an OpenID Connect provider.

Only people whom an admin has added get in: a provider may vouch for the whole world.
"""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from catalog.accounts.models import Identity, User
from catalog.errors import Refusal

PATIENCE_SECONDS = 10

logger = logging.getLogger(__name__)


@contextmanager
def provider() -> Iterator[Any]:
    from authlib.common.errors import AuthlibBaseError
    from authlib.integrations.django_client import OAuth

    issuer = settings.OIDC_ISSUER.rstrip("/")
    try:
        yield OAuth().register(
            "provider",
            client_id=settings.OIDC_CLIENT_ID,
            client_secret=settings.OIDC_CLIENT_SECRET or None,
            server_metadata_url=f"{issuer}/.well-known/openid-configuration",
            client_kwargs={
                "scope": "openid email profile",
                "code_challenge_method": "S256",
                "default_timeout": PATIENCE_SECONDS,
            },
        )
    except (AuthlibBaseError, OSError, RuntimeError, ValueError, KeyError) as error:
        logger.warning("Single sign-on failed: %s", error)
        # Its text may come from the address, which anyone can write.
        cause = type(error).__name__
        message = _("Single sign-on failed (%(cause)s). The server’s log says more.")
        raise Refusal(message % {"cause": cause}) from error


def begin(request: HttpRequest, callback: str) -> HttpResponse:
    with provider() as client:
        return client.authorize_redirect(request, callback)


def finish(request: HttpRequest) -> User:
    with provider() as client:
        token = client.authorize_access_token(request)
        claims = dict(token["userinfo"])  # of the ID token, which has been checked
        if settings.OIDC_NAME_CLAIM not in claims:
            claims = {**client.userinfo(token=token), **claims}
    known = {"issuer": claims["iss"], "subject": claims["sub"]}
    with transaction.atomic():
        identity = Identity.objects.filter(**known).first()
        user = identity.user if identity else _named_in(claims)
        if not user.is_active:
            raise Refusal(_("Your account has been deactivated."))
        if not identity:
            user.identities.create(**known)
            # So that whoever leaves the provider has left Twinsift.
            user.set_unusable_password()
            user.save(update_fields=["password"])
    return user


def _named_in(claims: Mapping[str, Any]) -> User:
    name = str(claims.get(settings.OIDC_NAME_CLAIM) or "")
    is_verified = claims.get("email_verified") in (True, "true")
    if not name or (settings.OIDC_NAME_CLAIM == "email" and not is_verified):
        message = _("The provider gave no verified “%(claim)s” for you.")
        raise Refusal(message % {"claim": settings.OIDC_NAME_CLAIM})
    free = User.objects.exclude(identities__issuer=claims["iss"]).order_by("pk")
    # Only ASCII's case is ignored: other letters fold into look-alikes of a name.
    for user in free:
        if user.username.encode().lower() == name.encode().lower():
            return user
    message = _("No account is waiting for “%(name)s”. Ask an admin to add you.")
    raise Refusal(message % {"name": name})
