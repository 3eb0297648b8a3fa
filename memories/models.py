from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import Project, Record, User
from memories.search.models import Entry, Posting, SketchBlock, Statistics, Vector

__all__ = [
    "Entry",
    "Memory",
    "Posting",
    "Preferences",
    "SketchBlock",
    "Space",
    "Statistics",
    "Vector",
]

CONTENT_LIMIT = 8_000


class RecallStyle(models.TextChoices):
    AUTOMATIC = "automatic", "Automatic"
    ON_DEMAND = "on_demand", "On demand"
    WHEN_ASKED = "when_asked", "Only when I ask"


class Learning(models.TextChoices):
    OFF = "off"
    REVIEW = "review"
    AUTOMATIC = "automatic"


class Preferences(models.Model):
    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="preferences")
    use_saved_memories = models.BooleanField(default=True)
    reference_chat_history = models.BooleanField(default=True)
    share_session = models.BooleanField(default=True)
    recall_style = models.CharField(
        max_length=10, choices=RecallStyle, default=RecallStyle.AUTOMATIC
    )
    learning = models.CharField(max_length=10, choices=Learning, default=Learning.REVIEW)
    instructions = models.TextField(blank=True)
    time_zone = models.CharField(max_length=64, default="UTC")
    # Until the user picks a zone, it follows their browser.
    time_zone_chosen = models.BooleanField(default=False)


class Space(models.Model):
    """One user's memory in one project, or their personal one. Private, also from admins."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="spaces")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="spaces")

    # A project's overrides of its owner's preferences. Null follows the preference.
    use_saved_memories = models.BooleanField(null=True)
    reference_chat_history = models.BooleanField(null=True)
    instructions = models.TextField(null=True)  # noqa: DJ001 (empty means "no instructions")
    use_personal_memories = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["owner", "project"], nulls_distinct=False, name="one_space_per_project"
            )
        ]

    @property
    def name(self) -> str:
        return self.project.name if self.project else "Personal"


class Kind(models.TextChoices):
    FACT = "fact"
    PREFERENCE = "preference"
    DECISION = "decision"
    TASK = "task"
    EXPERIENCE = "experience"
    PROCEDURE = "procedure"
    INSIGHT = "insight"


class Origin(models.TextChoices):
    EXPLICIT = "explicit"
    EXTRACTED = "extracted"
    INFERRED = "inferred"
    IMPORTED = "imported"


class Status(models.TextChoices):
    PROPOSED = "proposed"
    ACTIVE = "active"
    SUPERSEDED = "superseded"
    EXPIRED = "expired"
    FORGOTTEN = "forgotten"


LIVE = (Status.ACTIVE, Status.PROPOSED)


class MemoryQuerySet(models.QuerySet["Memory"]):
    def current(self) -> "MemoryQuerySet":
        """Active, and not past an end date that the expiry job has yet to notice."""
        lasting = Q(expires_at=None) | Q(expires_at__gt=timezone.now()) | Q(pinned=True)
        return self.filter(lasting, status=Status.ACTIVE)

    def overdue(self) -> "MemoryQuerySet":
        return self.filter(status=Status.ACTIVE, pinned=False, expires_at__lte=timezone.now())


class Memory(Record):
    space = models.ForeignKey(Space, models.CASCADE, related_name="memories")
    content = models.TextField()
    # Of the normalised text. Once forgotten, a keyed hash from which no guess can be confirmed.
    fingerprint = models.CharField(max_length=64)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.FACT)
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.EXPLICIT)
    status = models.CharField(max_length=10, choices=Status, default=Status.ACTIVE)
    rationale = models.TextField(blank=True)
    pinned = models.BooleanField(default=False)
    said_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    successor = models.ForeignKey("self", models.SET_NULL, null=True, related_name="predecessors")

    # The first of its edited versions, which holds the link to where it was said.
    original = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")

    objects = MemoryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "memories"
        indexes = [models.Index(fields=["space", "status", "-said_at"])]
        constraints = [
            models.UniqueConstraint(
                fields=["space", "fingerprint"], condition=Q(status__in=LIVE), name="said_once"
            ),
            models.CheckConstraint(
                condition=~Q(status=Status.FORGOTTEN) | Q(content="", rationale=""),
                name="forgotten_is_blank",
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("memory", args=[self.pk])
