import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0001_initial"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="decision",
            name="ids_before",
        ),
        migrations.AddField(
            model_name="decision",
            name="generation",
            field=models.PositiveIntegerField(
                help_text="The live one, when it was made by itself.", null=True
            ),
        ),
        migrations.AddField(
            model_name="decision",
            name="moves",
            field=models.JSONField(
                default=list,
                help_text="[record, cluster id before, after] if any moved, for undo.",
            ),
        ),
        migrations.AddField(
            model_name="decision",
            name="parent",
            field=models.ForeignKey(
                help_text="It is made and retracted with this one.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="catalog.decision",
            ),
        ),
    ]
