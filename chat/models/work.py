"""Background work, and how far it has come."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from accounts.common.translation import PhraseField
from accounts.models import Record, User
from chat.models.chats import Conversation, InSpace
from chat.models.derived import Receipt
from memories.models import Memory


class Job(InSpace):
    """One kind of background work on one chat or space. The row is used again for each round."""

    class Kind(models.TextChoices):
        LEARNING = "learning", _("Learning")
        SUMMARY = "summary", _("Summary")
        INSIGHTS = "insights", _("Insights")
        CONFLICTS = "conflicts", _("Check for conflicts")
        PROFILE = "profile", _("Profile")
        SITUATIONS = "situations", _("Index memories by situation")

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    class Urgency(models.IntegerChoices):
        BACKLOG = -1  # imported chats, which must not hold up today's
        WHEN_DUE = 0
        SOON = 1
        ASKED_FOR = 2

    PENDING = (State.WAITING, State.RUNNING)

    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="jobs")
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    urgency = models.SmallIntegerField(choices=Urgency, default=Urgency.WHEN_DUE)
    due_at = models.DateTimeField(default=timezone.now)
    # Counted here, because django-q2 does not count a worker's death.
    attempts = models.SmallIntegerField(default=0)
    through = models.IntegerField(default=0)  # the position of the last message learned from
    found = models.IntegerField(default=0)  # in this round
    is_quick = models.BooleanField(default=False)  # No language model is to do this round.
    error = PhraseField(default=str, blank=True)  # holds nobody's words
    served_at = models.DateTimeField(null=True)  # when a worker last took it
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["-urgency", "due_at"], condition=~Q(state="done"), name="queue")
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["space", "conversation", "kind"], nulls_distinct=False, name="queued_once"
            )
        ]

    @property
    def is_pending(self) -> bool:
        return self.state in self.PENDING

    @property
    def is_imminent(self) -> bool:
        return self.is_pending and (self.urgency > 0 or self.due_at <= timezone.now())


class Import(InSpace):
    """One file on its way in. Its space is where whatever names no project goes."""

    class Status(models.TextChoices):
        READING = "reading", _("Reading")  # for a preview
        READY = "ready", _("Ready")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        UNDOING = "undoing", _("Undoing")
        UNDONE = "undone", _("Undone")

    BUSY = (Status.READING, Status.RUNNING, Status.UNDOING)
    NEEDS_ITS_FILE = (Status.READING, Status.READY, Status.RUNNING)

    name = models.CharField(max_length=255)
    source = models.CharField(max_length=20, blank=True)
    status = models.CharField(max_length=10, choices=Status)
    stored = models.BooleanField(default=False)  # its file is in storage, for a worker to read
    pasted = models.BooleanField(default=False)
    user_id = models.TextField(blank=True)  # whose memories to take from a mem0 file
    include_deleted = models.BooleanField(default=False)
    preview = PhraseField(default=dict)
    position = models.IntegerField(default=0)  # records dealt with; a new attempt starts there
    percent = models.SmallIntegerField(default=0)
    attempts = models.SmallIntegerField(default=0)  # since it last moved on
    chats = models.IntegerField(default=0)
    messages = models.IntegerField(default=0)
    memories = models.IntegerField(default=0)
    files = models.IntegerField(default=0)  # besides those of messages
    skipped = models.IntegerField(default=0)
    failed = models.IntegerField(default=0)
    errors = PhraseField(default=list)
    warnings = PhraseField(default=list)
    left_out = models.JSONField(default=dict)  # counts; see `formats.left_out`
    unread_files = models.JSONField(default=list)  # the first of a zip's other members
    settings_filled = models.JSONField(default=dict)  # by name, a digest of what it put there
    learning_began = models.BooleanField(default=False)

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.pk])

    @property
    def imported(self) -> int:
        return self.chats + self.memories + self.files

    @property
    def outcome(self) -> str:
        counts = [gettext("%(count)s imported") % {"count": f"{self.imported:,}"}]
        if self.skipped:
            counts.append(gettext("%(count)s skipped") % {"count": f"{self.skipped:,}"})
        if self.failed:
            counts.append(gettext("%(count)s failed") % {"count": f"{self.failed:,}"})
        return gettext(", ").join(counts)

    @property
    def is_busy(self) -> bool:
        return self.status in self.BUSY

    @property
    def can_be_undone(self) -> bool:
        if self.status in {self.Status.UNDOING, self.Status.UNDONE}:
            return False
        return self.status == self.Status.RUNNING or self.imported > 0

    @property
    def file_name(self) -> str:
        return f"imports/{self.pk}"


class Erasure(Record):
    """What is left to do of clearing, deleting or forgetting. The row goes when it is done."""

    class Kind(models.TextChoices):
        FORGETTING = "forgetting", _("Forgetting memories")
        CLEARING = "clearing", _("Erasing chats and memories")
        PROJECT = "project", _("Deleting a project")
        ACCOUNT = "account", _("Deleting an account")

    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    receipt = models.OneToOneField(Receipt, models.SET_NULL, null=True, related_name="erasure")
    space_ids = ArrayField(models.BigIntegerField(), default=list)  # Their rows are to be deleted.
    keep = ArrayField(models.TextField(), default=list)  # the findings that the user unticked
    searched_spaces = ArrayField(models.BigIntegerField(), default=list)  # for its facts; or all
    is_local = models.BooleanField(default=False)  # What it forgets holds in those spaces alone.
    held = ArrayField(models.TextField(), default=list)  # the findings, but for messages
    total = models.BigIntegerField(default=0)
    done = models.BigIntegerField(default=0)

    @property
    def percent(self) -> int:
        return min(100 * self.done // max(self.total, 1), 99)


class PendingFact(models.Model):
    """What a forgotten memory said, kept only until the user's chats have been searched for it."""

    erasure = models.ForeignKey(Erasure, models.CASCADE, related_name="facts")
    memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="+")
    content = models.TextField()
    project_space = models.BigIntegerField(null=True)
    is_confined = models.BooleanField(default=True)
    is_held = models.BooleanField(default=False)  # What may state it has been held back.
