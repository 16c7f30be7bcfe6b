import math
from datetime import datetime
from typing import Any

from rest_framework import serializers

from catalog.api.serializers import RecordNameSerializer
from catalog.models import ModelVersion
from dedup_engine.settings import Method, Preset
from evaluation import alerts, limits
from evaluation.limits import LEAST_TARGET, MOST_QUESTIONS, MOST_TARGET, SAMPLED
from evaluation.models import Alert, Proposal, Watch
from evaluation.training import challenges
from evaluation.training.training_labels import retracted_from
from evaluation.tuning import effects, switches
from evaluation.views.forms import WatchForm


class Finite(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        # It passes every comparison with a bound.
        if math.isnan(number := super().to_internal_value(data)):
            self.fail("invalid")
        return number


class SampleSerializer(serializers.Serializer):
    purpose = serializers.ChoiceField(SAMPLED)
    count = serializers.IntegerField(min_value=1, max_value=MOST_QUESTIONS)
    seed = serializers.IntegerField(min_value=0, max_value=2**53, required=False)
    uniform = serializers.BooleanField(
        default=False, help_text="Draw all unmerged candidates with equal chance."
    )


class FigureSerializer(serializers.Serializer):
    estimate = serializers.FloatField()
    low = serializers.FloatField(help_text="Of the 95% interval.")
    high = serializers.FloatField()
    labels = serializers.IntegerField()


class AuditSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    drawn_at = serializers.CharField()
    questions = serializers.IntegerField()
    answered = serializers.IntegerField()
    unsure_or_skipped = serializers.IntegerField()
    seeds = serializers.ListField(
        child=serializers.CharField(), help_text="One for each draw."
    )
    uniform = serializers.BooleanField()
    records = serializers.IntegerField()
    records_answered = serializers.IntegerField()
    records_searched = serializers.IntegerField()
    awaiting_second_look = serializers.IntegerField()
    second_looks = serializers.IntegerField(help_text="Those answered.")
    left_open = serializers.IntegerField(help_text="Before the last answered question.")
    simulated = serializers.IntegerField()


class ReportSerializer(serializers.Serializer):
    run = serializers.IntegerField(allow_null=True, help_text="The audited run.")
    live_run = serializers.IntegerField(allow_null=True)
    slip_rate = FigureSerializer(
        allow_null=True, help_text="Null until an answer has had a second look."
    )
    precision = FigureSerializer(allow_null=True)
    recall_among_candidates = FigureSerializer(allow_null=True)
    f1_among_candidates = FigureSerializer(allow_null=True)
    recall = FigureSerializer(allow_null=True)
    candidate_recall = FigureSerializer(allow_null=True)
    f1 = FigureSerializer(allow_null=True)
    bcubed_precision = FigureSerializer(allow_null=True)
    bcubed_recall = FigureSerializer(allow_null=True)
    wrongly_assigned = FigureSerializer(
        allow_null=True, help_text="Of the offers assigned to the master list."
    )
    funnel = serializers.DictField(
        allow_null=True, help_text="The true pairs, by where they ended up."
    )
    segments = serializers.ListField(
        child=serializers.DictField(), help_text="By source, category and cluster size."
    )
    calibration = serializers.ListField(child=serializers.DictField())
    importance = serializers.ListField(
        child=serializers.DictField(), help_text="What the audited model relies on."
    )
    strata = serializers.ListField(
        child=serializers.DictField(), help_text="Sizes and inclusion probabilities."
    )
    weighty_answers = serializers.ListField(
        child=serializers.DictField(), help_text="Each moves a figure by 2 points."
    )
    false_merges = serializers.ListField(
        child=serializers.DictField(), help_text="Grouped by their leading reason."
    )
    misses = serializers.ListField(child=serializers.DictField())
    trend = serializers.ListField(
        child=serializers.DictField(), help_text="The figures of each recent audit."
    )
    recall_is_upper_bound = serializers.BooleanField()
    audit = AuditSerializer(allow_null=True)


class ModelVersionSerializer(serializers.ModelSerializer):
    comparison = serializers.DictField(allow_null=True)
    retracted_labels = serializers.SerializerMethodField(
        help_text="Those that it learnt from, and that have been taken back since."
    )
    questions_left = serializers.SerializerMethodField(
        help_text="In the round of `compare` tasks that may decide it."
    )
    activated_by_hand = serializers.SerializerMethodField(
        help_text="When a person, and not the gate, last put it to use."
    )

    class Meta:
        model = ModelVersion
        fields = [
            "number",
            "verdict",
            "comparison",
            "same_labels",
            "different_labels",
            "retracted_labels",
            "questions_left",
            "activated_by_hand",
            "outdated",
            "created_at",
        ]

    def get_retracted_labels(self, version: ModelVersion) -> int:
        return retracted_from(version)

    def get_questions_left(self, version: ModelVersion) -> int:
        return challenges.questions_left(version)

    def get_activated_by_hand(self, version: ModelVersion) -> datetime | None:
        switch = switches.chosen_by_hand(version)
        return switch.created_at if switch else None


class ModelDetailSerializer(serializers.Serializer):
    version = ModelVersionSerializer()
    champion = serializers.IntegerField(
        help_text="The model that it was compared with; 0 is the self-trained one."
    )
    settings = serializers.DictField(help_text="Those that it was trained under.")
    importance = serializers.DictField(child=serializers.FloatField())
    fixes = serializers.ListField(
        child=serializers.DictField(),
        help_text="Answered pairs that only it gets right.",
    )
    breaks = serializers.ListField(child=serializers.DictField())
    broken_pins = serializers.ListField(child=serializers.DictField())


class PinSerializer(serializers.Serializer):
    id = serializers.CharField(read_only=True)
    left = RecordNameSerializer()
    right = RecordNameSerializer()
    same = serializers.BooleanField()


class SearchSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(
        ["words", "column", "radius", "photo"], default="words"
    )
    text = serializers.CharField(
        default="",
        allow_blank=True,
        help_text="Words, a column's name, or 100 or 1000 metres.",
    )


class PointSerializer(serializers.Serializer):
    threshold = serializers.FloatField()
    merged_pairs = serializers.IntegerField()
    precision = FigureSerializer(allow_null=True)
    precision_floor = serializers.FloatField(
        allow_null=True, help_text="The one-sided 95% lower bound."
    )
    recall_among_candidates = FigureSerializer(allow_null=True)
    f1_among_candidates = FigureSerializer(allow_null=True)


class WatchSerializer(serializers.ModelSerializer):
    class Meta:
        model = Watch
        fields = WatchForm.Meta.fields


class TrainSerializer(serializers.Serializer):
    then_run = serializers.BooleanField(
        default=False, help_text="Start a run if the new model is activated."
    )


class TrialSerializer(serializers.Serializer):
    kinds = serializers.DictField(
        child=serializers.CharField(), required=False, help_text="Column to kind."
    )
    preset = serializers.ChoiceField(
        [preset.value for preset in Preset], required=False
    )
    neighbours = serializers.IntegerField(min_value=1, max_value=1000, required=False)
    stop_words = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="For places."
    )
    weights = serializers.DictField(
        child=Finite(),
        required=False,
        help_text="For listings: a weight's name to a factor.",
    )


class MarginSerializer(serializers.Serializer):
    points = Finite(
        min_value=limits.LEAST_POINTS,
        max_value=limits.MOST_POINTS,
        default=limits.USUAL_POINTS,
    )


class PlanSerializer(serializers.Serializer):
    purpose = serializers.CharField()
    answers = serializers.IntegerField(
        allow_null=True, help_text="Null when no feasible number would do."
    )
    to_queue = serializers.IntegerField(
        help_text="Those of them that are not queued yet."
    )
    minutes = serializers.IntegerField()
    is_timed = serializers.BooleanField(
        help_text="The pace is the team's own, and no guess."
    )


class AlertSerializer(serializers.ModelSerializer):
    id = serializers.CharField()
    kind = serializers.CharField()
    sentences = serializers.SerializerMethodField()

    class Meta:
        model = Alert
        fields = ["id", "kind", "sentences", "created_at", "dismissed_at", "closed_at"]

    def get_sentences(self, alert: Alert) -> list[str]:
        return alerts.sentences(alert)


class TuneSerializer(serializers.Serializer):
    min_precision = Finite(
        min_value=LEAST_TARGET,
        max_value=MOST_TARGET,
        default=None,
        help_text="With no goal, the best F1.",
    )
    false_merge_cost = Finite(
        min_value=limits.LEAST_COST,
        max_value=limits.MOST_COST,
        default=None,
        help_text="In missed pairs.",
    )
    threshold = Finite(
        min_value=limits.LEAST_THRESHOLD, max_value=limits.MOST_THRESHOLD, default=None
    )
    method = serializers.ChoiceField(
        [method.value for method in Method], required=False
    )


class RegroupingKindSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(effects.KINDS, default="merges")


class RegroupedPartSerializer(serializers.Serializer):
    record = RecordNameSerializer(help_text="One of its records.")
    size = serializers.IntegerField()


class RegroupingSerializer(serializers.Serializer):
    parts = RegroupedPartSerializer(many=True)


class ProposalSerializer(serializers.ModelSerializer):
    id = serializers.CharField()
    projection = serializers.DictField()
    effects = serializers.SerializerMethodField()

    class Meta:
        model = Proposal
        fields = [
            *("id", "goal", "min_precision", "method", "threshold", "review_threshold"),
            *("projection", "effects", "created_at", "applied_at"),
        ]

    def get_effects(self, proposal: Proposal) -> dict[str, int]:
        return {
            name: proposal.effects[name] for name in ("merges", "splits", "review_load")
        }
