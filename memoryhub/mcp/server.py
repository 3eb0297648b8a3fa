"""Serves the tools over streamable HTTP, to whoever holds a key."""

import inspect
from collections.abc import Callable
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ResourceError, ToolError
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import ToolAnnotations
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from accounts.access import Channel
from accounts.limits import fair_share
from chat.streams.database import in_a_thread
from memoryhub import body_limits, key_auth
from memoryhub.api.errors import body
from memoryhub.errors import Refusal, refusal_for
from memoryhub.mcp import oauth, tools

INSTRUCTIONS = (
    "This is the user's memory, shared by all their chats and tools. Call get_context at the start "
    "of a task, and remember when they tell you something that will matter again. "
    "Call share when they want their team to know a lesson."
)


class Application:
    def __init__(self) -> None:
        server = MCPServer(
            "MemoryHub", instructions=INSTRUCTIONS, version=version("memoryhub"), log_level=None
        )
        for tool, title in tools.TITLES.items():
            annotations = ToolAnnotations(
                title=title,
                read_only_hint=tool in tools.READING,
                destructive_hint=tool is tools.forget,  # What `remember` replaces can be restored.
                idempotent_hint=True,
                open_world_hint=False,
            )
            server.add_tool(_for_the_caller(tool, ToolError), title=title, annotations=annotations)
        rules = server.resource("memoryhub://projects/{project}/rules", mime_type="text/markdown")
        rules(_for_the_caller(tools.project_rules, ResourceError))
        self._app = server.streamable_http_app(
            stateless_http=True,  # so that any web process can take any request
            json_response=True,
            max_request_body_size=body_limits.limit_for("/mcp"),
            # Done below, since the SDK cannot read Django's patterns for hosts.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        self.running = server.session_manager.run

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        try:
            if "origin" in headers and not key_auth.is_ours(urlsplit(headers["origin"]).netloc):
                raise Refusal(403, "Pages of other sites may not call this.")
            actor = await in_a_thread(key_auth.admit, headers, Channel.MCP)
            if scope["method"] != "POST":  # a GET would hold a stream open that carries nothing
                raise Refusal(405, "Send MCP requests by POST.", {"Allow": "POST"})
        except Exception as error:
            if not (no := refusal_for(error)):
                raise
            if no.status == 401:
                no.headers["WWW-Authenticate"] = oauth.challenge(scope)
            response = JSONResponse(body(no.status, no.reason), no.status, no.headers)
            return await response(scope, receive, send)
        return await self._app({**scope, "path": "/mcp", "actor": actor}, receive, send)


def _for_the_caller(tool: Callable[..., Any], failure: type[Exception]) -> Callable[..., Any]:
    """Wrap a tool as the SDK wants it: async, and with the request in place of the actor."""

    async def call(context: Context[Any, Any], **arguments: Any) -> Any:
        actor = context.request_context.request.scope["actor"]  # type: ignore[union-attr]
        try:
            async with fair_share.async_place(actor.user.pk):
                return await in_a_thread(tool, actor, **arguments)
        except Exception as error:
            if refusal := refusal_for(error):
                raise failure(refusal.reason) from None
            raise

    signature = inspect.signature(tool)
    actor, *rest = signature.parameters.values()
    parameters = [actor.replace(name="context", annotation=Context), *rest]
    call.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {p.name: p.annotation for p in parameters}
    call.__annotations__["return"] = signature.return_annotation
    call.__name__ = tool.__name__
    call.__doc__ = " ".join((tool.__doc__ or "").split())
    return call
