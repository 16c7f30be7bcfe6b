"""The pages where admins manage people and their tokens."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from catalog.accounts import passwords, submissions
from catalog.accounts.guards import require_admin, signed_in
from catalog.accounts.models import User
from catalog.accounts.people import NewPersonForm, set_standing
from twinsift.web.accounts import revoke, show_new_token, tokens_of


def admin_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Gives the view the person that its address names.

    These pages may show a secret, so none is cached.
    """

    @never_cache
    @wraps(view)
    def page(
        request: HttpRequest, user_id: int | None = None, **kwargs: Any
    ) -> HttpResponse:
        require_admin(signed_in(request))
        if user_id is not None:
            kwargs["person"] = get_object_or_404(User, pk=user_id)
        return view(request, **kwargs)

    return page


@admin_page
def people(request: HttpRequest) -> HttpResponse:
    form = NewPersonForm(request.POST or None)
    form.fields["username"].widget.attrs["autocomplete"] = "off"
    if submissions.is_repeat(request):
        name = form.fields["username"].clean(request.POST["username"])
        return _show_new_password(request, get_object_or_404(User, username=name))
    if form.is_valid():
        try:
            with transaction.atomic():
                return _show_new_password(request, form.save(commit=False))
        except IntegrityError:  # another admin was quicker
            form.add_error("username", _("Someone has that name already."))
    everyone = User.objects.annotate(token_count=Count("tokens")).prefetch_related(
        "grants__dataset"
    )
    return render(
        request,
        "accounts/people.html",
        {"form": form, "people": everyone.order_by("-is_active", "username")},
    )


@admin_page
def person_page(request: HttpRequest, person: User) -> HttpResponse:
    if request.method == "POST":
        try:
            set_standing(
                signed_in(request),
                person,
                is_admin="admin" in request.POST,
                is_active="active" in request.POST,
            )
            messages.success(request, _("Saved."))
        except ValidationError as error:
            messages.error(request, error.messages[0])
        return redirect("person", person.pk)
    grants = person.grants.select_related("dataset").order_by("dataset__name")
    return render(
        request,
        "accounts/person.html",
        {"person": person, "grants": grants, **tokens_of(person)},
    )


@require_POST
@admin_page
def reset_password(request: HttpRequest, person: User) -> HttpResponse:
    return _show_new_password(request, person)


def _show_new_password(request: HttpRequest, person: User) -> HttpResponse:
    seed = submissions.secret_seed(request)
    if not submissions.is_repeat(request):
        passwords.reset_password(person, seed)
        if person == request.user:  # keeps an admin signed in who resets their own
            update_session_auth_hash(request, person)
    context = {"person": person, "password": passwords.password_from(seed)}
    return render(request, "accounts/new_password.html", context)


@require_POST
@admin_page
def create_token(request: HttpRequest, person: User) -> HttpResponse:
    return show_new_token(request, person, then=reverse("person", args=[person.pk]))


@require_POST
@admin_page
def revoke_token(request: HttpRequest, person: User, token_id: int) -> HttpResponse:
    revoke(request, person, token_id)
    return redirect("person", person.pk)
