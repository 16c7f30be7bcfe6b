"""Made-up passwords and one-time sign-in links, for the person at the server's
terminal.
"""

import secrets
import textwrap

from axes.utils import reset as end_lockout
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.urls import reverse

from catalog.accounts.models import User

_UNAMBIGUOUS = "abcdefghjkmnpqrstuvwxyz23456789"


class _SignInTokens(PasswordResetTokenGenerator):
    """A token covers the time of the last sign-in, so using it spends it."""

    key_salt = "twinsift.sign-in-link"

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        # Django drops the microseconds, which would let a link work twice within the
        # second of a sign-in.
        return f"{user.pk}{user.password}{user.last_login}{timestamp}"


sign_in_tokens = _SignInTokens()


def password_from(seed: bytes) -> str:
    """`seed` has 32 random bytes."""
    number, base = int.from_bytes(seed), len(_UNAMBIGUOUS)
    letters = "".join(_UNAMBIGUOUS[number // base**at % base] for at in range(20))
    return "-".join(textwrap.wrap(letters, 5))


def reset_password(user: User, seed: bytes | None = None) -> str:
    password = password_from(seed or secrets.token_bytes(32))
    user.set_password(password)
    user.save(update_fields=["password"] if user.pk else None)
    user.identities.all().delete()
    end_lockout(username=user.username)
    return password


def sign_in_path(user: User) -> str:
    return reverse("sign-in-link", args=[user.pk, sign_in_tokens.make_token(user)])
