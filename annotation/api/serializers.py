import math
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotation.corrections import stamps
from annotation.models import (
    ANSWERS,
    LONGEST_COMMENT,
    PASSES,
    Judgement,
    Purpose,
    Task,
    Verdict,
)
from catalog.api.serializers import RecordNameSerializer, RecordSerializer
from catalog.datasets import access
from catalog.display.browsing import ORDERS, ClusterView
from catalog.exporting import FILE_TYPES
from catalog.models import Role

_STAMP = (
    "The cluster's `stamp` as you saw it. If its records have changed since, nothing "
    "is done."
)


class ClusterSerializer(serializers.Serializer):
    id = serializers.CharField(source="number")
    size = serializers.IntegerField()
    confidence = serializers.FloatField(
        allow_null=True, help_text="The mean score of its scored pairs."
    )
    confirmed = serializers.BooleanField()
    risk = serializers.FloatField(
        help_text="About how many of its records do not belong, by their scores."
    )
    stamp = serializers.SerializerMethodField()
    records = RecordSerializer(source="members", many=True)

    def get_stamp(self, cluster: ClusterView) -> str:
        return stamps.stamp(cluster.members)


class PlaceQuerySerializer(serializers.Serializer):
    q = serializers.CharField(
        source="query",
        required=False,
        allow_blank=True,
        help_text="Words that one of its records must hold.",
    )
    source = serializers.CharField(required=False, allow_blank=True)  # type: ignore[assignment]
    least_size = serializers.IntegerField(required=False, min_value=0, max_value=10**9)


class ClusterQuerySerializer(PlaceQuerySerializer):
    confirmed = serializers.BooleanField(required=False)
    least_risk = serializers.FloatField(required=False, min_value=0)
    order = serializers.ChoiceField(list(ORDERS), default="id")


class PartSerializer(serializers.Serializer):
    records = RecordNameSerializer(many=True)
    score = serializers.FloatField(
        allow_null=True, help_text="The mean of its scored pairs with the last part."
    )


class ConfirmSerializer(serializers.Serializer):
    stamp = serializers.CharField(default=None, help_text=_STAMP)


class SplitSerializer(ConfirmSerializer):
    groups = serializers.ListField(child=RecordNameSerializer(many=True))


class MergeSerializer(ConfirmSerializer):
    other = serializers.RegexField(
        r"^[0-9]{1,18}$", help_text="The other cluster's id."
    )
    other_stamp = serializers.CharField(default=None)


class TakeOutSerializer(ConfirmSerializer):
    record = RecordNameSerializer()


class MoveSerializer(MergeSerializer, TakeOutSerializer):
    pass


class TaskSerializer(serializers.ModelSerializer):
    """Blind: it shows no score, cluster or earlier answer.

    The context has the records' `versions`.
    """

    id = serializers.CharField(source="token")
    records = serializers.SerializerMethodField()
    parts = serializers.ListField(
        child=serializers.IntegerField(),
        help_text="If a cluster comes in parts, how many of `records` each has.",
    )

    class Meta:
        model = Task
        fields = ["id", "purpose", "kind", "records", "parts"]

    @extend_schema_field(RecordSerializer(many=True))
    def get_records(self, task: Task) -> Any:
        return RecordSerializer(
            [self.context["versions"][pk] for pk in task.record_ids], many=True
        ).data


class TaskQuerySerializer(serializers.Serializer):
    purpose = serializers.ChoiceField(Purpose.choices, required=False)


class TaskFileSerializer(serializers.Serializer):
    type = serializers.ChoiceField(FILE_TYPES, default="csv")


class QueuedSerializer(serializers.Serializer):
    queued = serializers.IntegerField()


class LeaseSerializer(TaskQuerySerializer):
    count = serializers.IntegerField(min_value=1, max_value=100, default=1)


class AnswerSerializer(serializers.Serializer):
    label = serializers.ChoiceField(
        [*ANSWERS, *PASSES, Verdict.SPLIT.value, Verdict.MATCHES.value]
    )  # type: ignore[assignment]
    request_id = serializers.CharField(
        default="", max_length=100, help_text="A retry with the same one counts once."
    )
    versions = serializers.ListField(
        child=serializers.IntegerField(min_value=1),
        required=False,
        help_text="The version of each record that was seen, if not the current ones.",
    )
    grouping = serializers.ListField(
        child=serializers.IntegerField(),
        default=list,
        help_text="For `split`: a group number for each record.",
    )
    comment = serializers.CharField(
        default="", allow_blank=True, max_length=LONGEST_COMMENT
    )
    seconds = serializers.FloatField(
        default=None, min_value=0, help_text="How long the question was looked at."
    )
    change = serializers.BooleanField(
        default=False, help_text="It replaces your own answer to the task."
    )

    def validate_seconds(self, seconds: float | None) -> float | None:
        if seconds is not None and not math.isfinite(seconds):
            raise serializers.ValidationError("Give a finite number.")
        return seconds


class NewLabelSerializer(AnswerSerializer):
    task = serializers.CharField(
        required=False, help_text="A task's id. Without one, give `left` and `right`."
    )
    left = RecordNameSerializer(required=False)
    right = RecordNameSerializer(required=False)
    matches = RecordNameSerializer(
        many=True,
        default=list,
        help_text="For `matches`: the first record's duplicates.",
    )
    ruling = serializers.BooleanField(
        default=False, help_text="For leads: it replaces everyone's answers."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.keys() & {"task", "left", "right"} not in (
            {"task"},
            {"left", "right"},
        ):
            raise serializers.ValidationError(
                "Give either `task`, or both `left` and `right`."
            )
        if "task" not in attrs and (attrs["change"] or attrs["label"] not in ANSWERS):
            raise serializers.ValidationError(
                "Without a task, a label is same, different or unsure, and no change."
            )
        return attrs


class UndoSerializer(serializers.Serializer):
    keep_task = serializers.BooleanField(
        default=False, help_text="Lease its task to you, to answer it again."
    )


class LabelSerializer(serializers.ModelSerializer):
    id = serializers.CharField()
    label = serializers.CharField(
        source=("verdict"), help_text=", ".join(Verdict.values)
    )  # type: ignore[assignment]
    task = serializers.CharField(source="task.token", allow_null=True)
    user = serializers.CharField(source="user.username", allow_null=True)
    groups = serializers.SerializerMethodField()
    held = serializers.SerializerMethodField(
        help_text=(
            "It contradicts earlier decisions, and binds nothing. Only leads are told "
            "that two people answered one task differently."
        )
    )
    ruling = serializers.BooleanField(source="is_ruling")
    superseded_by = serializers.CharField(source="superseded_by_id", allow_null=True)

    class Meta:
        model = Judgement
        fields = [
            "id",
            "label",
            "groups",
            "purpose",
            "task",
            "user",
            "channel",
            "request_id",
            "comment",
            "held",
            "ruling",
            "superseded_by",
            "created_at",
            "retracted_at",
        ]

    def get_held(self, judgement: Judgement) -> bool:
        is_lead = access.has_role(self.context["request"], Role.LEAD)
        return judgement.is_held if is_lead else judgement.is_contradiction

    @extend_schema_field(serializers.ListField(child=RecordNameSerializer(many=True)))
    def get_groups(self, judgement: Judgement) -> Any:
        records = {record.pk: record for record in judgement.records.all()}
        return [
            RecordNameSerializer([records[pk] for pk in group], many=True).data
            for group in judgement.groups
        ]


class LabelImportSerializer(serializers.Serializer):
    stored = serializers.IntegerField()
    repeated = serializers.IntegerField()
    undone = serializers.IntegerField(
        help_text="Repeated rows that had been undone, and stay so."
    )
    blank = serializers.IntegerField()
    contradictions = serializers.ListField(child=serializers.CharField())
