"""Signing in: by password, by a one-time link, or through an OpenID provider."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from catalog.accounts import single_sign_on
from catalog.accounts.models import User
from catalog.accounts.passwords import sign_in_tokens
from catalog.errors import Refusal

BACKEND = "django.contrib.auth.backends.ModelBackend"


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    extra_context = {"has_provider": lambda: bool(settings.OIDC_ISSUER)}


@login_not_required
@require_GET
def sign_in_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user and sign_in_tokens.check_token(user, token):
        login(request, user, BACKEND)
    elif not request.user.is_authenticated:
        messages.error(
            request,
            _("That link has been used or has expired. Sign in with your password."),
        )
    return _go_on(request.GET.get("next", ""))


@login_not_required
@never_cache
@require_GET
def to_provider(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        raise Http404
    site, path = settings.SITE, reverse("from-provider")
    callback = site.geturl() + path if site else request.build_absolute_uri(path)
    request.session["next"] = request.GET.get("next", "")
    try:
        return single_sign_on.begin(request, callback)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("sign-in")


@login_not_required
@never_cache
@require_GET
def from_provider(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        raise Http404
    try:
        user = single_sign_on.finish(request)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("sign-in")
    wanted = request.session.pop("next", "")
    login(request, user, BACKEND)
    return _go_on(wanted)


def _go_on(wanted: str) -> HttpResponse:
    return HttpResponseRedirect(
        wanted if url_has_allowed_host_and_scheme(wanted, None) else reverse("datasets")
    )


def locked_out(request: HttpRequest, *_context: object) -> HttpResponse:
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    response = render(
        request, "accounts/locked_out.html", {"minutes": seconds // 60}, status=429
    )
    response["Retry-After"] = seconds
    return response
