from django.conf import settings
from django.db import models

from accounts.models import Role
from catalog.models.datasets import Dataset


class Grant(models.Model):
    """A person's role on a dataset. Admins need none: they lead every dataset."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="grants", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="grants")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "user"], name="one_role_per_person")]
