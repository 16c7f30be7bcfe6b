from datetime import datetime, timedelta

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

TOKEN_DAYS, MOST_TOKEN_DAYS = 90, 36_500


def usual_expiry() -> datetime:
    return timezone.now() + timedelta(days=TOKEN_DAYS)


class Role(models.IntegerChoices):
    """Each role may do all that the ones below it may."""

    VIEWER = 1, _("Viewer")
    MODERATOR = 2, _("Moderator")
    LEAD = 3, _("Lead")


class User(AbstractUser):
    language = models.CharField(
        max_length=10, blank=True, help_text="Blank for the browser's."
    )


class Identity(models.Model):
    """Who a person is to an OpenID provider. Unlike a name, this is never reused."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.TextField()
    subject = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["issuer", "subject"], name="one_person_per_subject"
            ),
            models.UniqueConstraint(
                fields=["issuer", "user"], name="one_subject_per_person"
            ),
        ]


class Token(models.Model):
    """An API token. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    dataset = models.CharField(
        max_length=64, blank=True, help_text="The name of the only one that it opens."
    )
    role = models.PositiveSmallIntegerField(
        choices=Role, null=True, help_text="The highest that it acts in."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(default=usual_expiry)

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= timezone.now()

    @property
    def is_scoped(self) -> bool:
        """Then it never acts as an admin."""
        return bool(self.dataset or self.role)


class Submission(models.Model):
    """A form that was sent, so that sending it again repeats nothing."""

    digest = models.CharField(max_length=64, unique=True)
    is_done = models.BooleanField(default=False)
    location = models.TextField(blank=True, help_text="Where it led.")
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
