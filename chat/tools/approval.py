"""Holds a call until its user has approved it."""

import asyncio
import json
import time
from typing import Any

from accounts.common.phrases import Phrase
from chat.context.builder import Presence, PromptBuilder
from chat.models import ToolCall
from chat.streams.database import at_once, call_db

PATIENCE = 30 * 60  # seconds
POLL = 0.5
LONGEST = 20_000  # characters of arguments, since all of them must be shown

State = ToolCall.State


def shown(arguments: dict[str, Any]) -> str:
    """Write arguments out for the user, with no character that they could not see."""
    text = json.dumps(arguments, ensure_ascii=False, indent=2)
    return "".join(
        one if one.isprintable() or one == "\n" else json.dumps(one)[1:-1] for one in text
    )


async def begin(builder: PromptBuilder, call: ToolCall, *, asks: bool) -> str:
    """Record a call. If it `asks` and is not approved, return what the model is to be told."""
    if len(call.query) > LONGEST:
        return f"Error: the arguments may have at most {LONGEST} characters."
    call.reply, call.space_id = builder.reply, builder.reply.space_id
    call.state = State.WAITING if asks else State.RUNNING
    if asks and builder.presence != Presence.APPROVES:
        call.state = State.REFUSED
        call.error = Phrase("call.unattended", "It needs approval, and nobody could be asked.")
    await call_db(call.save)
    builder.call_changes += 1
    deadline = time.monotonic() + PATIENCE
    while call.state == State.WAITING:
        await asyncio.sleep(POLL)
        await at_once(_look_again, call, is_late=time.monotonic() > deadline)
    builder.call_changes += asks
    if call.state == State.REFUSED:
        return f"Nothing was done. {call.error or 'The user refused.'} Do not try again; say so."
    return ""


def _look_again(call: ToolCall, *, is_late: bool) -> None:
    row = ToolCall.objects.filter(pk=call.pk)
    if is_late:
        late = Phrase("call.late", "It was not approved in time.")
        row.filter(state=State.WAITING).update(state=State.REFUSED, error=late)
    forgotten = Phrase("call.forgotten", "It named something that has been forgotten.")
    row.filter(query="").update(state=State.REFUSED, error=forgotten)
    call.refresh_from_db(fields=["state", "error"])


async def end(builder: PromptBuilder, call: ToolCall, error: str = "") -> None:
    state = State.FAILED if error else State.DONE
    await call_db(ToolCall.objects.filter(pk=call.pk).update, state=state, error=error or None)
    builder.call_changes += 1
