"""The page where a lead gives people their roles."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from catalog.accounts.guards import signed_in
from catalog.accounts.models import User
from catalog.datasets import access
from catalog.models import Dataset, Role
from catalog.views.base import cleaned, dataset_page


class RoleForm(forms.Form):
    person = forms.ModelChoiceField(User.objects.all(), label=gettext_lazy("Person"))
    role = forms.TypedChoiceField(
        label=gettext_lazy("Role"),
        choices=Role.choices,
        coerce=lambda text: Role(int(text)),
    )


@dataset_page(needs=Role.LEAD)
def members(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    if request.method == "POST":
        return _change(request, dataset)
    people = User.objects.filter(is_active=True).order_by("username")
    context = {
        "dataset": dataset,
        "grants": dataset.grants.filter(user__is_superuser=False)
        .select_related("user")
        .order_by("user__username"),
        "admins": people.filter(is_superuser=True),
        "others": people.filter(is_superuser=False).exclude(grants__dataset=dataset),
        "roles": Role.choices,
        "usual_role": Role.MODERATOR,
    }
    return render(request, "catalog/members.html", context)


def _change(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    given = cleaned(RoleForm(request.POST))
    person, role = given["person"], None if "remove" in request.POST else given["role"]
    access.grant(dataset, person, role)
    if role:
        messages.success(
            request,
            _("%(name)s now has the role “%(role)s”.")
            % {"name": person, "role": role.label},
        )
    else:
        messages.success(
            request,
            _("%(name)s is no longer a member. Their answers stay.") % {"name": person},
        )
    still_leads = access.role_of(signed_in(request), dataset) == Role.LEAD
    return redirect("members", dataset.name) if still_leads else redirect("datasets")
