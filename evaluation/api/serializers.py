from rest_framework import serializers

from catalog.models import ModelVersion
from evaluation.limits import LEAST_TARGET, MOST_QUESTIONS, MOST_TARGET, SAMPLED
from evaluation.models import Proposal


class SampleSerializer(serializers.Serializer):
    purpose = serializers.ChoiceField(SAMPLED)
    count = serializers.IntegerField(min_value=1, max_value=MOST_QUESTIONS)
    seed = serializers.IntegerField(min_value=0, max_value=2**53, required=False)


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
    simulated = serializers.IntegerField()


class ReportSerializer(serializers.Serializer):
    run = serializers.IntegerField(allow_null=True, help_text="The audited run.")
    live_run = serializers.IntegerField(allow_null=True)
    precision = FigureSerializer(allow_null=True)
    recall_among_candidates = FigureSerializer(allow_null=True)
    f1_among_candidates = FigureSerializer(allow_null=True)
    recall = FigureSerializer(allow_null=True)
    candidate_recall = FigureSerializer(allow_null=True)
    f1 = FigureSerializer(allow_null=True)
    recall_is_upper_bound = serializers.BooleanField()
    audit = AuditSerializer(allow_null=True)


class ModelVersionSerializer(serializers.ModelSerializer):
    comparison = serializers.DictField(allow_null=True)

    class Meta:
        model = ModelVersion
        fields = ["number", "verdict", "comparison", "same_labels", "different_labels", "outdated", "created_at"]


class TrainSerializer(serializers.Serializer):
    then_run = serializers.BooleanField(default=False, help_text="Start a run if the new model is activated.")


class TuneSerializer(serializers.Serializer):
    min_precision = serializers.FloatField(
        min_value=LEAST_TARGET, max_value=MOST_TARGET, default=None, help_text="Without it, the best F1."
    )


class ProposalSerializer(serializers.ModelSerializer):
    id = serializers.CharField()
    projection = serializers.DictField()

    class Meta:
        model = Proposal
        fields = ["id", "min_precision", "threshold", "review_threshold", "projection", "created_at", "applied_at"]
