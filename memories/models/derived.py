"""What is kept about memories: their history, conflicts and tombstones."""

from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from accounts.models import Record, User
from memories.models.memory import Memory, Status
from memories.models.spaces import Space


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
    CLOSED = "closed", pgettext_lazy("a task or plan", "Closed")  # done, dropped or over
    HIDDEN = "hidden", _("Hidden")

    @property
    def status(self) -> Status:
        return {
            Event.SUGGESTED: Status.PROPOSED,
            Event.REWORDED: Status.SUPERSEDED,
            Event.REPLACED: Status.SUPERSEDED,
            Event.EXPIRED: Status.EXPIRED,
            Event.CLOSED: Status.EXPIRED,
            Event.HIDDEN: Status.HIDDEN,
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


class Conflict(Record):
    """Two memories that may not both be true, for their owner to settle."""

    space = models.ForeignKey(Space, models.CASCADE, related_name="+")
    older = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    newer = models.ForeignKey(Memory, models.CASCADE, related_name="conflicts")
    # Of a suggestion: keeping it will replace the older one.
    certain = models.BooleanField(default=False)
    # The owner said that both are true, and is not asked again.
    settled = models.BooleanField(default=False)
    merged = models.TextField(blank=True)  # one sentence that a model offers in place of the two

    class Meta:
        verbose_name = "conflict"
        constraints = [models.UniqueConstraint(fields=["older", "newer"], name="asked_once")]


class Tombstone(models.Model):
    """A keyed hash of something forgotten or discarded. See `tombstones`."""

    pk = models.CompositePrimaryKey("owner", "digest")
    owner = models.ForeignKey(User, models.CASCADE, db_index=False, related_name="+")
    digest = models.CharField(max_length=32)
    forgotten = models.BooleanField()
