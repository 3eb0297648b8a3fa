import importlib
import os
import warnings
from typing import Any

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryhub.settings")
# WhiteNoise reads its few small files synchronously.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume")

_django = get_asgi_application()


async def application(scope: Any, receive: Any, send: Any) -> None:
    if scope["type"] != "lifespan":
        return await _django(scope, receive, send)
    from chat import replies  # needs the apps loaded

    await receive()
    # Takes seconds, which the first reply should not have to wait for.
    importlib.import_module("memories.llm.streaming")
    await send({"type": "lifespan.startup.complete"})
    await receive()
    await replies.interrupt_all()
    await send({"type": "lifespan.shutdown.complete"})
    return None
