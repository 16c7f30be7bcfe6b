"""The choices on an import's preview."""

import json
from itertools import permutations
from pathlib import PurePath
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from catalog import datasets
from catalog.files.sheet import Sheet
from catalog.imports.layout import Layout
from catalog.imports.likely_source import likely_source
from catalog.imports.options import Options
from catalog.models import Dataset, Upload
from catalog.models.datasets import SOURCE
from catalog.views.forms import MatchingForm, chosen_kinds
from dedup_engine.mapping.parts import PARTS
from dedup_engine.values.headers import meaning_of

MAPPING_PREFIX = "map:"
NEW = " new"  # no source begins with a space


class ImportForm(MatchingForm):
    name = forms.CharField(label=_("Dataset name"), max_length=64)
    source = forms.CharField(
        label=_("Source"),
        required=False,
        strip=False,
        help_text=_("Whose records these are, to link them with another file’s"),
    )
    new_source = forms.CharField(label=_("Name of the new source"), required=False)
    replace_source = forms.BooleanField(
        label=_("Withdraw records that its sources no longer list"), required=False
    )
    force = forms.BooleanField(
        label=_("I have checked this: import it all the same"), required=False
    )
    field_order = ["name", "source", "new_source"]

    def __init__(self, data: QueryDict | None, upload: Upload, sheet: Sheet) -> None:
        super().__init__(data)
        stem = PurePath(upload.file_name.removesuffix(".gz")).stem
        self.dataset = dataset = upload.dataset or Dataset(
            name=datasets.free_name(stem)
        )
        self.initial = {
            name: getattr(dataset, name)
            for name in ("name", "preset", "scope", "reference")
        }
        plain = Layout(dataset, sheet, Options(), guess=False)
        self.known_sources = plain.known_sources
        unused = {"name"} if upload.dataset else {"replace_source", "force"}
        if plain.has_source_column:
            unused |= {"source", "new_source"}
        elif plain.known_sources:
            known = [(name, name or _("no source")) for name in plain.known_sources]
            self.fields["source"].widget = forms.Select(
                choices=[*known, (NEW, _("A new source"))]
            )
            likely = None if self.is_bound else likely_source(plain, stem)
            self.initial |= {
                "source": NEW if likely is None else likely,
                "new_source": stem,
            }
        else:
            unused.add("new_source")
        self.fields = {
            name: field for name, field in self.fields.items() if name not in unused
        }

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if given.get("source") == NEW and not given.get("new_source"):
            self.add_error("new_source", _("Name the new source."))
        return given

    def options(self) -> Options:
        """As chosen, or else as first shown."""
        given = dict(self.cleaned_data if self.is_valid() else self.initial)
        new_source, source = given.pop("new_source", ""), given.pop("source", "")
        given.pop("name", None)
        mapping = self.stated()
        kinds = {
            name: kind
            for name, kind in chosen_kinds(self.data).items()
            if not mapping.get(name)
        }
        source = new_source if source == NEW else source.strip()
        if (
            SOURCE in kinds.values()
            or [self.dataset.role_columns.get(SOURCE)] in mapping.values()
        ):
            source = ""
        return Options(**given, source=source, kinds=kinds, mapping=mapping)

    def stated(self) -> dict[str, list[str]]:
        """The headers that the person has mapped."""
        choices = {key: columns for key, columns, _label in self.targets()}
        return {
            name.removeprefix(MAPPING_PREFIX): choices[key]
            for name in self.data
            if name.startswith(MAPPING_PREFIX) and (key := self.data[name]) in choices
        }

    def targets(self) -> list[tuple[str, list[str], str]]:
        """Where a header can go: a key, the columns, and a label."""
        meant = {meaning_of(name): name for name in self.dataset.kinds}
        splits = [
            list(order)
            for parts in PARTS.values()
            if {parts[0], parts[-1]} <= meant.keys()
            for order in permutations([meant[one] for one in parts if one in meant])
        ]
        found = [[], *([name] for name, _kind in self.dataset.columns), *splits]
        own = str(_("A column of its own"))
        return [
            (json.dumps(one, ensure_ascii=False), one, " + ".join(one) or own)
            for one in found
        ]
