"""What each reply was given."""

from collections import defaultdict
from typing import Any
from uuid import UUID

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext_lazy as _

from accounts.common.translation import PhraseField
from chat.models.chats import InSpace, Message, MessageQuerySet
from chat.models.derived import Summary
from chat.models.events import LifeEvent
from chat.models.files import Attachment, FilePassage
from memories.models import Memory, Rule, Space
from memories.privacy.masking import mask
from memories.search.passages import quoted


class ToolCall(InSpace):
    """A tool's call for a reply. It has context items, or else results from outside."""

    class State(models.TextChoices):
        WAITING = "waiting"  # for the user's approval
        RUNNING = "running"
        DONE = "done"
        REFUSED = "refused"
        FAILED = "failed"

    reply = models.ForeignKey(Message, models.CASCADE, related_name="tool_calls")
    name = models.CharField(max_length=128)
    query = models.TextField(blank=True)  # or all its arguments, as JSON
    state = models.CharField(max_length=10, choices=State, default="done", db_default="done")
    error = PhraseField(null=True)
    server = models.ForeignKey("ToolServer", models.SET_NULL, null=True, related_name="+")
    server_name = models.TextField(blank=True, db_default="")
    is_suspect = models.BooleanField(default=False, db_default=False)  # It may be planted.

    class Meta:
        ordering = ["created_at"]

    @property
    def is_waiting(self) -> bool:
        return self.state == self.State.WAITING and self.reply.unfinished


class Layer(models.TextChoices):
    INSTRUCTIONS = "instructions", _("Instructions")
    RULES = "rules", _("Rules")
    NOTES = "notes", _("Shared notes")
    SESSION = "session", _("Date and device")
    MEMORIES = "memories", _("Saved memories")
    TASKS = "tasks", _("Open tasks")
    PLANS = "plans", _("Plans")
    PROFILE = "profile", _("Your profile")
    INSIGHTS = "insights", _("Insights")
    RECENT = "recent_chats", _("Recent chats")
    HISTORY = "related_history", _("Related history")
    EVENTS = "events", _("Events that were counted")
    MATCHES = "matches", _("Matching sentences")
    FILES = "files", _("Files")
    OUTSIDE = "outside", _("From the web and outside tools")
    CORRECTIONS = "corrections", _("Corrections, beside outdated text")
    EARLIER = "earlier_in_chat", _("Summary of this chat")
    CHAT = "this_chat", _("This chat")


# These are chosen anew for each reply. The other layers stay for as long as the prompt is extended.
AFRESH = (Layer.RULES, Layer.CORRECTIONS, Layer.FILES, Layer.EVENTS, Layer.MATCHES)


class ContextItemQuerySet(models.QuerySet["ContextItem"]):
    def given_at(self, chat: Any, first: Any, position: Any) -> "ContextItemQuerySet":
        """Keep what the reply at a position was given, whose prompt began at `first`."""
        carried = Q(reply__prompt_from=first) & ~Q(layer__in=AFRESH)
        return self.filter(
            Q(reply__position=position) | carried,
            reply__conversation=chat,
            reply__position__gte=first,
            reply__position__lte=position,
        )

    def replies(self) -> MessageQuerySet:
        """Return the replies that were given any of these items."""
        earlier = self.exclude(layer__in=AFRESH).filter(
            reply__conversation=OuterRef("conversation"),
            reply__prompt_from=OuterRef("prompt_from"),
            reply__position__lt=OuterRef("position"),
        )
        chats = self.values("reply__conversation")
        heirs = Message.objects.filter(Exists(earlier), conversation__in=chats).order_by()
        return Message.objects.filter(
            pk__in=self.order_by().values("reply").union(heirs.values("pk"))
        )

    def by_reply(self, chat_id: UUID) -> "dict[UUID, list[ContextItem]]":
        """List, for each reply of a chat, all that it was given."""
        own = defaultdict(list)
        for item in self.filter(reply__conversation=chat_id):
            own[item.reply_id].append(item)
        carried: dict[int, list[ContextItem]] = defaultdict(list)
        given = {}
        replies = Message.objects.filter(conversation=chat_id).order_by("position")
        for pk, position, first in replies.values_list("pk", "position", "prompt_from"):
            given[pk] = carried[first or position] + own[pk]
            carried[first or position] += [item for item in own[pk] if item.layer not in AFRESH]
        return given


class ContextItem(models.Model):
    """One thing that a reply was given, by reference, so that forgetting leaves no copy.

    It is recorded for the first reply that had it, and holds for those that extend its prompt.
    """

    space = models.ForeignKey(Space, models.CASCADE, related_name="+")
    reply = models.ForeignKey(Message, models.CASCADE, related_name="context_items")
    layer = models.CharField(max_length=20, choices=Layer)
    # All are null once the source has been deleted.
    memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="uses")
    message = models.ForeignKey(Message, models.SET_NULL, null=True, related_name="+")
    summary = models.ForeignKey(Summary, models.SET_NULL, null=True, related_name="+")
    # Its message is in `message` too, so that whatever follows a message finds this reply.
    event = models.ForeignKey(LifeEvent, models.SET_NULL, null=True, related_name="+")
    rule = models.ForeignKey(Rule, models.SET_NULL, null=True, related_name="+")
    file = models.ForeignKey(Attachment, models.SET_NULL, null=True, related_name="+")
    # It is null where the file was given whole, and once the file has been indexed afresh.
    file_passage = models.ForeignKey(FilePassage, models.SET_NULL, null=True, related_name="+")
    # The position of the turn that it went with, or null for the system prompt.
    turn = models.IntegerField(null=True)
    tool_call = models.ForeignKey(ToolCall, models.CASCADE, null=True, related_name="items")
    # These are the offsets of the passage that was quoted from a message.
    start = models.IntegerField(null=True)
    end = models.IntegerField(null=True)

    objects = ContextItemQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    @property
    def span(self) -> tuple[int, int] | None:
        if self.start is None or self.end is None:
            return None
        return self.start, self.end

    @property
    def passage(self) -> str:
        """Return what was quoted of a message. The offsets are those of its masked text."""
        text = mask(self.message.content) if self.message else ""
        return quoted(text, self.span) if self.span else text

    @property
    def source_id(self) -> UUID | None:
        personal = self.memory_id or self.event_id or self.message_id or self.summary_id
        return personal or self.rule_id or self.file_passage_id or self.file_id
