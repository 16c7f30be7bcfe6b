"""Made-up passwords and one-time sign-in links, for the person at the server's
terminal.
"""

from axes.utils import reset as end_lockout
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.urls import reverse
from django.utils.crypto import get_random_string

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


def reset_password(user: User) -> str:
    password = "-".join(get_random_string(5, _UNAMBIGUOUS) for _ in range(4))
    user.set_password(password)
    user.save(update_fields=["password"] if user.pk else None)
    end_lockout(username=user.username)
    return password


def sign_in_path(user: User) -> str:
    return reverse("sign-in-link", args=[user.pk, sign_in_tokens.make_token(user)])
