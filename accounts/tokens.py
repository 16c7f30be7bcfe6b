"""Issuing and checking API tokens."""

import hashlib
import secrets

from django.utils.translation import gettext as _
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from accounts.models import Token, User


def issue(user: User, name: str, dataset: str = "", role: int | None = None) -> str:
    """A new token's secret, which cannot be read again."""
    secret = f"tws_{secrets.token_urlsafe(32)}"
    Token.objects.create(user=user, name=name, dataset=dataset, role=role, digest=_digest(secret))
    return secret


def _digest(secret: str) -> str:
    # The secret is random and long, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = Token.objects.select_related("user").filter(digest=_digest(key), user__is_active=True).first()
        if token is None:
            raise AuthenticationFailed(_("This token is unknown or has been revoked."))
        return token.user, token
