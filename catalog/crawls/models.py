from django.db import models

from catalog.models import Dataset

LONGEST_CRAWL = 100


class Admission(models.Model):
    """An address that one crawl of one source was allowed to fetch."""

    dataset = models.ForeignKey(
        Dataset, models.CASCADE, related_name="admissions", db_index=False
    )
    source = models.TextField(blank=True)
    crawl = models.CharField(max_length=LONGEST_CRAWL)
    digest = models.CharField(
        max_length=32,
        help_text="Of the canonical URL, which may be too long for an index.",
    )
    claim = models.UUIDField(help_text="The request that was last told to fetch it.")
    admitted_at = models.DateTimeField()
    failed = models.BooleanField(
        default=False, help_text="The fetch failed, and nobody has taken it up again."
    )
    refetched = models.BooleanField(
        default=False, help_text="It was admitted again for being flagged."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "source", "crawl", "digest"],
                name="one_admission_per_crawl",
            )
        ]
