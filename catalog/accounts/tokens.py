"""Issuing and checking API tokens. One may do all that its owner may, or less."""

import hashlib
import secrets
from datetime import timedelta

from django import forms
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext_lazy as _
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from catalog.accounts.models import MOST_TOKEN_DAYS, TOKEN_DAYS, Role, Token, User


def secret_from(seed: bytes) -> str:
    return f"tws_{urlsafe_base64_encode(seed)}"


def issue(
    user: User,
    name: str,
    dataset: str = "",
    role: int | None = None,
    days: int | None = None,
    seed: bytes | None = None,
) -> str:
    """A new token's secret, which cannot be read again."""
    secret = secret_from(seed or secrets.token_bytes(32))
    Token.objects.create(
        user=user,
        name=name,
        dataset=dataset,
        role=role,
        digest=_digest(secret),
        expires_at=timezone.now() + timedelta(days=days or TOKEN_DAYS),
    )
    return secret


def _digest(secret: str) -> str:
    # The secret is random and long, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = (
            Token.objects.select_related("user")
            .filter(digest=_digest(key), user__is_active=True)
            .first()
        )
        if token is None:
            raise AuthenticationFailed(_("This token is unknown or has been revoked."))
        if token.has_expired:
            raise AuthenticationFailed(_("This token has expired. Make a new one."))
        return token.user, token


class TokenForm(forms.ModelForm):
    name = forms.CharField(label=_("What it is for"), max_length=100)
    dataset = forms.CharField(
        label=_("Only for the dataset"),
        help_text=_("Empty for all."),
        max_length=64,
        required=False,
    )
    role = forms.TypedChoiceField(
        label=_("With at most the role"),
        choices=[("", _("Any")), *Role.choices],
        coerce=int,
        empty_value=None,
        required=False,
    )
    days = forms.IntegerField(
        label=_("Days until it expires"),
        initial=TOKEN_DAYS,
        min_value=1,
        max_value=MOST_TOKEN_DAYS,
        required=False,
    )

    class Meta:
        model = Token
        fields = ["name", "dataset", "role"]
