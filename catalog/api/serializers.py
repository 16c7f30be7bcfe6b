from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from catalog.api.conventions import NamesField, ObjectField
from catalog.display.explanations import Outcome
from catalog.exporting import FILE_TYPES, SHAPES
from catalog.models import Dataset, Import, Job, Run
from catalog.runs import overview
from catalog.runs.findings import FLAGS
from catalog.views import forms
from dedup_engine.rules import Effect


class TotalsSerializer(serializers.Serializer):
    records = serializers.IntegerField()
    entities = serializers.IntegerField()
    duplicates = serializers.IntegerField(
        help_text="Records beyond one for each entity."
    )
    clusters = serializers.IntegerField(help_text="Entities with two or more records.")
    confirmed = serializers.IntegerField()


class DatasetSerializer(serializers.ModelSerializer):
    columns = serializers.SerializerMethodField()
    mappings = serializers.SerializerMethodField()
    rules = serializers.DictField(child=NamesField())
    live_run = serializers.IntegerField(source="live_run.number", allow_null=True)
    active_model = serializers.IntegerField(
        source="active_model.number", allow_null=True
    )
    totals = serializers.SerializerMethodField()

    class Meta:
        model = Dataset
        fields = [
            *(
                "name",
                "is_generated",
                "created_at",
                "columns",
                "mappings",
                "rules",
                "live_run",
                "active_model",
                "totals",
            ),
            *forms.PlacesSettingsForm.base_fields,
        ]

    def get_columns(self, dataset: Dataset) -> dict[str, str]:
        return dict(dataset.columns)

    def get_mappings(self, dataset: Dataset) -> dict[str, dict[str, list[str]]]:
        return {source: dataset.mapping_of(source) for source in dataset.mappings}

    @extend_schema_field(TotalsSerializer)
    def get_totals(self, dataset: Dataset) -> dict[str, int]:
        return overview.totals(dataset)


class MatchingSerializer(serializers.Serializer):
    preset = serializers.ChoiceField(list(forms.PRESETS), required=False)
    scope = serializers.ChoiceField(
        [scope for scope in forms.SCOPES if scope], required=False
    )
    reference = serializers.CharField(
        required=False, allow_blank=True, help_text="The source that is a master list."
    )
    kinds = ObjectField(
        child=serializers.CharField(), required=False, help_text="Column to kind."
    )
    rules = ObjectField(
        child=NamesField(),
        required=False,
        help_text=f"The columns for any of {', '.join(Effect)}.",
    )


class SettingsSerializer(MatchingSerializer):
    keep_units = serializers.BooleanField(required=False, allow_null=True)
    method = serializers.ChoiceField(list(forms.METHODS), required=False)
    threshold = serializers.FloatField(min_value=0.01, max_value=0.99, required=False)
    review_threshold = serializers.FloatField(
        min_value=0, max_value=0.99, required=False
    )
    neighbours = serializers.IntegerField(min_value=1, max_value=1000, required=False)
    fetch_photos = serializers.BooleanField(required=False, allow_null=True)
    geocode = serializers.BooleanField(required=False, allow_null=True)
    text_model = serializers.CharField(required=False, allow_blank=True)
    photo_model = serializers.CharField(required=False, allow_blank=True)
    stop_words = serializers.ListField(child=serializers.CharField(), required=False)


class NewDatasetSerializer(SettingsSerializer):
    name = serializers.CharField()
    # These name things that only an import brings.
    kinds = reference = rules = None  # type: ignore[assignment]


class ImportOptionsSerializer(MatchingSerializer):
    source = serializers.CharField(
        required=False, help_text="For rows with no source column."
    )  # type: ignore[assignment]
    replace_source = serializers.BooleanField(default=False)
    force = serializers.BooleanField(default=False)
    mapping = ObjectField(
        child=NamesField(),
        required=False,
        help_text="For a header, the columns that it fills; none for one of its own.",
    )
    dry_run = serializers.BooleanField(
        default=False, help_text="Only say what would change."
    )


class FileSerializer(serializers.Serializer):
    file = serializers.FileField(allow_empty_file=True)
    sheet = serializers.CharField(required=False)
    encoding = serializers.CharField(required=False)
    delimiter = serializers.CharField(required=False, trim_whitespace=False)
    header_row = serializers.IntegerField(required=False, min_value=0)


class FileImportSerializer(FileSerializer, ImportOptionsSerializer):
    pass


class RecordsImportSerializer(ImportOptionsSerializer):
    records = serializers.ListField(
        child=serializers.DictField(), allow_empty=False, help_text="Column to value."
    )


class PreviewedRecordSerializer(serializers.Serializer):
    id = serializers.CharField()
    source = serializers.CharField()  # type: ignore[assignment]
    title = serializers.CharField()
    changes = serializers.DictField(
        child=NamesField(), help_text="By column, before and after."
    )


class PreviewSerializer(serializers.Serializer):
    added = serializers.IntegerField()
    updated = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    withdrawn = serializers.IntegerField()
    examples = serializers.DictField(
        child=PreviewedRecordSerializer(many=True), help_text="For each of the counts."
    )
    mapping = serializers.DictField(child=NamesField())
    notes = serializers.ListField(child=serializers.CharField())
    holds = serializers.ListField(
        child=serializers.CharField(), help_text="Why the import would need `force`."
    )


class NameSerializer(serializers.Serializer):
    name = serializers.CharField(allow_blank=True)


class ImportSerializer(serializers.ModelSerializer):
    id = serializers.CharField()
    notes = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Import
        fields = [
            "id",
            "file_name",
            "added",
            "updated",
            "unchanged",
            "withdrawn",
            "notes",
            "is_undone",
            "created_at",
        ]


class RecordNameSerializer(serializers.Serializer):
    id = serializers.CharField(source="key")
    source = serializers.CharField(
        default="", allow_blank=True, help_text="Needed where an id is ambiguous."
    )  # type: ignore[assignment]


class RecordSerializer(serializers.Serializer):
    id = serializers.CharField(source="record.key")
    source = serializers.CharField(source="record.source")  # type: ignore[assignment]
    version = serializers.IntegerField(source="number")
    values = serializers.DictField(
        child=serializers.CharField(), help_text="As typed; empty cells are left out."
    )


class ListedRecordSerializer(RecordSerializer):
    withdrawn = serializers.BooleanField(source="record.withdrawn")
    cluster_id = serializers.CharField(allow_null=True)
    pending = serializers.BooleanField(help_text="It waits for live review.")


class RecordQuerySerializer(serializers.Serializer):
    id = serializers.CharField(required=False)
    source = serializers.CharField(required=False)  # type: ignore[assignment]
    q = serializers.CharField(
        default="", allow_blank=True, help_text="Words that the record must hold."
    )


class SourceSerializer(serializers.Serializer):
    source = serializers.CharField()  # type: ignore[assignment]
    records = serializers.IntegerField()
    duplicated = serializers.IntegerField(help_text="Those that have a duplicate.")


class PhotoQuerySerializer(serializers.Serializer):
    of = serializers.CharField(help_text="Its file name or address, as in the record.")


class RecordIdsSerializer(serializers.Serializer):
    ids = serializers.ListField(
        child=serializers.CharField(), min_length=1, max_length=1000
    )
    source = serializers.CharField(default=(""), allow_blank=True)  # type: ignore[assignment]


class DeletionSerializer(serializers.Serializer):
    confirm = serializers.CharField(help_text="The dataset's name again.")


class ExportQuerySerializer(serializers.Serializer):
    type = serializers.ChoiceField(FILE_TYPES, default="csv")
    shape = serializers.ChoiceField(SHAPES, default="records")
    source = serializers.CharField(
        required=False, allow_blank=True, help_text="Only its records and headers."
    )  # type: ignore[assignment]
    raw = serializers.BooleanField(
        default=False, help_text="No apostrophe before what a spreadsheet would run."
    )
    per_cluster = serializers.BooleanField(
        default=False, help_text="One merged record for each cluster."
    )
    flagged = serializers.ChoiceField(
        list(FLAGS), required=False, help_text="Only the records with this flag."
    )


class PhotosSerializer(serializers.Serializer):
    file = serializers.FileField(write_only=True, help_text="A zip or tar archive.")
    added = serializers.IntegerField(read_only=True)


class PairQuerySerializer(serializers.Serializer):
    left_id = serializers.CharField()
    left_source = serializers.CharField(required=False)
    right_id = serializers.CharField()
    right_source = serializers.CharField(required=False)


class ExplanationSerializer(serializers.Serializer):
    outcome = serializers.ChoiceField(Outcome.choices)
    score = serializers.FloatField(
        allow_null=True, help_text="Null until a run has seen both records."
    )
    score_is_rough = serializers.BooleanField(
        help_text="The run did not compare them, so this score was made just now."
    )
    threshold = serializers.FloatField(allow_null=True)
    reasons_for = serializers.ListField(child=serializers.CharField())
    reasons_against = serializers.ListField(child=serializers.CharField())


class JobSerializer(serializers.ModelSerializer):
    id = serializers.CharField()

    class Meta:
        model = Job
        fields = [
            "id",
            "kind",
            "state",
            "stage",
            "progress",
            "seconds_left",
            "message",
            "created_at",
            "finished_at",
        ]


class NewRunSerializer(serializers.Serializer):
    full = serializers.BooleanField(
        default=False, help_text="Match every record again, however few have changed."
    )


class RunSerializer(serializers.ModelSerializer):
    model = serializers.IntegerField(
        source="model.number", allow_null=True, help_text="Null when self-trained."
    )
    summary = serializers.DictField()

    class Meta:
        model = Run
        fields = [
            "number",
            "model",
            "adopted",
            "method",
            "threshold",
            "summary",
            "started_at",
            "published_at",
        ]
