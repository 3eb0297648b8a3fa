from collections.abc import Sequence
from uuid import UUID

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import NAME_LIMIT, Portable, Record, User, portable_indexes
from memories.connections import choosing
from memories.llm.connection import Connection
from memories.masking import MASKED
from memories.models import CONTENT_LIMIT, Memory, Rule, Space

TITLE_LIMIT = 200
SUMMARY_LIMIT = 8_000


class InSpace(Record):
    """Every row of user content names its space, so that a space can be isolated or moved."""

    space = models.ForeignKey(Space, models.CASCADE, related_name="+")

    class Meta:
        abstract = True


class Conversation(InSpace, Portable):
    title = models.CharField(max_length=TITLE_LIMIT, blank=True)
    title_chosen = models.BooleanField(default=False)
    temporary = models.BooleanField(default=False)
    active_at = models.DateTimeField(default=timezone.now)
    model = models.CharField(
        max_length=200, blank=True
    )  # a connection's name; empty for the default
    local_only = models.BooleanField(default=False)  # see `locality`
    do_not_learn = models.BooleanField(default=False)  # it was marked so where it came from
    relayed = models.BooleanField(default=False)  # a client keeps its history; see `recognition`
    # Of the browser that began it.
    language = models.CharField(max_length=20, blank=True)
    device = models.CharField(max_length=20, blank=True)

    class Meta:
        indexes = [
            *portable_indexes("chats"),
            models.Index(fields=["space", "-active_at"]),
            models.Index(
                fields=["created_at"], condition=Q(temporary=True), name="temporary_chats"
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("chat", args=[self.pk])

    @property
    def label(self) -> str:
        return self.title or "Untitled chat"

    @property
    def is_confined(self) -> bool:
        """To local models: for its own sake, or its project's."""
        return self.local_only or self.space.local_only

    def connection(self) -> Connection:
        return choosing.choose(self.model, local_only=self.is_confined)


class Role(models.TextChoices):
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"  # a result that an outside agent recorded; never evidence about the user


class State(models.TextChoices):
    PENDING = "pending"
    WRITING = "writing"
    COMPLETE = "complete"
    STOPPED = "stopped"
    FAILED = "failed"


UNFINISHED = (State.PENDING, State.WRITING)


class MessageQuerySet(models.QuerySet["Message"]):
    def standing(self) -> "MessageQuerySet":
        return self.filter(replaced=False)

    def readable(self) -> "MessageQuerySet":
        """What learning may draw on."""
        return self.filter(replaced=False, muted=False).exclude(content="")


class Message(InSpace, Portable):
    conversation = models.ForeignKey(
        Conversation, models.CASCADE, db_index=False, related_name="messages"
    )
    position = models.IntegerField()
    role = models.CharField(max_length=10, choices=Role)
    content = models.TextField(blank=True)
    name = models.CharField(max_length=NAME_LIMIT, blank=True)
    external_id = models.CharField(max_length=200, blank=True)
    # An edited or regenerated message stays in the transcript, but no longer counts.
    replaced = models.BooleanField(default=False)
    # It states something that was forgotten.
    muted = models.BooleanField(default=False)
    learnable = models.BooleanField(default=True)  # learning was on when it was said
    erased = models.BooleanField(default=False)  # and then its text was deleted too

    # The rest concerns replies that this site wrote.
    state = models.CharField(max_length=10, choices=State, default=State.COMPLETE)
    error = models.TextField(blank=True)
    model = models.TextField(blank=True)
    heartbeat = models.DateTimeField(null=True)
    without_memory = models.BooleanField(default=False)
    report = models.JSONField(default=dict)  # see `context.budget.Report`

    # Set by `lookups`, on a "remember …" and the reply that repeats it.
    saved_as: Sequence[UUID] = ()  # the memories that it made
    corrected = False  # one of them has since been changed, or moved away

    objects = MessageQuerySet.as_manager()

    class Meta:
        ordering = ["position"]
        indexes = [
            *portable_indexes("messages"),
            models.Index(
                fields=["heartbeat"], condition=Q(state=State.WRITING), name="being_written"
            ),
            models.Index(
                fields=["space", "external_id"], condition=~Q(external_id=""), name="from_outside"
            ),
        ]
        constraints = [
            models.UniqueConstraint(fields=["conversation", "position"], name="one_per_position"),
            models.UniqueConstraint(
                fields=["conversation", "external_id"],
                condition=~Q(external_id=""),
                name="recorded_once",
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("message", args=[self.pk])

    @property
    def by_user(self) -> bool:
        return self.role == Role.USER

    @property
    def by_tool(self) -> bool:
        return self.role == Role.TOOL

    @property
    def unfinished(self) -> bool:
        return self.state in UNFINISHED


class Attachment(InSpace):
    message = models.ForeignKey(Message, models.CASCADE, related_name="attachments")
    name = models.CharField(max_length=255)
    text = models.TextField()

    class Meta:
        ordering = ["created_at"]


class Summary(InSpace):
    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="summary")
    title = models.CharField(max_length=TITLE_LIMIT, blank=True)  # where a model gave one
    content = models.TextField()
    through = models.IntegerField()  # the position of the last message that it covers
    edited = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "summaries"

    def get_absolute_url(self) -> str:
        return reverse("chat", args=[self.conversation_id])


class Citation(models.Model):
    """The message that a memory came from."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="citations")
    # Deleting a chat has to decide what becomes of its memories, so it goes through a service.
    message = models.ForeignKey(Message, models.RESTRICT, related_name="citations")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory", "message"], name="cited_once")]


class Notice(InSpace):
    """What a message did to memory, or would have done. Shown under the message."""

    class Kind(models.TextChoices):
        SAVED = "saved", "Saved"
        KNOWN = "known", "Already saved"
        MASKED = "masked", MASKED
        PROPOSED = "proposed", "Remember this?"
        LEARNED = "learned", "Remember this?"  # in the background, long after the turn
        OFF = "off", "Not saved: “Reference saved memories” is off."
        TEMPORARY = "temporary", "A temporary chat neither saves nor reads memories."
        TOO_LONG = "too_long", f"Not saved: a memory can be at most {CONTENT_LIMIT:,} characters."
        UNCLEAR = "unclear", "Nothing saved yet. Write “Remember that …” and what to keep."
        MATCH = "match", "Forget this?"
        NO_MATCH = "no_match", "No saved memory matches, so nothing was forgotten."

    KEPT = (Kind.SAVED, Kind.KNOWN)

    message = models.ForeignKey(Message, models.CASCADE, related_name="notices")
    kind = models.CharField(max_length=10, choices=Kind)
    memory = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["created_at"]

    @property
    def text(self) -> str:
        return self.get_kind_display()


class ToolCall(InSpace):
    """A search that was made for a reply. What it found is among the reply's context items."""

    reply = models.ForeignKey(Message, models.CASCADE, related_name="tool_calls")
    name = models.CharField(max_length=40)
    query = models.TextField(blank=True)

    class Meta:
        ordering = ["created_at"]


class Layer(models.TextChoices):
    INSTRUCTIONS = "instructions", "Instructions"
    RULES = "rules", "Rules"
    NOTES = "notes", "Shared notes"
    SESSION = "session", "Date and device"
    MEMORIES = "memories", "Saved memories"
    PROFILE = "profile", "Your profile"
    INSIGHTS = "insights", "Insights"
    RECENT = "recent_chats", "Recent chats"
    HISTORY = "related_history", "Related history"
    EARLIER = "earlier_in_chat", "Summary of this chat"
    CHAT = "this_chat", "This chat"


class ContextItem(models.Model):
    """One thing that a reply was given, by reference, so that forgetting leaves no copy."""

    space = models.ForeignKey(Space, models.CASCADE, related_name="+")
    reply = models.ForeignKey(Message, models.CASCADE, related_name="context_items")
    layer = models.CharField(max_length=20, choices=Layer)
    # All are null once the source has been deleted.
    memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="uses")
    message = models.ForeignKey(Message, models.SET_NULL, null=True, related_name="+")
    summary = models.ForeignKey(Summary, models.SET_NULL, null=True, related_name="+")
    rule = models.ForeignKey(Rule, models.SET_NULL, null=True, related_name="+")
    # The position of the turn that it went with, or null for the system prompt.
    turn = models.IntegerField(null=True)
    tool_call = models.ForeignKey(ToolCall, models.CASCADE, null=True, related_name="items")

    class Meta:
        ordering = ["id"]

    @property
    def source_id(self) -> UUID | None:
        return self.memory_id or self.message_id or self.summary_id or self.rule_id


class Job(InSpace):
    """One kind of background work on one chat or space. The row is used again for each round."""

    class Kind(models.TextChoices):
        LEARNING = "learning", "Learning"
        SUMMARY = "summary", "Summary"
        INSIGHTS = "insights", "Insights"
        CONFLICTS = "conflicts", "Check for conflicts"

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
    error = models.TextField(blank=True)  # holds nobody's words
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
        READING = "reading"  # for a preview
        READY = "ready"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        UNDOING = "undoing"
        UNDONE = "undone"

    BUSY = (Status.READING, Status.RUNNING, Status.UNDOING)
    NEEDS_ITS_FILE = (Status.READING, Status.READY, Status.RUNNING)

    name = models.CharField(max_length=255)
    source = models.CharField(max_length=20, blank=True)
    status = models.CharField(max_length=10, choices=Status)
    stored = models.BooleanField(default=False)  # its file is in storage, for a worker to read
    pasted = models.BooleanField(default=False)
    user_id = models.TextField(blank=True)  # whose memories to take from a mem0 file
    include_deleted = models.BooleanField(default=False)
    preview = models.JSONField(default=dict)
    position = models.IntegerField(default=0)  # records dealt with; a new attempt starts there
    percent = models.SmallIntegerField(default=0)
    attempts = models.SmallIntegerField(default=0)  # since it last moved on
    chats = models.IntegerField(default=0)
    messages = models.IntegerField(default=0)
    memories = models.IntegerField(default=0)
    skipped = models.IntegerField(default=0)
    failed = models.IntegerField(default=0)
    errors = models.JSONField(default=list)
    warnings = models.JSONField(default=list)
    settings_filled = models.JSONField(default=dict)  # by name, a digest of what it put there
    learning_began = models.BooleanField(default=False)

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.pk])

    @property
    def imported(self) -> int:
        return self.chats + self.memories

    @property
    def is_busy(self) -> bool:
        return self.status in self.BUSY

    @property
    def file_name(self) -> str:
        return f"imports/{self.pk}"


class Receipt(Record):
    """What one act of erasing did. It holds numbers, and nothing of what was erased."""

    class Kind(models.TextChoices):
        MEMORIES = "memories", "Memories forgotten"
        CHAT = "conversation", "Chat deleted"
        SPACE = "space", "Space cleared"
        EVERYTHING = "everything", "Everything erased"

    owner = models.ForeignKey(User, models.CASCADE, related_name="receipts")
    kind = models.CharField(max_length=12, choices=Kind)
    counts = models.JSONField()  # see `receipts.Tally`
    muted = models.ManyToManyField(Message, related_name="+")

    def get_absolute_url(self) -> str:
        return reverse("receipt", args=[self.pk])
