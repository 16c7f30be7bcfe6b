from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from catalog.models.datasets import ID, SOURCE
from dedup_engine.schema import Kind

PRESETS = {
    "auto": _("Any table"),
    "listings": _("Property listings"),
    "places": _("Hotels and places"),
    "products": _("Supplier catalogues"),
}
SCOPES = {
    "": _("As suits the kind of data"),
    "all": _("Any two records"),
    "within-source": _("Only within a source"),
    "across-sources": _("Only across sources"),
}
METHODS = {"average": _("Average linkage"), "binomial": _("Binomial edge filter")}
KINDS = [kind.value for kind in Kind]
ROLES = [ID, SOURCE]
KIND_PREFIX = "kind:"


def chosen_kinds(data: QueryDict) -> dict[str, str]:
    return {key.removeprefix(KIND_PREFIX): str(data[key]) for key in data if key.startswith(KIND_PREFIX)}


class Form(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)


class ReadingForm(Form):
    sheet = forms.CharField(label=_("Sheet"), required=False)
    encoding = forms.CharField(label=_("Encoding"), required=False, help_text=_("Such as utf-8 or cp1251"))
    delimiter = forms.CharField(label=_("Delimiter"), required=False, help_text=_("comma, semicolon, tab…"))
    header_row = forms.IntegerField(label=_("Header row"), required=False, min_value=0, help_text=_("0 for none"))

    def clean(self) -> dict[str, Any]:
        return {name: None if value == "" else value for name, value in self.cleaned_data.items()}


class MatchingForm(Form):
    preset = forms.ChoiceField(label=_("Kind of data"), choices=PRESETS)
    scope = forms.ChoiceField(label=_("Which records may match"), choices=SCOPES, required=False)
    reference = forms.CharField(
        label=_("Master list"), required=False, help_text=_("A source whose records never merge with each other")
    )


class ImportForm(MatchingForm):
    name = forms.CharField(label=_("Dataset name"), max_length=64)
    source = forms.CharField(label=_("Source"), required=False, help_text=_("For a file with no source column"))
    replace_source = forms.BooleanField(label=_("Withdraw records that its sources no longer list"), required=False)
    force = forms.BooleanField(label=_("…even most of a source (force)"), required=False)
    field_order = ["name"]


class SettingsForm(MatchingForm):
    threshold = forms.FloatField(label=_("Merge from score"), min_value=0.01, max_value=0.99)
    review_threshold = forms.FloatField(label=_("Review from score"), min_value=0, max_value=0.99)
    method = forms.ChoiceField(label=_("Clustering"), choices=METHODS)
    neighbours = forms.IntegerField(label=_("Candidates per record"), min_value=1, max_value=1000)
