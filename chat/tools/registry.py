"""Finds the tools of this package, offers them to a model, and carries out its calls."""

import pkgutil
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from inspect import isabstract
from typing import Any

import pydantic

from accounts.common.text import storable
from chat import tools
from chat.context import wording
from chat.context.builder import Presence, PromptBuilder
from chat.context.items import Item, within
from chat.context.searches import Found
from chat.models import Layer, ToolCall
from chat.privacy import local_only
from chat.streams.database import call_db
from chat.tools import approval, leaving, of_servers
from chat.tools.base import Tool
from chat.tools.evidence import Evidence
from memories.llm import prompt
from memories.switches import Switches, switches_for


@cache
def by_name() -> dict[str, type[Tool]]:
    found = {}
    for file in pkgutil.iter_modules(tools.__path__, f"{tools.__name__}."):
        for value in vars(import_module(file.name)).values():
            if isinstance(value, type) and issubclass(value, Tool) and not isabstract(value):
                tool: type[Tool] = value
                found[tool.name] = tool
    return found


def label_of(name: str) -> str:
    """Word a stored call. Its tool may have been removed since."""
    tool = by_name().get(name)
    return str(tool.label) if tool else name


def request_label_of(name: str) -> str:
    tool = by_name().get(name)
    return str(tool.request_label) if tool else name


def offered(builder: PromptBuilder) -> list[prompt.Tool]:
    if not builder.connection.tools:
        return []
    own = [
        _described(tool, partial(_call, tool, builder))
        for tool in by_name().values()
        if _is_allowed(tool, builder, builder.context.switches)
    ]
    return own + of_servers.offered(builder)


def for_a_trial() -> list[prompt.Tool]:
    """Describe every tool, to see whether a model's server accepts them. None does anything."""

    async def find_nothing(arguments: dict[str, Any]) -> str:
        return "Nothing was found."

    return [_described(tool, find_nothing) for tool in by_name().values()]


def _described(tool: type[Tool], run: Callable[[dict[str, Any]], Awaitable[str]]) -> prompt.Tool:
    parameters = tool.model_json_schema()
    del parameters["title"]
    description = " ".join(parameters.pop("description", "").split())
    return prompt.Tool(tool.name, description, parameters, run)


def _is_allowed(tool: type[Tool], builder: PromptBuilder, switches: Switches) -> bool:
    if tool.writes and (builder.presence == Presence.ABSENT or not builder.recalls):
        return False
    if tool.leaves_the_site and not leaving.may_leave(builder):
        return False
    return tool.is_offered(builder, switches)


def _is_still_allowed(tool: type[Tool], builder: PromptBuilder) -> bool:
    return _is_allowed(tool, builder, switches_for(builder.context.space))


async def _call(tool: type[Tool], builder: PromptBuilder, arguments: dict[str, Any]) -> str:
    if not await call_db(_is_still_allowed, tool, builder):
        return "Error: the user has switched this off."
    texts = {key: storable(value) for key, value in arguments.items() if isinstance(value, str)}
    try:
        call = tool.model_validate(arguments | texts)
    except pydantic.ValidationError as error:
        return "Error: " + "; ".join(
            ": ".join([*map(str, e["loc"][:1]), e["msg"]]) for e in error.errors()
        )
    if tool.writes and await call_db(call.may_be_planted, builder):
        return await _once_approved(call, builder)
    return await _run(call, builder)


async def _once_approved(call: Tool, builder: PromptBuilder) -> str:
    arguments = call.model_dump(mode="json", exclude_unset=True, exclude={"request"})
    is_suspect = await call_db(lambda: Evidence(builder).has_read_outside_text)
    row = ToolCall(name=call.name, query=approval.shown(arguments), is_suspect=is_suspect)
    if refusal := await approval.begin(builder, row, asks=True):
        return refusal
    await call_db(row.delete)  # What it does is shown under the reply.
    builder.call_changes += 1
    if not await call_db(_is_still_allowed, type(call), builder):
        return "Error: the user has switched this off."
    return await _run(call, builder)


async def _run(call: Tool, builder: PromptBuilder) -> str:
    result = await call.run(builder)
    if isinstance(result, str):
        return result
    return await call_db(_record, builder, result)


def _record(builder: PromptBuilder, found: Found) -> str:
    found = replace(found, items=_allowed(builder, found.items))
    fitting = within(found.items, builder.room_left)
    builder.add_search(replace(found, items=fitting))
    if found.items and not fitting:
        return "There is no room for more results. Answer with what you have."
    return wording.paragraphs(found.remark, wording.block(fitting) or "Nothing was found.")


def _allowed(builder: PromptBuilder, items: list[Item]) -> list[Item]:
    """Hold to the chat's limits, whether or not the tool that found the items has."""
    items = [item for item in items if builder.recalls or item.layer == Layer.FILES]
    sees_all = builder.context.audience.sees_local_only
    if sees_all or not local_only.any_withheld([item.source for item in items]):
        return items
    return [item for item in items if not local_only.any_withheld([item.source])]
