import importlib
import os
import warnings
from typing import Any

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryhub.settings")
# WhiteNoise reads its few small files synchronously.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume")

_django = get_asgi_application()


class Application:
    """Django, with MCP and OpenAI's protocol beside it."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
        elif scope["type"] != "http":
            await send({"type": "websocket.close"})
        elif scope["path"].rstrip("/") == "/mcp":
            await self._mcp(scope, receive, send)
        elif scope["path"].startswith("/v1/"):
            await self._completions(scope, receive, send)
        else:
            await _django(scope, receive, send)

    async def _live(self, receive: Any, send: Any) -> None:
        # These need the apps loaded.
        from chat import replies
        from memoryhub.completions import app
        from memoryhub.mcp import server

        await receive()
        # Takes seconds, which the first reply should not have to wait for.
        importlib.import_module("memories.llm.streaming")
        self._mcp, self._completions = server.Application(), app.Application()
        async with self._mcp.running(), self._completions.running():
            await send({"type": "lifespan.startup.complete"})
            await receive()
            await replies.interrupt_all()
        await send({"type": "lifespan.shutdown.complete"})


application = Application()
