"""A cluster's merged record, and the rules that make it."""

from dataclasses import asdict, dataclass

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from catalog.accounts.guards import signed_in
from catalog.clusters import events, merged_records
from catalog.clusters.merge_rules import (
    REPRESENTATIVE,
    Member,
    Merger,
    RecordRule,
    Rules,
    ValueRule,
    fields_of,
)
from catalog.clusters.merged_records import MergedRecord
from catalog.datasets import sources
from catalog.errors import Refusal
from catalog.models import Dataset, Pick, Role
from catalog.views.base import cleaned, dataset_page
from dedup_engine.schema import Kind

LONGEST_OPTION = 70
MOST_SOURCES_NAMED = 12
RULE_PREFIX = "rule:"


class PickForm(forms.Form):
    column = forms.CharField(label=gettext_lazy("Column"), required=False, strip=False)
    record = forms.IntegerField(label=gettext_lazy("Record"), required=False)


class RulesForm(forms.Form):
    representative = forms.ChoiceField(
        label=gettext_lazy("Representative"), choices=RecordRule.choices
    )
    date_column = forms.ChoiceField(label=gettext_lazy("Newest by"), required=False)
    price_column = forms.ChoiceField(
        label=gettext_lazy("Lowest price by"), required=False
    )
    sources = forms.CharField(
        label=gettext_lazy("Preferred sources, the best first, one on each line"),
        required=False,
        widget=forms.Textarea({"rows": 4}),
    )

    def __init__(self, request: HttpRequest, dataset: Dataset, rules: Rules) -> None:
        super().__init__(
            request.POST or None,
            initial=asdict(rules) | {"sources": "\n".join(rules.sources)},
        )
        for name, wanted in (("date_column", Kind.date), ("price_column", Kind.money)):
            if columns := [
                column for column, kind in dataset.kinds.items() if kind == wanted
            ]:
                self.fields[name].choices = [(column, column) for column in columns]  # type: ignore[attr-defined]
            else:
                del self.fields[name]

    def clean_sources(self) -> list[str]:
        return [
            line.strip()
            for line in self.cleaned_data["sources"].splitlines()
            if line.strip()
        ]


@dataclass(frozen=True)
class Row:
    column: str
    title: str
    value: str
    origin: str
    options: dict[int, str]  # by record
    pick: Pick | None


@dataset_page(needs={"POST": Role.MODERATOR})
def merged_record(request: HttpRequest, dataset: Dataset, number: int) -> HttpResponse:
    """A part of the cluster's page."""
    refusal = ""
    if request.method == "POST":
        try:
            merged_records.pick(
                dataset, signed_in(request), number, **cleaned(PickForm(request.POST))
            )
        except Refusal as error:
            refusal = str(error)
    live = events.resolve(dataset, number)
    found = list(merged_records.merged(dataset, [live] if live else []))
    if not found:
        raise Http404
    rows = _rows(merged_records.merger_of(dataset), found[0])
    context = {"dataset": dataset, "merged": found[0], "rows": rows, "refusal": refusal}
    return render(request, "catalog/merged_record.html", context)


def _rows(merger: Merger, merged: MergedRecord) -> list[Row]:
    everyone = {member.record: _name(member) for member in merged.members}
    leader = _name(merged.representative)
    rows = [
        Row(
            REPRESENTATIVE,
            _("Representative"),
            leader,
            "",
            everyone,
            merged.picks.get(REPRESENTATIVE),
        )
    ]
    for name, columns in merger.fields.items():
        giver = merged.origins[name]
        # One option for each different value, so that a large cluster stays usable.
        options: dict[str, Member] = {}
        for member in merger.offering([giver, *merged.members], name):
            options.setdefault(_value(member, columns), member)
        labels = {
            one.record: f"{Truncator(text).chars(LONGEST_OPTION)} · {_name(one)}"
            for text, one in options.items()
        }
        origin = _name(giver) if giver != merged.representative else ""
        if options:
            rows.append(
                Row(
                    name,
                    ", ".join(columns),
                    _value(giver, columns),
                    origin,
                    labels,
                    merged.picks.get(name),
                )
            )
    return rows


def _value(member: Member, columns: list[str]) -> str:
    return " · ".join(member.values.get(column, "") for column in columns)


def _name(member: Member) -> str:
    return f"{member.key} ({member.source})" if member.source else member.key


@dataset_page(needs=Role.LEAD)
def merge_rules(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    rules, fields = merged_records.rules_of(dataset), fields_of(dataset.kinds)
    form, chosen = RulesForm(request, dataset, rules), rules.columns
    if form.is_bound:
        chosen = {
            name: rule
            for name in fields
            if (rule := request.POST.get(RULE_PREFIX + name))
        }
    if form.is_valid():
        try:
            merged_records.set_rules(
                dataset, Rules(**form.cleaned_data, columns=chosen)
            )
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, _("The rules are saved, and apply at once."))
            return redirect("merge-rules", dataset.name)
    context = {
        "dataset": dataset,
        "form": form,
        "sources": sources.names(dataset)[:MOST_SOURCES_NAMED],
        "columns": [
            (RULE_PREFIX + name, ", ".join(parts), chosen.get(name))
            for name, parts in fields.items()
        ],
        "rules": [*RecordRule.choices, *ValueRule.choices],
    }
    return render(request, "catalog/merge_rules.html", context)
