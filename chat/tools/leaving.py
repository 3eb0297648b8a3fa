"""What the tools that leave the site share: the checks on what goes out, and what comes back."""

from collections.abc import Awaitable, Callable
from copy import copy
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts.common.phrases import Phrase
from accounts.limits import caps
from chat.context import outside, wording
from chat.context.builder import PromptBuilder
from chat.models import Conversation, ToolCall, ToolResult
from chat.outside.failures import OutsideError
from chat.privacy import local_only
from chat.privacy.finding.restatements import any_in
from chat.streams.database import call_db
from chat.tools import approval
from memories.access import lock_writes

MOST_CALLS = 8  # for one reply
LONGEST = 200_000  # characters of a result, before it is fitted to a model
CITE = "Cite each page that you draw on as a Markdown link, with its exact address."

Fetch = Callable[[], Awaitable[list[ToolResult]]]


def may_leave(builder: PromptBuilder) -> bool:
    return not (builder.context.is_confined or builder.context.space.local_only)


async def call_out(
    builder: PromptBuilder, call: ToolCall, fetch: Fetch, *, asks: bool = False
) -> str:
    """Make a call for a model, and return what it is to be told."""
    if builder.calls_out >= MOST_CALLS or builder.room_left < 2 * outside.FEWEST_TOKENS:
        return "Error: that is enough for one turn. Answer with what you have."
    builder.calls_out += 1
    if refusal := await approval.begin(builder, call, asks=asks or call.is_suspect):
        return refusal
    try:
        room = min(builder.context.budget.outside, builder.room_left)
        results = await bring(builder, call, fetch, room)
    except OutsideError as error:
        return f"Error: {error}"
    await call_db(builder.add_results, results)
    remark = CITE if any(result.url for result in results) else ""
    return wording.paragraphs(outside.block(results), remark) or "Nothing was found."


async def bring(
    builder: PromptBuilder, call: ToolCall, fetch: Fetch, room: int
) -> list[ToolResult]:
    """Carry out a call that has begun, and keep as much of its results as the model is given."""
    try:
        await call_db(_require_shareable, builder, call.query)
        found = await fetch()
        for result in found:
            result.content = result.content[:LONGEST]
        results = outside.fitted(found, room)
        await call_db(_store, builder, call, results)
    except OutsideError as error:
        await approval.end(builder, call, str(error))
        raise
    await approval.end(builder, call)
    return results


def _require_shareable(builder: PromptBuilder, text: str) -> None:
    """Check at the last moment, since a chat may have been marked while its call waited."""
    chats = Conversation.objects.select_related("space__project")
    private = local_only.statements_of(builder.actor.user.pk)
    if chats.get(pk=builder.reply.conversation_id).is_confined or any_in(private, text):
        raise OutsideError(
            Phrase("outside.confined", "It was not sent, since it is for local models only.")
        )


@transaction.atomic
def _store(builder: PromptBuilder, call: ToolCall, results: list[ToolResult]) -> None:
    lock_writes(builder.actor)
    if not ToolCall.objects.filter(pk=call.pk).exclude(query="").exists():
        return  # It was forgotten meanwhile.
    rows = list(map(copy, results))
    now = timezone.now()
    for rank, row in enumerate(rows):
        row.call, row.space_id = call, call.space_id
        row.created_at = now + timedelta(microseconds=rank)
    try:
        caps.require_room(builder.actor.user, sum(len(row.content.encode()) for row in rows))
        keeps_text = not builder.context.is_temporary
    except caps.CapReached:  # The call has been made, so the model must still be told of it.
        keeps_text = False
    for row in [] if keeps_text else rows:
        row.content = ""
    ToolResult.objects.bulk_create(rows)
