"""What came of messages: summaries, memories, and receipts for their erasure."""

from django.db import models
from django.urls import reverse
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from accounts.models import Record, User
from chat.models.chats import TITLE_LIMIT, Conversation, InSpace, Message
from memories.models import CONTENT_LIMIT, Memory, Status
from memories.privacy.masking import MASKED

SUMMARY_LIMIT = 8_000


class Summary(InSpace):
    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="summary")
    title = models.CharField(max_length=TITLE_LIMIT, blank=True)  # where a model gave one
    content = models.TextField()
    hidden_content = models.TextField(blank=True)  # It stands here while it is kept from models.
    through = models.IntegerField()  # the position of the last message that it covers
    edited = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "summaries"

    def get_absolute_url(self) -> str:
        return reverse("chat", args=[self.conversation_id])


_TOO_LONG = format_lazy(
    _("Not saved: a memory can be at most {limit} characters."), limit=f"{CONTENT_LIMIT:,}"
)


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
        SAVED = "saved", _("Saved")
        KNOWN = "known", _("Already saved")
        MASKED = "masked", _(MASKED)
        PROPOSED = "proposed", _("Remember this?")
        LEARNED = "learned", _("Remember this?")  # in the background, long after the turn
        CLOSED = "closed", _("Is this over?")  # by a tool, or waiting for the user's word
        ENDED = "ended", _("Is this over?")  # the same, in the background
        OFF = "off", _("Not saved: “Reference saved memories” is off.")
        TEMPORARY = "temporary", _("A temporary chat neither saves nor reads memories.")
        TOO_LONG = "too_long", _TOO_LONG
        UNCLEAR = "unclear", _("Nothing saved yet. Write “Remember that …” and what to keep.")
        MATCH = "match", _("Forget this?")
        SAID = "said", _("This is no saved memory, but your chats mention it.")
        MUTED = "muted", _("Left out of answers unless you bring it up:")
        NO_MATCH = "no_match", _("No saved memory matches, so nothing was forgotten.")

    KEPT = (Kind.SAVED, Kind.KNOWN)
    CLOSING = (Kind.CLOSED, Kind.ENDED)
    IN_THE_BACKGROUND = (Kind.LEARNED, Kind.ENDED)
    OFFERS_TO_FORGET = (Kind.MATCH, Kind.SAID)

    message = models.ForeignKey(Message, models.CASCADE, related_name="notices")
    kind = models.CharField(max_length=10, choices=Kind)
    memory = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="+")
    subject = models.ForeignKey("memories.Subject", models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["created_at"]

    @property
    def awaits_an_answer(self) -> bool:
        """Tell whether it still asks the user to keep or to forget its memory."""
        if self.kind == self.Kind.SAID:
            return not self.message.muted
        if self.memory is None:
            return False
        if self.is_closing:
            return self.memory.seems_over and self.memory.status == Status.ACTIVE
        if self.kind == self.Kind.MATCH and self.memory.content:
            return True
        return self.memory.status == Status.PROPOSED

    @property
    def is_an_update(self) -> bool:
        """Tell whether it shows a change that learning has made, and that still stands."""
        status = Status.EXPIRED if self.is_closing else Status.ACTIVE
        return self.kind in self.IN_THE_BACKGROUND and bool(
            self.memory and self.memory.status == status
        )

    @property
    def is_closing(self) -> bool:
        return self.kind in self.CLOSING

    @property
    def offers_to_forget(self) -> bool:
        return self.kind in self.OFFERS_TO_FORGET

    @property
    def was_a_suggestion(self) -> bool:
        return self.kind in {self.Kind.LEARNED, self.Kind.PROPOSED}

    @property
    def text(self) -> str:
        return self.get_kind_display()


class Dropped(InSpace):
    """Something that a model wanted to remember, and that did not pass the checks."""

    class Reason(models.TextChoices):
        NO_STATEMENT = "statement", _("It is no lasting statement about you or your project")
        INVENTED = "invented", _("It has a name or a number that the chat does not")
        UNFOUNDED = "unfounded", _("Your own words do not bear it out")
        PASTED = "pasted", _("It comes from quoted or pasted text")
        ECHO = "echo", _("Only the assistant said it")
        REJECTED = "rejected", _("It is like something that you discarded or had forgotten")

    message = models.ForeignKey(Message, models.CASCADE, related_name="+")
    content = models.TextField()
    reason = models.CharField(max_length=10, choices=Reason)

    class Meta:
        verbose_name_plural = "dropped"


class Receipt(Record):
    """What one act of erasing did. It holds numbers and ids, and nothing of what was erased."""

    class Kind(models.TextChoices):
        MEMORIES = "memories", _("Memories forgotten")
        STATEMENT = "statement", _("Forgotten from your chats")
        CHAT = "conversation", _("Chat deleted")
        SPACE = "space", _("Space cleared")
        EVERYTHING = "everything", _("Everything erased")

    class Check(models.TextChoices):
        """How the site searched for what had just been forgotten."""

        WORDS = "words"
        MEANING = "meaning"  # and by words

    owner = models.ForeignKey(User, models.CASCADE, related_name="receipts")
    kind = models.CharField(max_length=12, choices=Kind)
    kept_chats = models.BooleanField(default=False)  # when a space or everything was cleared
    counts = models.JSONField()  # see `receipts.Tally`
    muted = models.ManyToManyField(Message, related_name="+")
    checked = models.CharField(max_length=10, choices=Check, blank=True)
    was_read = models.BooleanField(null=True)  # A model read all that the search found.
    # These are ids, as `findings` has them: of what may still say it, and of what was hidden.
    left = models.JSONField(default=list)
    hidden = models.JSONField(default=list)

    def get_absolute_url(self) -> str:
        return reverse("receipt", args=[self.pk])

    @property
    def listed(self) -> list[str]:
        return list(dict.fromkeys([*self.hidden, *self.left]))

    @property
    def title(self) -> str:
        if self.kept_chats:
            return str(self.Kind.MEMORIES.label)
        return self.get_kind_display()

    @property
    def percent(self) -> int:
        """Return how much of the work is done that goes on after the erasing has taken effect."""
        erasure = getattr(self, "erasure", None)
        return erasure.percent if erasure else 100
