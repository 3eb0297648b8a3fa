"""The ASGI application: Django, with MCP and OpenAI's protocol beside it."""

import re
from contextlib import nullcontext
from typing import Any

from chat.generation import replies
from chat.streams.turnstile import right_of_way
from memories.llm import streaming  # noqa: F401 (the first reply should not wait for it to load)
from memoryhub import body_limits, metrics
from memoryhub.completions import app as completions
from memoryhub.mcp import oauth
from memoryhub.mcp import server as mcp

_NOT_A_PAGE = re.compile(r"^/api/|/export/")


class Application:
    def __init__(self, django: Any) -> None:
        self._django = django

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            return await self._live(receive, send)
        if scope["type"] != "http":
            await send({"type": "websocket.close"})
            return None
        send = metrics.timed(scope, send)
        if scope["path"].rstrip("/") == "/mcp":
            return await self._mcp(scope, receive, send)
        if scope["path"] in oauth.PATHS:
            return await oauth.application(scope, receive, send)
        if scope["path"].startswith("/v1/"):
            return await self._completions(scope, receive, send)
        is_a_page = scope["method"] == "GET" and not _NOT_A_PAGE.search(scope["path"])
        with right_of_way() if is_a_page else nullcontext():
            return await body_limits.within_limits(self._django, scope, receive, send)

    async def _live(self, receive: Any, send: Any) -> None:
        await receive()
        self._mcp = mcp.Application()
        self._completions = completions.Application()
        async with self._mcp.running(), self._completions.running():
            await send({"type": "lifespan.startup.complete"})
            await receive()
            await replies.interrupt_all()
        await send({"type": "lifespan.shutdown.complete"})
