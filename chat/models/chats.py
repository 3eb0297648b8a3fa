"""Chats and their messages."""

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext

from accounts.common.translation import PhraseField
from accounts.models import NAME_LIMIT, Portable, Record, portable_indexes
from memories.connections import selection
from memories.llm.connection import Connection
from memories.models import Space

if TYPE_CHECKING:
    from chat.models.context import ContextItemQuerySet

TITLE_LIMIT = 200


class InSpace(Record):
    """Every row of user content names its space, so that a space can be isolated or moved."""

    space = models.ForeignKey(Space, models.CASCADE, related_name="+")

    class Meta:
        abstract = True


class Conversation(InSpace, Portable):
    title = models.CharField(max_length=TITLE_LIMIT, blank=True)
    title_chosen = models.BooleanField(default=False)
    hidden_title = models.CharField(max_length=TITLE_LIMIT, blank=True)  # It states the forgotten.
    temporary = models.BooleanField(default=False)
    active_at = models.DateTimeField(default=timezone.now)
    model = models.CharField(max_length=200, blank=True)  # a connection's name, or the default
    local_only = models.BooleanField(default=False)  # see `memories.audience`
    do_not_learn = models.BooleanField(default=False)  # it was marked so where it came from
    relayed = models.BooleanField(default=False)  # a client keeps its history; see `resent_history`
    session = models.CharField(max_length=64, blank=True)  # a digest of a coding agent's id for it
    pinned = models.BooleanField(default=False)
    archived = models.BooleanField(default=False)  # It leaves the sidebar, and is still recalled.
    branched_from = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    # These are null until the user chooses. See `chat.outside.choices`.
    searches_web = models.BooleanField(null=True)
    tool_servers = ArrayField(models.UUIDField(), null=True)
    # Of the browser that began it.
    language = models.CharField(max_length=20, blank=True)
    device = models.CharField(max_length=20, blank=True)

    class Meta:
        indexes = [
            *portable_indexes("chats"),
            models.Index(fields=["space", "-active_at"]),
            models.Index(fields=["session"], condition=~Q(session=""), name="agent_sessions"),
            models.Index(
                fields=["created_at"], condition=Q(temporary=True), name="temporary_chats"
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("chat", args=[self.pk])

    @property
    def label(self) -> str:
        return self.title or gettext("Untitled chat")

    @property
    def chosen_title(self) -> str:
        return self.title if self.title_chosen else self.hidden_title

    @property
    def is_confined(self) -> bool:
        """Tell whether only local models may read this chat, for its own sake or its project's."""
        return self.local_only or self.space.local_only

    def connection(self) -> Connection:
        return selection.choose(self.model, local_only=self.is_confined)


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
# A reply whose writer has been silent this long has lost its process.
ABANDONED_AFTER = timedelta(seconds=20)


class MessageQuerySet(models.QuerySet["Message"]):
    def unreplaced(self) -> "MessageQuerySet":
        return self.filter(replaced=False)

    def unhidden(self) -> "MessageQuerySet":
        """Keep the messages that are not muted, or are only held back until they have been read."""
        return self.filter(Q(muted=False) | Q(is_held=True))

    def readable(self) -> "MessageQuerySet":
        """Keep the messages that learning may draw on."""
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
    is_held = models.BooleanField(default=False)  # It is muted only until a model has read it.
    events_read = models.BooleanField(default=False, db_default=False)  # by a language model
    erased = models.BooleanField(default=False)  # It was muted, and then its text was deleted too.
    learnable = models.BooleanField(default=True)  # learning was on when it was said
    # A branch holds it as a copy of this message. See `chat.store.branch_copies`.
    copy_of = models.ForeignKey(
        "self", models.SET_NULL, null=True, db_index=False, related_name="+"
    )

    # The rest concerns replies that this site wrote.
    state = models.CharField(max_length=10, choices=State, default=State.COMPLETE)
    error = PhraseField(default=str, blank=True)
    model = models.TextField(blank=True)
    heartbeat = models.DateTimeField(null=True)
    without_memory = models.BooleanField(default=False)
    with_memory = models.BooleanField(default=False)  # The user asked for it by the control.
    report = models.JSONField(default=dict)  # see `context.budget.Report`
    # Replies that extend one prompt hold the position of the first. See `ContextItem`.
    prompt_from = models.IntegerField(null=True)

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
            models.Index(fields=["copy_of"], condition=Q(copy_of__isnull=False), name="copies"),
            models.Index(fields=["space"], condition=Q(is_held=True), name="held_messages"),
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

    def given(self) -> "ContextItemQuerySet":
        """Return all that the reply was given, also what an earlier one has recorded for it."""
        first = self.prompt_from or self.position
        return self.context_items.model.objects.given_at(self.conversation_id, first, self.position)

    @property
    def is_hidden(self) -> bool:
        return self.muted and not self.is_held

    @property
    def known_links(self) -> list[str] | None:
        """Return the digests of the addresses that it may link to, if not to any."""
        links: list[str] | None = self.report.get("known_links")
        return links

    @property
    def follows_outside_text(self) -> bool:
        return self.known_links is not None and not self.report.get("only_recalls")

    @property
    def by_user(self) -> bool:
        return self.role == Role.USER

    @property
    def by_tool(self) -> bool:
        return self.role == Role.TOOL

    @property
    def unfinished(self) -> bool:
        return self.state in UNFINISHED

    @property
    def can_be_written_again(self) -> bool:
        """Tell whether this site wrote the reply, or tried to. One that was recorded stays."""
        return bool(self.model) or not self.content


class QueuedMessage(InSpace):
    """A message that was sent while a reply was being written. It waits for its turn."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="queue")
    content = models.TextField(blank=True)
    file_ids = models.JSONField(default=list)
    with_memory = models.BooleanField(default=False)
    error = models.TextField(blank=True)  # why it was refused when its turn came

    class Meta:
        ordering = ["created_at"]


class SharedLink(Record):
    """Shows some of a chat's messages to whoever has the link. It holds no copy of them."""

    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="link")
    token = models.CharField(max_length=64, unique=True)
    message_ids = models.JSONField(default=list)
    updated_at = models.DateTimeField(auto_now=True)

    def get_absolute_url(self) -> str:
        return reverse("shared-chat", args=[self.token])
