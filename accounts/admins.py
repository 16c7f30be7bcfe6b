"""Admins manage people and tokens, create datasets, and lead every dataset."""

from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _

from accounts.models import User


def require_admin(user: User) -> None:
    if not (user.is_superuser and user.is_active):
        raise PermissionDenied(_("Only an admin can do that."))
