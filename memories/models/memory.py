"""A memory, with its kinds and states."""

from datetime import date, timedelta

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, pgettext
from django.utils.translation import gettext_lazy as _

from accounts.common.translation import PhraseField
from accounts.models import NAME_LIMIT, Portable, portable_indexes
from memories.models.spaces import Space

CONTENT_LIMIT = 8_000
TOPIC_LIMIT = 60
OUTCOME_LIMIT = 500


class Kind(models.TextChoices):
    FACT = "fact", _("Fact")
    PREFERENCE = "preference", _("Preference")
    DECISION = "decision", _("Decision")
    TASK = "task", _("Task")
    EXPERIENCE = "experience", _("Experience")
    PROCEDURE = "procedure", _("Procedure")
    INSIGHT = "insight", _("Insight")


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
    HIDDEN = "hidden"  # with the muted message that it was learned from
    FORGOTTEN = "forgotten"


LIVE = (Status.ACTIVE, Status.PROPOSED)


class Belonging(models.TextChoices):
    """Where a learned memory seems to belong. It only ever suggests a move."""

    PERSONAL = "personal"
    PROJECT = "project"


class Section(models.TextChoices):
    """Where a memory stands in its space's profile."""

    ABOUT = "about", _("About you")
    PEOPLE = "people", _("People and pets")
    HEALTH = "health", _("Health")
    WORK = "work", _("Work")
    PREFERENCES = "preference", _("Preferences")
    PLANS = "plans", _("Plans")
    STACK = "stack", _("Stack")
    CONVENTIONS = "convention", _("Conventions")
    DECISIONS = "decision", _("Decisions")
    PROCEDURES = "procedure", _("Procedures")
    LESSONS = "lesson", _("Lessons")
    TASKS = "task", _("Open tasks")
    PAST = "past", _("In the past")


# An insight that the user wrote or reworded is a saved memory like any other.
IS_INSIGHT = Q(kind=Kind.INSIGHT, origin=Origin.INFERRED)
AWAITS_SITUATIONS = Q(status=Status.ACTIVE, situations=None)
AWAITS_A_SUBJECT = Q(status=Status.ACTIVE, subject=None) & ~IS_INSIGHT


class MemoryQuerySet(models.QuerySet["Memory"]):
    def current(self) -> "MemoryQuerySet":
        """Keep the active memories, less those past an end date that no job has noticed yet."""
        lasting = Q(expires_at=None) | Q(expires_at__gt=timezone.now()) | Q(pinned=True)
        return self.filter(lasting, status=Status.ACTIVE)

    def unforgotten(self) -> "MemoryQuerySet":
        return self.exclude(status=Status.FORGOTTEN)

    def overdue(self) -> "MemoryQuerySet":
        return self.filter(status=Status.ACTIVE, pinned=False, expires_at__lte=timezone.now())


class Memory(Portable):
    space = models.ForeignKey(Space, models.CASCADE, related_name="memories")
    content = models.TextField()
    fingerprint = models.CharField(max_length=64)  # of the normalised text
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.FACT)
    kind_is_guessed = models.BooleanField(default=False)  # Learning may still correct it.
    section = models.CharField(max_length=10, choices=Section, blank=True)  # as a model chose
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.EXPLICIT)
    status = models.CharField(max_length=10, choices=Status, default=Status.ACTIVE)
    topic = models.CharField(max_length=TOPIC_LIMIT, blank=True)
    scope = models.CharField(max_length=10, choices=Belonging, blank=True)
    confidence = models.FloatField(default=1)
    quote = models.TextField(blank=True)
    rationale = PhraseField(default=str, blank=True)
    outcome = models.TextField(blank=True)  # how it ended, if it was closed
    seems_over = models.BooleanField(default=False)  # A model thinks so, and Review asks.
    sharing_decided = models.BooleanField(default=False)  # Review no longer suggests sharing it.
    pinned = models.BooleanField(default=False)
    local_only = models.BooleanField(default=False)  # see `memories.audience`
    key_name = models.CharField(max_length=NAME_LIMIT, blank=True)  # of the key that wrote it
    # The user asked for it, or kept it. If not, it stands or falls with the messages it cites.
    confirmed = models.BooleanField(default=True)
    mentions = models.IntegerField(default=1)
    # It has yet to be compared with its neighbours by meaning, or by a model.
    unjudged = models.BooleanField(default=False)
    # These are the requests in which it matters, as a model named them. Null means not yet asked.
    situations = models.TextField(null=True)  # noqa: DJ001
    said_at = models.DateTimeField(default=timezone.now)
    affirmed_at = models.DateTimeField(default=timezone.now)  # last said, or confirmed
    valid_from = models.DateTimeField(null=True)  # the date that it speaks of
    expires_at = models.DateTimeField(null=True)
    successor = models.ForeignKey("self", models.SET_NULL, null=True, related_name="predecessors")

    # The first of its edited versions, which holds the link to where it was said.
    original = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    # It was edited to say what this other memory said already. The two are not versions.
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    subject = models.ForeignKey("Subject", models.SET_NULL, null=True, related_name="memories")
    subject_is_chosen = models.BooleanField(default=False)  # by the user, so no model changes it
    # A model says that it goes against this rule of the team's. Only its owner is told.
    contradicts = models.ForeignKey("Rule", models.SET_NULL, null=True, related_name="+")

    objects = MemoryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "memories"
        indexes = [
            *portable_indexes("memories"),
            models.Index(fields=["space", "status", "-said_at"]),
            models.Index(fields=["space", "topic"], condition=Q(status__in=LIVE), name="by_topic"),
            models.Index(fields=["space", "fingerprint"]),
            models.Index(fields=["space"], condition=Q(unjudged=True), name="unjudged"),
            models.Index(fields=["space"], condition=AWAITS_SITUATIONS, name="awaits_situations"),
            models.Index(fields=["space"], condition=AWAITS_A_SUBJECT, name="awaits_a_subject"),
            models.Index(fields=["space"], condition=Q(local_only=True), name="local_memories"),
            models.Index(fields=["space"], condition=IS_INSIGHT, name="insights"),
            models.Index(
                fields=["expires_at"], condition=Q(status=Status.ACTIVE), name="end_dates"
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["space", "fingerprint"], condition=Q(status__in=LIVE), name="said_once"
            ),
            models.CheckConstraint(
                condition=~Q(status=Status.FORGOTTEN)
                | Q(content="", fingerprint="", topic="", quote="", rationale=""),
                name="forgotten_is_blank",
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("memory", args=[self.pk])

    @property
    def is_insight(self) -> bool:
        return (self.kind, self.origin) == (Kind.INSIGHT, Origin.INFERRED)

    @property
    def is_in_use(self) -> bool:
        return self.status == Status.ACTIVE and not self.is_overdue

    @property
    def status_label(self) -> str:
        labels: dict[str, str] = {
            Status.PROPOSED: gettext("Suggested"),
            Status.SUPERSEDED: gettext("Replaced"),
            Status.EXPIRED: gettext("Expired"),
            Status.HIDDEN: gettext("Hidden"),
        }
        return labels.get(self.status, gettext("In use"))

    @property
    def outcome_label(self) -> str:
        labels = {
            "done": pgettext("outcome", "done"),
            "dropped": pgettext("outcome", "dropped"),
            "over": pgettext("outcome", "over"),
        }
        return labels.get(self.outcome, self.outcome)

    @property
    def last_day(self) -> date | None:
        """Return the last day on which the memory holds, in the current time zone."""
        return self.expires_at and timezone.localdate(self.expires_at - timedelta(seconds=1))

    def replaced(self) -> list["Memory"]:
        """List the statements that this memory replaced, without its own earlier wordings."""
        if self.original_id:
            return []
        return list(self.predecessors.all())

    @property
    def is_overdue(self) -> bool:
        ended = self.expires_at is not None and self.expires_at <= timezone.now()
        return ended and self.status == Status.ACTIVE and not self.pinned
