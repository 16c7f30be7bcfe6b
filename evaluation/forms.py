from django import forms
from django.utils.translation import gettext_lazy as _

from evaluation.limits import LEAST_TARGET, MOST_QUESTIONS, MOST_TARGET, SAMPLED


class SampleForm(forms.Form):
    purpose = forms.ChoiceField(choices=[(purpose, purpose) for purpose in SAMPLED])
    count = forms.IntegerField(label=_("Questions"), min_value=1, max_value=MOST_QUESTIONS)


class TargetForm(forms.Form):
    percent = forms.FloatField(label=_("Precision"), min_value=100 * LEAST_TARGET, max_value=100 * MOST_TARGET)
