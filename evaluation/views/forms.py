from typing import Any

from django import forms
from django.core.validators import URLValidator, validate_email
from django.db import transaction
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from annotation.models import Verdict
from catalog.datasets import split_words
from catalog.errors import Refusal
from catalog.models import Dataset
from catalog.runs import results
from catalog.views.forms import METHODS, PRESETS, PairForm
from dedup_engine.presets.places.wording import DEFAULT_STOP_WORDS
from evaluation import limits
from evaluation.alerts import decision_hooks
from evaluation.models import Proposal, Watch

WEIGHT_LABELS = {
    "position": _("Weight of position, ×"),
    "price": _("Weight of price, ×"),
    "area": _("Weight of area, ×"),
    "rooms": _("Weight of rooms, ×"),
    "floor": _("Weight of floor, ×"),
}


def _named(values: Any) -> list[tuple[str, str]]:
    return [(value, value) for value in values]


class SampleForm(forms.Form):
    purpose = forms.ChoiceField(choices=_named(limits.SAMPLED))
    count = forms.IntegerField(
        label=_("Questions"), min_value=1, max_value=limits.MOST_QUESTIONS
    )
    uniform = forms.BooleanField(required=False)


class MarginForm(forms.Form):
    points = forms.FloatField(
        label=_("Points"), min_value=limits.LEAST_POINTS, max_value=limits.MOST_POINTS
    )


class ColumnsForm(forms.Form):
    id_column = forms.CharField(
        label=_("Column of ids"), required=False, help_text=_("If it is not recognised")
    )
    group_column = forms.CharField(
        label=_("Column of groups"), required=False, help_text=_("Likewise")
    )


class RunsForm(forms.Form):
    def __init__(self, data: QueryDict | None, dataset: Dataset) -> None:
        super().__init__(data)
        runs = {
            run.number: f"{run.number}: {run.origin}" for run in results.kept(dataset)
        }
        self.has_two = len(runs) > 1
        for name, label, place in (
            ("first", _("Run"), 1),
            ("second", _("Other run"), 0),
        ):
            self.fields[name] = forms.TypedChoiceField(
                label=label, choices=runs, coerce=int, initial=list(runs)[place:][:1]
            )


class RecordsField(forms.ModelMultipleChoiceField):
    def clean(self, value: Any) -> Any:
        for text in value or ():
            # A larger one would fail in the database.
            forms.IntegerField(min_value=1, max_value=2**62).clean(text)
        return super().clean(value)


class RecordAnswerForm(forms.Form):
    verdict = forms.ChoiceField(choices=_named([Verdict.MATCHES, Verdict.UNSURE]))
    shown = forms.FloatField()
    version = forms.IntegerField(min_value=1)

    def __init__(self, data: QueryDict, dataset: Dataset) -> None:
        super().__init__(data)
        # Not "matches": an input of that name would hide its form's own method from
        # scripts.
        self.fields["duplicates"] = RecordsField(
            dataset.records, label=_("Duplicates"), required=False
        )


class GoalForm(forms.Form):
    """Gives the arguments of a tuning job. Only the chosen goal's number is read."""

    goal = forms.ChoiceField(choices=Proposal.Goal, required=False)
    method = forms.ChoiceField(label=_("Clustering"), choices=METHODS, required=False)
    percent = forms.FloatField(
        label=_("Precision"), min_value=100 * limits.LEAST_TARGET, max_value=100
    )
    cost = forms.FloatField(
        label=_("Cost"), min_value=limits.LEAST_COST, max_value=limits.MOST_COST
    )
    threshold = forms.FloatField(
        label=_("Threshold"),
        min_value=limits.LEAST_THRESHOLD,
        max_value=limits.MOST_THRESHOLD,
    )

    def __init__(self, data: QueryDict) -> None:
        super().__init__(data)
        for goal, name in {
            "precision": "percent",
            "cost": "cost",
            "threshold": "threshold",
        }.items():
            if data.get("goal") != goal:
                del self.fields[name]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {
            "min_precision": given["percent"] / 100 if "percent" in given else None,
            "false_merge_cost": given.get("cost"),
            "threshold": given.get("threshold"),
            "method": given.get("method") or None,
        }


class PinForm(PairForm):
    same = forms.TypedChoiceField(
        label=_("They are"),
        choices={"same": _("Same"), "different": _("Different")},
        coerce="same".__eq__,
    )


class TrialForm(forms.Form):
    preset = forms.ChoiceField(label=_("Kind of data"), choices=PRESETS)
    neighbours = forms.IntegerField(
        label=_("Candidates per record"), min_value=1, max_value=1000
    )
    stop_words = forms.CharField(
        label=_("Stop words"), required=False, widget=forms.Textarea({"rows": 3})
    )

    def __init__(self, data: QueryDict | None, dataset: Dataset) -> None:
        self._words = list(
            DEFAULT_STOP_WORDS if dataset.stop_words is None else dataset.stop_words
        )
        initial = {
            "preset": dataset.preset,
            "neighbours": dataset.neighbours,
            "stop_words": ", ".join(self._words),
        }
        super().__init__(data, initial=initial)
        if dataset.preset != "places":
            del self.fields["stop_words"]
        for name in limits.WEIGHTED if dataset.preset == "listings" else ():
            self.fields[name] = forms.FloatField(
                label=WEIGHT_LABELS[name],
                initial=dataset.options.get("weights", {}).get(name, 1),
                min_value=0,
                max_value=limits.MOST_FACTOR,
            )

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        weights = {name: given.pop(name) for name in limits.WEIGHTED if name in given}
        return given | {"weights": weights}

    def clean_stop_words(self) -> list[str] | None:
        words = split_words(self.cleaned_data["stop_words"])
        return None if words == split_words(" ".join(self._words)) else words


def _optional(label: Any, most: int, help_text: Any = "") -> forms.IntegerField:
    return forms.IntegerField(
        label=label, required=False, min_value=1, max_value=most, help_text=help_text
    )


def _address(label: Any) -> forms.CharField:
    return forms.CharField(
        label=label,
        required=False,
        max_length=2000,
        validators=[URLValidator(["http", "https"])],
        help_text=_("A webhook’s address"),
    )


WATCH_PARTS = (
    (
        _("Auditing"),
        _(
            "A small audit on a schedule keeps the figures fresh. An alert comes when "
            "one is surely below its target."
        ),
        ("audit_days", "audit_size", "precision_target", "recall_target"),
    ),
    (
        _("Retraining"),
        _(
            "A model that is retrained unattended is used only once an audit shows it "
            "to be no worse."
        ),
        ("retrain_labels", "retrain_days"),
    ),
    (
        _("Live review"),
        _(
            "A record that live matching is unsure about waits for a moderator. Your "
            "system can be told when it is decided."
        ),
        ("decision_webhook",),
    ),
    (
        _("Whom to tell"),
        _("Each incident is announced once, here and at these addresses."),
        ("emails", "webhook", "queue_days"),
    ),
)


class WatchForm(forms.ModelForm):
    audit_days = _optional(_("Days between top-ups"), 365)
    audit_size = forms.IntegerField(
        label=_("Pairs in a top-up"), min_value=20, max_value=limits.MOST_QUESTIONS
    )
    retrain_labels = _optional(
        _("After this many new labels"), 10**6, _("An audit’s answers do not count")
    )
    retrain_days = _optional(
        _("Or after this many days"), 365, _("If there are new labels")
    )
    precision_target = forms.FloatField(
        label=_("Precision target, in %"), required=False, min_value=1, max_value=100
    )
    recall_target = forms.FloatField(
        label=_("Recall target, in %"), required=False, min_value=1, max_value=100
    )
    queue_days = _optional(_("Days that a question may wait"), 365)
    emails = forms.CharField(
        label=_("E-mail alerts to"), required=False, help_text=_("Separated by commas")
    )
    webhook = _address(_("Post alerts to"))
    decision_webhook = _address(_("Post decisions to"))

    class Meta:
        model = Watch
        fields = [name for _title, _about, names in WATCH_PARTS for name in names]

    def parts(self) -> list[tuple[Any, Any, dict[str, Any]]]:
        """For each card of the page: a title, what it does, and its fields."""
        return [
            (title, about, {"visible_fields": [self[name] for name in names]})
            for title, about, names in WATCH_PARTS
        ]

    @classmethod
    def change(cls, dataset: Dataset, **given: Any) -> Watch:
        """Save some of the settings, and keep the others."""
        watch = Watch.of(dataset)
        form = cls(forms.model_to_dict(watch) | given, instance=watch)
        if not form.is_valid():
            raise Refusal(
                " ".join(
                    f"{name}: {error}"
                    for name, errors in form.errors.items()
                    for error in errors
                )
            )
        return form.save()

    def save(self, commit: bool = True) -> Watch:
        with transaction.atomic():
            watch = super().save(commit)
            decision_hooks.follow_address(watch)
        return watch

    def clean_emails(self) -> str:
        addresses = split_words(self.cleaned_data["emails"])
        for address in addresses:
            validate_email(address)
        return ", ".join(addresses)
