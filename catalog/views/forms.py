from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from catalog.datasets import split_words
from catalog.models.datasets import ID, SOURCE
from dedup_engine.rules import Effect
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
    "one-to-one": _("One to one across sources"),
}
METHODS = {"average": _("Average linkage"), "binomial": _("Binomial edge filter")}
EFFECTS = {
    Effect.never.value: _("Never merge if different"),
    Effect.always.value: _("Always merge if equal"),
    Effect.within.value: _("Compare only within"),
}
KINDS = [kind.value for kind in Kind]
ROLES = [ID, SOURCE]
KIND_PREFIX = "kind:"


def chosen_kinds(data: Mapping[str, Any]) -> dict[str, str]:
    return {
        key.removeprefix(KIND_PREFIX): str(data[key])
        for key in data
        if key.startswith(KIND_PREFIX)
    }


class ReadingForm(forms.Form):
    sheet = forms.CharField(label=_("Sheet"), required=False)
    encoding = forms.CharField(
        label=_("Encoding"), required=False, help_text=_("Such as utf-8 or cp1251")
    )
    delimiter = forms.CharField(
        label=_("Delimiter"), required=False, help_text=_("comma, semicolon, tab…")
    )
    header_row = forms.IntegerField(
        label=_("Header row"), required=False, min_value=0, help_text=_("0 for none")
    )

    def clean(self) -> dict[str, Any]:
        return {
            name: None if value == "" else value
            for name, value in self.cleaned_data.items()
        }


class MatchingForm(forms.Form):
    preset = forms.ChoiceField(label=_("Kind of data"), choices=PRESETS)
    scope = forms.ChoiceField(
        label=_("Which records may match"),
        choices=SCOPES,
        required=False,
        help_text=_("Supplier catalogues suit matching within each supplier"),
    )
    reference = forms.CharField(
        label=_("Master list"),
        required=False,
        widget=forms.TextInput({"list": "sources"}),
        help_text=_("A source whose records never merge with each other"),
    )


class SettingsForm(MatchingForm):
    threshold = forms.FloatField(
        label=_("Merge from score"), min_value=0.01, max_value=0.99
    )
    review_threshold = forms.FloatField(
        label=_("Review from score"), min_value=0, max_value=0.99
    )
    method = forms.ChoiceField(label=_("Clustering"), choices=METHODS)
    neighbours = forms.IntegerField(
        label=_("Candidates per record"), min_value=1, max_value=1000
    )
    keep_units = forms.BooleanField(
        label=_("Never rescale a source’s numbers"),
        required=False,
        help_text=_(
            "Otherwise a source that seems to use another unit is converted, and the "
            "overview says so."
        ),
    )
    fetch_photos = forms.BooleanField(
        label=_("Fetch photos from their web addresses"),
        required=False,
        help_text=_("The workers download each once."),
    )
    geocode = forms.BooleanField(
        label=_("Look up missing positions by address"),
        required=False,
        help_text=_("Addresses are sent to the server in TWINSIFT_GEOCODER_URL."),
    )
    text_model = forms.CharField(
        label=_("Text embedding model"),
        required=False,
        help_text=_("A hub name or folder; needs the embeddings extra"),
    )
    photo_model = forms.CharField(
        label=_("Photo embedding model"), required=False, help_text=_("Likewise")
    )


class PlacesSettingsForm(SettingsForm):
    stop_words = forms.CharField(
        label=_("Stop words"),
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text=_(
            "Words that say nothing about which place it is. They are left out when "
            "names are compared."
        ),
    )

    def clean_stop_words(self) -> list[str]:
        return split_words(self.cleaned_data["stop_words"])


class RecordForm(forms.Form):
    id = forms.CharField(label=_("The record’s id"))
    source = forms.CharField(
        label=_("Its source"),
        required=False,
        widget=forms.TextInput({"list": "sources"}),
    )


class ErasureForm(RecordForm):
    confirmed = forms.BooleanField(label=_("I know that this cannot be undone"))


class PairForm(forms.Form):
    left_id = forms.CharField(label=_("One record’s id"))
    left_source = forms.CharField(label=_("Its source"), required=False)
    right_id = forms.CharField(label=_("The other’s id"))
    right_source = forms.CharField(label=_("The other’s source"), required=False)
