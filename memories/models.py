from datetime import date, timedelta
from typing import ClassVar
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from accounts.models import NAME_LIMIT, Portable, Project, Record, User, portable_indexes
from memories.connections.models import ModelChoices, ModelConnection
from memories.rules.models import Offer, Rule, RuleClash, RuleVersion
from memories.search.models import Entry, Posting, SketchBlock, Statistics, Vector

__all__ = [
    "Entry",
    "Memory",
    "ModelChoices",
    "ModelConnection",
    "Offer",
    "Posting",
    "Preferences",
    "Rule",
    "RuleClash",
    "RuleVersion",
    "SketchBlock",
    "Space",
    "Statistics",
    "Vector",
]

CONTENT_LIMIT = 8_000
TOPIC_LIMIT = 60


class RecallStyle(models.TextChoices):
    AUTOMATIC = "automatic", _("Automatic")
    ON_DEMAND = "on_demand", _("On demand")
    WHEN_ASKED = "when_asked", _("Only when I ask")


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
    never_learn = ArrayField(models.TextField(), default=list)
    instructions = models.TextField(blank=True)
    time_zone = models.CharField(max_length=64, default="UTC")
    # Until the user picks a zone, it follows their browser.
    time_zone_chosen = models.BooleanField(default=False)
    language = models.CharField(max_length=10, blank=True)  # It is empty to follow the browser.
    # Many memories were forgotten, and the user's chats are still being searched for them.
    is_forgetting = models.BooleanField(default=False)


class _UnerasedSpaces(models.Manager["Space"]):
    def get_queryset(self) -> models.QuerySet["Space"]:
        return super().get_queryset().filter(is_erased=False)


class Space(models.Model):
    """One user's memory in one project, or their personal one. Private, also from admins.

    A team's project has one more space, with no owner, for the files that it shares.
    """

    owner = models.ForeignKey(User, models.CASCADE, null=True, related_name="spaces")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="spaces")

    # A project's overrides of its owner's preferences. Null follows the preference.
    use_saved_memories = models.BooleanField(null=True)
    reference_chat_history = models.BooleanField(null=True)
    instructions = models.TextField(null=True)  # noqa: DJ001 (empty means "no instructions")
    use_personal_memories = models.BooleanField(default=True)

    # It was cleared or deleted, and only waits for a job to delete its rows.
    is_erased = models.BooleanField(default=False)

    objects: ClassVar[_UnerasedSpaces] = _UnerasedSpaces()
    with_erased: ClassVar[models.Manager["Space"]] = models.Manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["owner", "project"],
                condition=Q(is_erased=False),
                nulls_distinct=False,
                name="one_space_per_project",
            )
        ]

    @property
    def user(self) -> User:
        """Return the owner of a space that holds chats or memories, and so has one."""
        assert self.owner is not None
        return self.owner

    @property
    def user_id(self) -> UUID:
        assert self.owner_id is not None
        return self.owner_id

    @property
    def name(self) -> str:
        if self.project:
            return self.project.name
        return gettext("Personal")

    @property
    def local_only(self) -> bool:
        return self.project is not None and self.project.local_only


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
    rationale = models.TextField(blank=True)
    sharing_decided = models.BooleanField(default=False)  # Review no longer suggests sharing it.
    pinned = models.BooleanField(default=False)
    local_only = models.BooleanField(default=False)  # see `memories.local_only`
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
        }
        return labels.get(self.status, gettext("In use"))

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


class Event(models.TextChoices):
    SAVED = "saved", _("Saved")
    LEARNED = "learned", _("Learned")
    SUGGESTED = "suggested", _("Suggested")
    KEPT = "kept", _("Kept")
    EDITED = "edited", _("Edited")
    RESTORED = "restored", _("Restored")
    REWORDED = "reworded", _("Reworded")  # an edit took its place
    REPLACED = "replaced", _("Replaced")  # another statement did
    EXPIRED = "expired", _("Expired")

    @property
    def status(self) -> Status:
        return {
            Event.SUGGESTED: Status.PROPOSED,
            Event.REWORDED: Status.SUPERSEDED,
            Event.REPLACED: Status.SUPERSEDED,
            Event.EXPIRED: Status.EXPIRED,
        }.get(self, Status.ACTIVE)


class Change(Record):
    """One step in a memory's life. `created_at` is when it was noted; `at`, when it took effect."""

    space = models.ForeignKey(Space, models.CASCADE, db_index=False, related_name="+")
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="changes")
    event = models.CharField(max_length=10, choices=Event)
    at = models.DateTimeField()

    class Meta:
        ordering = ["at", "created_at"]
        indexes = [models.Index(fields=["space", "-at"])]


class Clash(Record):
    """Two memories that may not both be true, for their owner to settle."""

    space = models.ForeignKey(Space, models.CASCADE, related_name="+")
    older = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    newer = models.ForeignKey(Memory, models.CASCADE, related_name="clashes")
    # Of a suggestion: keeping it will replace the older one.
    certain = models.BooleanField(default=False)
    # The owner said that both are true, and is not asked again.
    settled = models.BooleanField(default=False)

    class Meta:
        verbose_name = "conflict"
        constraints = [models.UniqueConstraint(fields=["older", "newer"], name="asked_once")]


class ProfileLine(Record):
    """A sentence that a model wrote to stand for several memories. It falls with any of them."""

    space = models.ForeignKey(Space, models.CASCADE, related_name="+")
    text = models.TextField()
    memories = models.ManyToManyField(Memory, related_name="profile_lines")


class Tombstone(models.Model):
    """A keyed hash of something forgotten or discarded. See `tombstones`."""

    pk = models.CompositePrimaryKey("owner", "digest")
    owner = models.ForeignKey(User, models.CASCADE, db_index=False, related_name="+")
    digest = models.CharField(max_length=32)
    forgotten = models.BooleanField()
