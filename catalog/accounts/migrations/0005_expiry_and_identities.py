import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import catalog.accounts.models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_submission"),
    ]

    operations = [
        migrations.AddField(
            model_name="token",
            name="expires_at",
            field=models.DateTimeField(default=catalog.accounts.models.usual_expiry),
        ),
        migrations.CreateModel(
            name="Identity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("issuer", models.TextField()),
                ("subject", models.TextField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="identities",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("issuer", "subject"), name="one_person_per_subject"
                    ),
                    models.UniqueConstraint(
                        fields=("issuer", "user"), name="one_subject_per_person"
                    ),
                ],
            },
        ),
    ]
