"""The interface's language: a person's own choice, or else their browser's."""

from collections.abc import Callable

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.utils import translation
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_GET
from django.views.i18n import JavaScriptCatalog


def chosen_language(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """A middleware that overrules Django's, which activates the browser's language."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if language := getattr(request.user, "language", ""):
            translation.activate(language)
        return get_response(request)

    return middleware


@login_not_required
@require_GET
@cache_control(max_age=3600)
def script_catalogue(request: HttpRequest, language: str) -> HttpResponseBase:
    """Defines `gettext`, `ngettext` and `interpolate`.

    The language is in the address, so that it can be cached.
    """
    if language not in dict(settings.LANGUAGES):
        raise Http404
    translation.activate(language)
    return JavaScriptCatalog.as_view()(request)
