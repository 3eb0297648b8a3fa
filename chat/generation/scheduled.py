"""Runs scheduled prompts. Each run is a new chat, which counts against its owner's limits."""

import asyncio
from datetime import timedelta
from uuid import UUID

from asgiref.sync import async_to_sync
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.access import Actor
from accounts.common import locks
from accounts.common.phrases import Phrase
from accounts.limits import caps, throttling
from chat.context.builder import Presence
from chat.generation.replies import Writer
from chat.models import Message, Reminder, Role, State
from chat.privacy import local_only
from chat.privacy.finding.restatements import any_in
from chat.reminders import firing
from chat.store import conversations
from chat.store.chat_marks import mark_chats

SECONDS = 300  # for one answer
MOST_FAILURES = 3  # in a row

UNFINISHED = Phrase("prompt.unfinished", "Its answer was not finished.")


def any_due() -> bool:
    return firing.due(Reminder.Kind.PROMPT).exists() or _abandoned().exists()


def _abandoned() -> QuerySet[Reminder]:
    """List those whose worker died in their last run."""
    began = timezone.now() - timedelta(seconds=3 * SECONDS)
    return Reminder.objects.filter(state=Reminder.State.WAITING, fires_at=None, due_at__lt=began)


def run_one() -> bool:
    """Run the prompt that has waited longest. Return whether there was one."""
    for prompt in _abandoned():
        _end(prompt, UNFINISHED)
    with transaction.atomic():
        claimed = firing.claim(Reminder.Kind.PROMPT)
        if claimed is None:
            return False
        prompt = claimed
        prompt.failures += 1  # This stands if the worker dies.
        prompt.state, prompt.due_at = Reminder.State.WAITING, timezone.now()
        prompt.save()
    _end(prompt, UNFINISHED if prompt.failures > MOST_FAILURES else _run(prompt))
    firing.tell_owners()
    return True


def _run(prompt: Reminder) -> str:
    """Return why it failed, or ""."""
    actor = Actor(prompt.space.user)
    try:
        reply = _ask(actor, prompt)
        async_to_sync(_write)(actor, reply.pk)
        reply.refresh_from_db()
    except ValidationError as refusal:
        return refusal.messages[0]
    except (ObjectDoesNotExist, PermissionDenied, locks.Busy, throttling.Throttled) as refusal:
        return str(refusal)
    return "" if reply.state == State.COMPLETE else reply.error or UNFINISHED


def _end(prompt: Reminder, error: str) -> None:
    """Save how a run ended, unless its owner has paused or changed the prompt meanwhile."""
    row = Reminder.objects.filter(pk=prompt.pk, failures=prompt.failures)
    news = {"awaits_mail": True, "awaits_push": True, "error": error}
    if not error:
        row.update(state=Reminder.State.DUE, failures=0, **news)
    elif prompt.failures >= MOST_FAILURES or not prompt.fires_at:
        row.update(state=Reminder.State.PAUSED, fires_at=None, **news)
    else:
        row.update(due_at=prompt.fires_at, error=error)


@transaction.atomic
def _ask(actor: Actor, prompt: Reminder) -> Message:
    """Begin the chat. Its message is no command, and says nothing new about the user."""
    throttling.spend(actor, "turns")
    caps.require_tokens(actor.user)
    chat = conversations.start(actor, prompt.space.project_id)
    is_private = prompt.is_confined or any_in(
        local_only.statements_of(actor.user.pk), prompt.content
    )
    if is_private and not chat.is_confined:
        mark_chats([chat.pk])
        chat.local_only = True
    chat.connection()
    turn = [
        Message(role=Role.USER, content=prompt.content),
        Message(role=Role.ASSISTANT, state=State.PENDING),
    ]
    _, reply = conversations.append(chat, turn)
    chat.messages.update(learnable=False)
    Reminder.objects.filter(pk=prompt.pk).update(chat=chat)
    return reply


async def _write(actor: Actor, reply_id: UUID) -> None:
    if writer := await Writer.start(actor, reply_id, Presence.ABSENT):
        asyncio.get_running_loop().call_later(SECONDS, writer.stop)
        async for _ in writer.changes():
            pass


def run_all() -> None:
    while run_one():
        pass
