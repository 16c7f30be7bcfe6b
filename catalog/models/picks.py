from django.conf import settings
from django.db import models

from catalog.models.datasets import Dataset, Record


class Pick(models.Model):
    """A moderator's choice for a merged record. It names a record, so it follows that through merges and splits."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="picks")
    record = models.ForeignKey(Record, models.CASCADE, related_name="+")
    column = models.TextField(blank=True, help_text="Whose value the record gives; blank when it represents them all.")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
