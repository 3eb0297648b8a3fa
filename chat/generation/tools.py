"""The tools that a model is offered."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

import pydantic
from django.db import transaction
from django.utils import timezone

from accounts.common.text import storable
from chat import command_parser
from chat.context import searches, wording
from chat.context.builder import PromptBuilder
from chat.context.items import within
from chat.generation import memory_commands
from chat.generation.streams.database import call_db
from chat.models import Notice
from chat.privacy.erasing import muting
from memories.access import lock_writes
from memories.llm import tool_schemas
from memories.llm.prompt import Tool
from memories.switches import Switches, switches_for

MOST_PROPOSALS = 5  # for one reply


def offered(builder: PromptBuilder) -> list[Tool]:
    if not builder.connection.tools:
        return []
    return [
        tool_schemas.tool(name, partial(_call, builder, name))
        for name in _HANDLERS
        if _is_allowed(builder, name, builder.context.switches)
    ]


def _is_allowed(builder: PromptBuilder, name: str, switches: Switches) -> bool:
    if name == "search_files" and builder.has_files:
        return True
    if not builder.recalls:
        return False
    if name == "remember":
        return switches.use_saved_memories
    if name == "search_memories":
        on = switches.use_saved_memories
    else:
        on = switches.reference_chat_history
    return on and builder.searches_by_tool


async def _call(builder: PromptBuilder, name: str, arguments: dict[str, Any]) -> str:
    return await call_db(_run, builder, name, arguments)


def _run(builder: PromptBuilder, name: str, arguments: dict[str, Any]) -> str:
    # A switch may have been turned off since the model was asked.
    if not _is_allowed(builder, name, switches_for(builder.context.space)):
        return "Error: the user has switched this off."
    texts = {key: storable(value) for key, value in arguments.items() if isinstance(value, str)}
    try:
        values = tool_schemas.SCHEMAS[name].model_validate(arguments | texts).model_dump()
    except pydantic.ValidationError as error:
        return "Error: " + "; ".join(f"{e['loc'][0]}: {e['msg']}" for e in error.errors())
    return _HANDLERS[name](builder, **values)


def _remember(builder: PromptBuilder, content: str) -> str:
    question = builder.question
    if question.notices.filter(kind__in=Notice.KEPT).exists():
        return "The app has already saved what the user asked it to."
    if builder.reply.notices.count() >= MOST_PROPOSALS:
        return "Error: that is enough for one turn."
    asked = command_parser.parse(question.content) == command_parser.Remember("")
    if not (asked or memory_commands.may_propose(question.conversation, content)):
        return "The user does not want this suggested. Do not mention it."
    with transaction.atomic():
        lock_writes(builder.actor)
        reply = builder.reply
        reply.refresh_from_db(fields=["muted"])
        if reply.muted or muting.was_given_the_forgotten(reply):
            return "Error: the user has just had something forgotten, so nothing was saved."
        notice = memory_commands.remember_for_model(
            builder.actor, question, reply, content, asked=asked
        )
        if notice.kind == Notice.Kind.SAVED:
            question.notices.filter(kind=Notice.Kind.UNCLEAR).delete()
    return wording.note(notice.kind)


def _search(search: Callable[..., searches.Found], builder: PromptBuilder, **values: Any) -> str:
    for name, value in values.items():
        if isinstance(value, datetime) and timezone.is_naive(value):
            values[name] = value.replace(tzinfo=builder.context.switches.time_zone)
    return _results(builder, search(builder.context, **values))


def _open_chat(builder: PromptBuilder, chat: str, shift: int) -> str:
    found = searches.open_chat(builder.context, builder.items, chat, shift)
    if found is None:
        return "Error: you were shown no chat with that id. Search for it first."
    return _results(builder, found)


def _results(builder: PromptBuilder, found: searches.Found) -> str:
    fitting = within(found.items, builder.room_left)
    builder.add_search(replace(found, items=fitting))
    if found.items and not fitting:
        return "There is no room for more results. Answer with what you have."
    return wording.block(fitting) or "Nothing was found."


_HANDLERS: dict[str, Callable[..., str]] = {
    "remember": _remember,
    "search_memories": partial(_search, searches.search_memories),
    "conversation_search": partial(_search, searches.conversation_search),
    "recent_chats": partial(_search, searches.recent_chats),
    "search_files": partial(_search, searches.search_files),
    "open_chat": _open_chat,
}
