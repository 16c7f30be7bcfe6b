"""Translation that a program with no Django settings can do without."""

from django.apps import apps
from django.utils import translation


def _(message: str) -> str:
    return translation.gettext(message) if apps.ready else message
