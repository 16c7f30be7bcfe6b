"""Who is asking, with which token, and whether they are an admin."""

from typing import cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils.translation import gettext as _

from catalog.accounts.models import Token, User


def require_admin(user: User) -> None:
    if not (user.is_superuser and user.is_active):
        raise PermissionDenied(_("Only an admin can do that."))


def signed_in(request: object) -> User:
    """The user of a page or API request; the middleware and DRF have already turned
    strangers away.
    """
    return cast(User, cast(HttpRequest, request).user)


def token_of(request: object) -> Token:
    """A page or API request's token. A session acts like a token with no bounds."""
    token = getattr(request, "auth", None)
    return token if isinstance(token, Token) else Token()
