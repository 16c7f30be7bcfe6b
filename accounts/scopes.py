"""What a token may do: all that its owner may, or less."""

from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.models import Role, Token


class TokenForm(forms.ModelForm):
    name = forms.CharField(label=_("What it is for"), max_length=100)
    dataset = forms.CharField(
        label=_("Only for the dataset"), help_text=_("Empty for all."), max_length=64, required=False
    )
    role = forms.TypedChoiceField(
        label=_("With at most the role"),
        choices=[("", _("Any")), *Role.choices],
        coerce=int,
        empty_value=None,
        required=False,
    )

    class Meta:
        model = Token
        fields = ["name", "dataset", "role"]


def token_of(request: object) -> Token:
    """A page or API request's token. A session acts like a token with no bounds."""
    token = getattr(request, "auth", None)
    return token if isinstance(token, Token) else Token()
