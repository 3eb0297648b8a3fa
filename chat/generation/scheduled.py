"""Runs scheduled prompts. Each run is a new chat, which counts against its owner's limits."""

import asyncio
from uuid import UUID

from asgiref.sync import async_to_sync
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied, ValidationError
from django.db import transaction

from accounts.access import Actor
from accounts.common import locks
from accounts.common.phrases import Phrase
from accounts.limits import caps, throttling
from chat.context.builder import Presence
from chat.generation.replies import Writer
from chat.models import Message, Reminder, Role, State
from chat.reminders import firing
from chat.store import conversations
from chat.store.chat_marks import mark_chats

SECONDS = 300  # for one answer
MOST_FAILURES = 3  # in a row

UNFINISHED = Phrase("prompt.unfinished", "Its answer was not finished.")


def any_due() -> bool:
    return firing.due(Reminder.Kind.PROMPT).exists()


def run_one() -> bool:
    """Run the prompt that has waited longest. Return whether there was one."""
    with transaction.atomic():
        prompt = firing.claim(Reminder.Kind.PROMPT)
        if prompt is None:
            return False
        failures = prompt.failures + 1
        _note(prompt, failures, UNFINISHED)  # This stands if the worker dies.
    actor = Actor(prompt.space.user)
    try:
        reply = _ask(actor, prompt)
        async_to_sync(_write)(actor, reply.pk)
        reply.refresh_from_db()
        error = "" if reply.state == State.COMPLETE else reply.error or UNFINISHED
    except ValidationError as refusal:
        error = refusal.messages[0]
    except (ObjectDoesNotExist, PermissionDenied, locks.Busy, throttling.Throttled) as refusal:
        error = str(refusal)
    with transaction.atomic():
        rows = Reminder.objects.select_for_update().filter(pk=prompt.pk, failures=failures)
        if untouched := rows.first():
            untouched.fires_at = prompt.fires_at
            _note(untouched, failures if error else 0, error, is_final=True)
    firing.tell_owners()
    return True


def _note(prompt: Reminder, failures: int, error: str, *, is_final: bool = False) -> None:
    """Save how a run stands. A prompt that fails for the last time is paused, and says why."""
    is_stopped = bool(error) and (failures >= MOST_FAILURES or not prompt.fires_at)
    if is_stopped:
        state, fires_at = Reminder.State.PAUSED, None
    else:
        state = Reminder.State.WAITING if error else Reminder.State.DUE
        fires_at = prompt.fires_at
    is_news = is_final and (is_stopped or not error)
    Reminder.objects.filter(pk=prompt.pk).update(
        state=state,
        fires_at=fires_at,
        due_at=fires_at if is_final and state == Reminder.State.WAITING else prompt.due_at,
        failures=failures,
        error=error,
        awaits_mail=is_news,
        awaits_push=is_news,
    )


@transaction.atomic
def _ask(actor: Actor, prompt: Reminder) -> Message:
    """Begin the chat. Its message is no command, and says nothing new about the user."""
    throttling.spend(actor, "turns")
    caps.require_tokens(actor.user)
    chat = conversations.start(actor, prompt.space.project_id)
    if prompt.is_confined and not chat.is_confined:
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
