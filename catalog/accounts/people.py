"""What an admin does to accounts.

People are deactivated and never deleted, so that their answers keep an author.
"""

from django import forms
from django.contrib.auth.forms import UsernameField
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from catalog.accounts.guards import require_admin
from catalog.accounts.models import User


class NewPersonForm(forms.ModelForm):
    is_superuser = forms.BooleanField(
        label=_("Admin: manages people and leads every dataset"), required=False
    )

    class Meta:
        model = User
        fields = ["username", "is_superuser"]
        field_classes = {"username": UsernameField}

    def clean_username(self) -> str:
        name = self.cleaned_data["username"]
        # Compared here, as SQLite knows the case of ASCII letters only.
        if name.casefold() in map(
            str.casefold, User.objects.values_list("username", flat=True)
        ):
            raise ValidationError(_("Someone has that name already."))
        return name


def set_standing(admin: User, person: User, *, is_admin: bool, is_active: bool) -> None:
    """Nobody changes their own, so an active admin is always left."""
    if person == admin:
        raise ValidationError(_("Ask another admin to change your own standing."))
    with transaction.atomic():
        # Two admins may be demoting each other at this moment.
        both = (
            User.objects.select_for_update(no_key=True)
            .filter(pk__in=[admin.pk, person.pk])
            .order_by("pk")
        )
        require_admin({user.pk: user for user in both}[admin.pk])
        User.objects.filter(pk=person.pk).update(
            is_superuser=is_admin, is_active=is_active
        )
