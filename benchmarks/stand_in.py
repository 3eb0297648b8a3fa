"""A stand-in model that answers at once, so that only MemoryHub's own time is measured."""

import asyncio
import json
import socket
import sys
from collections.abc import AsyncIterator

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

# What the next answers are like. POST /behave changes it.
behaviour = {"words": 3, "pause": 0.0, "garbage": False}


def _chunk(delta: dict[str, str], finish: str | None = None) -> str:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "stand-in"}
    return f"data: {json.dumps(chunk | {'choices': [choice]})}\n\n"


async def _answer(words: int, pause: float, garbage: bool) -> AsyncIterator[str]:
    for number in range(words):
        yield "data: <html>\n\n" if garbage else _chunk({"content": f"word{number} "})
        await asyncio.sleep(pause)
    yield _chunk({}, "stop") + "data: [DONE]\n\n"


async def complete(request: Request) -> Response:
    await request.body()
    answer = _answer(int(behaviour["words"]), behaviour["pause"], bool(behaviour["garbage"]))
    return StreamingResponse(answer, media_type="text/event-stream")


async def behave(request: Request) -> Response:
    behaviour.update(await request.json())
    return Response()


if __name__ == "__main__":
    routes = [
        Route("/v1/chat/completions", complete, methods=["POST"]),
        Route("/behave", behave, methods=["POST"]),
    ]
    config = uvicorn.Config(
        Starlette(routes=routes), log_level="critical", timeout_graceful_shutdown=0
    )
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
