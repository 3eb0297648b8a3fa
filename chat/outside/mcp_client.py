"""Speaks to a tool server, by MCP's streamable HTTP. Each call has a session of its own."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

import httpx2

from accounts.common.phrases import Phrase
from accounts.common.text import storable
from chat.models import ToolResult, ToolServer
from chat.outside import clients
from chat.outside.failures import OutsideError, reaching
from chat.outside.search import refused_key
from memories.connections import encryption

if TYPE_CHECKING:
    from mcp import Client

LIST_SECONDS = 15
CALL_SECONDS = 60
MOST_TOOLS = 50  # of one server
LONGEST_DESCRIPTION = 1000


@asynccontextmanager
async def _connected(server: ToolServer, seconds: float) -> AsyncIterator["Client"]:
    from mcp import Client  # takes a second, which short commands should not pay
    from mcp.client.streamable_http import streamable_http_client

    refusals = []

    async def note(response: httpx2.Response) -> None:
        if response.is_error and response.request.method == "POST":
            refusals.append(response.status_code)

    key = encryption.decrypt(server.encrypted_key)
    try:
        async with reaching(server.name, seconds), clients.new(server.url, seconds) as transport:
            transport.headers.update({"Authorization": f"Bearer {key}"} if key else {})
            transport.event_hooks["response"].append(note)
            async with Client(streamable_http_client(server.url, http_client=transport)) as client:
                refusals.clear()  # Finding the protocol's version takes one.
                yield client
    except OutsideError:  # The library passes no status on.
        if {401, 403} & {*refusals}:
            raise refused_key(server.name) from None
        raise


async def tools_of(server: ToolServer) -> list[dict[str, Any]]:
    async with _connected(server, LIST_SECONDS) as client:
        page = await client.list_tools()
        tools = list(page.tools)
        while page.next_cursor and len(tools) <= MOST_TOOLS:
            page = await client.list_tools(cursor=page.next_cursor)
            tools += page.tools
    if not 0 < len(tools) <= MOST_TOOLS:
        raise OutsideError(
            Phrase(
                "outside.tool_count",
                "A server must have from 1 to %(most)s tools.",
                most=MOST_TOOLS,
            )
        )
    return [
        {
            "name": storable(tool.name)[:128],
            "description": storable(tool.description or "")[:LONGEST_DESCRIPTION],
            "parameters": tool.input_schema,
        }
        for tool in tools
    ]


async def call(server: ToolServer, tool: str, arguments: dict[str, Any]) -> list[ToolResult]:
    """Call a tool. What it says of its own failure is outside text like any other."""
    from mcp import MCPError

    async with _connected(server, CALL_SECONDS) as client:
        try:
            answer = await client.call_tool(tool, arguments)
        except MCPError as error:
            return [ToolResult(content=storable(f"Error: {error.message}"))]
    text = "\n".join(map(_text_of, answer.content))
    if not text and answer.structured_content is not None:
        text = json.dumps(answer.structured_content, ensure_ascii=False)
    return [ToolResult(content=storable("Error: " * bool(answer.is_error) + text))]


def _text_of(block: Any) -> str:
    block = getattr(block, "resource", block)
    if (text := getattr(block, "text", None)) is not None:
        return str(text)
    return f"[Not shown: {getattr(block, 'uri', None) or block.type}]"
