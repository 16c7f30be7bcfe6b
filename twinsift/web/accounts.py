"""A person's own account."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from catalog.accounts import submissions, tokens
from catalog.accounts.guards import signed_in
from catalog.accounts.models import User
from catalog.accounts.tokens import TokenForm
from catalog.datasets import access


def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form = PasswordChangeForm(user, request.POST or None)
    form.fields["old_password"].widget.attrs.pop("autofocus")
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password has been changed."))
        return redirect("account")
    return render(
        request,
        "accounts/account.html",
        {"form": form, "languages": settings.LANGUAGES, **tokens_of(user)},
    )


def tokens_of(owner: User) -> dict[str, object]:
    return {"tokens": owner.tokens.order_by("-pk"), "token_form": TokenForm()}


@require_POST
def choose_language(request: HttpRequest) -> HttpResponse:
    language = request.POST.get("language", "")
    if language in {"", *dict(settings.LANGUAGES)}:
        User.objects.filter(pk=signed_in(request).pk).update(language=language)
    else:
        messages.error(request, _("Choose one of the languages offered."))
    return redirect("account")


@never_cache
@require_POST
def create_token(request: HttpRequest) -> HttpResponse:
    return show_new_token(request, signed_in(request), then=reverse("account"))


def show_new_token(request: HttpRequest, owner: User, then: str) -> HttpResponse:
    form = TokenForm(request.POST)
    only = form.is_valid() and form.cleaned_data["dataset"]
    # Or it would open whichever dataset gets that name.
    if only and not access.visible_datasets(request).filter(name=only).exists():
        form.add_error("dataset", _("There is no such dataset."))
    if not form.is_valid():
        field, errors = next(iter(form.errors.items()))
        messages.error(request, f"{form[field].label}: {errors[0]}")
        return redirect(then)
    seed = submissions.secret_seed(request)
    if not submissions.is_repeat(request):
        tokens.issue(owner, **form.cleaned_data, seed=seed)
    context = {"secret": tokens.secret_from(seed), "then": then}
    return render(request, "accounts/new_token.html", context)


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    revoke(request, signed_in(request), token_id)
    return redirect("account")


def revoke(request: HttpRequest, owner: User, token_id: int) -> None:
    owner.tokens.filter(pk=token_id).delete()
    messages.success(request, _("The token no longer works."))
