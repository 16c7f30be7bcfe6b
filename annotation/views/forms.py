from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotation.models import ANSWERS, LONGEST_COMMENT, MOST_TEST_SHARE, Policy, Verdict
from catalog.accounts.models import User
from catalog.models import Dataset


class ShareField(forms.FloatField):
    """Typed as a percentage, kept as a share."""

    def prepare_value(self, value: Any) -> Any:
        return f"{100 * value:g}" if isinstance(value, int | float) else value

    def clean(self, value: Any) -> float:
        return super().clean(value) / 100


class PolicyForm(forms.ModelForm):
    overlap_share = ShareField(
        label=_("Asked twice, %"),
        min_value=0,
        max_value=100,
        help_text=_(
            "This share of tasks also goes to a second person, who does not see the "
            "first answer."
        ),
    )
    test_share = ShareField(
        label=_("Tests, %"),
        min_value=0,
        max_value=round(100 * MOST_TEST_SHARE),
        help_text=_(
            "Questions with a known answer, mixed in for every hundred tasks. They "
            "look like any other."
        ),
    )

    class Meta:
        model = Policy
        fields = ["overlap_share", "test_share", "guidelines"]
        labels = {"guidelines": _("Guidelines")}
        help_texts = {
            "guidelines": _(
                "What counts as the same here. Moderators open them with G."
            )
        }
        widgets = {"guidelines": forms.Textarea({"rows": 7})}


class RulingForm(forms.Form):
    verdict = forms.ChoiceField(
        label=_("Verdict"),
        choices=[(one, one) for one in (*ANSWERS, Verdict.SPLIT.value)],
    )
    comment = forms.CharField(
        label=_("Comment"), required=False, max_length=LONGEST_COMMENT
    )


class RetractionForm(forms.Form):
    person = forms.ModelChoiceField(
        User.objects.none(), label=_("Person"), to_field_name="username"
    )
    first = forms.DateField(
        label=_("First day"), widget=forms.DateInput({"type": "date"}, "%Y-%m-%d")
    )
    last = forms.DateField(
        label=_("Last day"), widget=forms.DateInput({"type": "date"}, "%Y-%m-%d")
    )
    newest = forms.IntegerField(required=False, min_value=0, widget=forms.HiddenInput)

    def __init__(self, dataset: Dataset, data: Any = None) -> None:
        super().__init__(
            data, initial=dict.fromkeys(("first", "last"), timezone.localdate())
        )
        people = User.objects.filter(pk__in=dataset.judgements.values("user")).order_by(
            "username"
        )
        self.fields["person"].queryset = people  # type: ignore[attr-defined]

    def clean_last(self) -> Any:
        last = self.cleaned_data["last"]
        if last < self.cleaned_data.get("first", last):
            raise forms.ValidationError(_("It is before the first day."))
        return last
