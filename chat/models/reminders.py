"""Reminders and scheduled prompts."""

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from accounts.common.translation import PhraseField
from accounts.models import Portable, Record, User, portable_indexes
from chat.models.chats import Conversation, InSpace, Message
from memories.models import Change, Event, Memory, Status

REMINDER_LIMIT = 2000

IS_CONFINED = (
    Q(local_only=True)
    | Q(space__project__local_only=True)
    | Q(message__conversation__local_only=True)
    | Q(task__local_only=True)
)


def is_dormant() -> Q:
    """A reminder stands or falls with the reply that set it, and with the task that it is for."""
    closings = Change.objects.filter(memory=OuterRef("task"), event=Event.CLOSED)
    is_closed = Q(Exists(closings.filter(memory__status=Status.EXPIRED)))
    return Q(is_hidden=True) | Q(message__replaced=True) | is_closed


# django-stubs leaves copies of generated methods on both bases, and mypy compares them.
class Reminder(InSpace, Portable):  # type: ignore[misc, unused-ignore]
    class Kind(models.TextChoices):
        REMINDER = "reminder", _("Remind me")
        PROMPT = "prompt", _("Ask the assistant, in a new chat")

    class State(models.TextChoices):
        WAITING = "waiting"
        DUE = "due"
        DONE = "done"
        PAUSED = "paused"

    kind = models.CharField(max_length=10, choices=Kind, default=Kind.REMINDER)
    content = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    due_at = models.DateTimeField()  # the time that is awaited, or that has come
    fires_at = models.DateTimeField(null=True)  # One that repeats fires again, ticked off or not.
    # The rule counts from `starts_at`, by the clocks of `time_zone`.
    repeat = models.TextField(blank=True)
    starts_at = models.DateTimeField()
    time_zone = models.CharField(max_length=64)
    awaits_mail = models.BooleanField(default=False)
    awaits_push = models.BooleanField(default=False)
    local_only = models.BooleanField(default=False)
    is_hidden = models.BooleanField(default=False)  # It states something that was forgotten.
    message = models.ForeignKey(Message, models.SET_NULL, null=True, related_name="reminders")
    task = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="reminders")

    # The rest concerns prompts.
    chat = models.ForeignKey(Conversation, models.SET_NULL, null=True, related_name="+")
    failures = models.SmallIntegerField(default=0)  # in a row
    error = PhraseField(default=str, blank=True)

    class Meta:
        ordering = ["due_at", "id"]
        indexes = [
            *portable_indexes("reminders"),
            models.Index(fields=["fires_at"], condition=Q(fires_at__isnull=False), name="to_fire"),
            models.Index(
                fields=["due_at"],
                condition=Q(awaits_mail=True) | Q(awaits_push=True),
                name="unsent",
            ),
        ]

    def get_absolute_url(self) -> str:
        return f"{reverse('reminders')}#r-{self.pk}"

    @property
    def is_a_prompt(self) -> bool:
        return self.kind == self.Kind.PROMPT

    @property
    def is_confined(self) -> bool:
        return Reminder.objects.filter(IS_CONFINED, pk=self.pk).exists()


class PushSubscription(Record):
    """A browser in which its user has allowed notifications."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    endpoint = models.TextField(unique=True)
    public_key = models.TextField()
    secret = models.TextField()
    password_print = models.CharField(max_length=64)  # It ends when the password is changed.
