"""The tools of the MCP servers that are switched on for a chat."""

import re
from functools import partial
from typing import Any

from accounts.common.phrases import Phrase
from chat.context.builder import Presence, PromptBuilder
from chat.models import Conversation, ToolCall, ToolGrant, ToolResult, ToolServer
from chat.outside import choices, mcp_client
from chat.outside.failures import OutsideError
from chat.streams.database import call_db
from chat.tools import approval, leaving, smuggling
from memories.llm import prompt

LONGEST_NAME = 64  # that the providers take


def offered(builder: PromptBuilder) -> list[prompt.Tool]:
    """Describe them. Where nobody can approve a call, only those that need no approval."""
    tools: dict[str, prompt.Tool] = {}
    servers = choices.servers_of(builder.reply.conversation) if leaving.may_leave(builder) else []
    for server in servers:
        granted = _granted(builder, server)
        for tool in server.tools:
            if builder.presence == Presence.APPROVES or tool["name"] in granted:
                name = re.sub(r"[^\w-]+", "_", f"{server.name}__{tool['name']}", flags=re.ASCII)
                name = f"mcp_{name}"[:LONGEST_NAME]
                if name in tools:
                    name = f"{name[: LONGEST_NAME - 4]}{len(tools)}"
                description = f"From “{server.name}”. {tool['description']}"
                run = partial(_call, builder, server, tool["name"])
                tools[name] = prompt.Tool(name, description, tool["parameters"], run)
    return list(tools.values())


def _granted(builder: PromptBuilder, server: ToolServer) -> set[str]:
    grants = ToolGrant.objects.filter(user=builder.actor.user, server=server)
    return set(grants.values_list("tool", flat=True))


def _is_on(builder: PromptBuilder, server: ToolServer) -> bool:
    chat = Conversation.objects.get(pk=builder.reply.conversation_id)
    return leaving.may_leave(builder) and choices.servers_of(chat).filter(pk=server.pk).exists()


async def _call(
    builder: PromptBuilder, server: ToolServer, tool: str, arguments: dict[str, Any]
) -> str:
    if not await call_db(_is_on, builder, server):
        return "Error: the user has switched this off."
    call = ToolCall(
        name=tool, query=approval.shown(arguments), server=server, server_name=server.name
    )
    schema = next(one["parameters"] for one in server.tools if one["name"] == tool)
    chosen = " ".join(_chosen(arguments, schema))
    call.is_suspect = await call_db(smuggling.is_suspect, builder, chosen, may_reword=False)

    async def fetch() -> list[ToolResult]:
        if not await call_db(_is_on, builder, server):
            raise OutsideError(Phrase("outside.off", "The server was switched off meanwhile."))
        return await mcp_client.call(server, tool, arguments)

    asks = tool not in await call_db(_granted, builder, server)
    return await leaving.call_out(builder, call, fetch, asks=asks)


def _chosen(arguments: dict[str, Any], schema: dict[str, Any]) -> list[str]:
    """List what the model has put into a call, without the names that the server gave."""
    given = schema.get("properties", {})
    return [f"{'' if name in given else name} {value}" for name, value in arguments.items()]
