"""Sends a chat completion by Ollama's own protocol.

Its imitation of OpenAI's takes no context length, and cuts a prompt that is too long in silence.
"""

import json
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any
from uuid import uuid4

import httpx2

Json = dict[str, Any]

_OPTIONS = ("temperature", "top_p", "seed", "frequency_penalty", "presence_penalty")


class Transport(httpx2.AsyncBaseTransport):
    """Lets an SDK that speaks OpenAI's protocol reach Ollama through a client."""

    def __init__(self, client: httpx2.AsyncClient, window: int) -> None:
        self._client = client
        self._window = window

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        return await send(self._client, request, self._window)


async def send(client: httpx2.AsyncClient, request: httpx2.Request, window: int) -> httpx2.Response:
    """Return the answer as OpenAI would give it. The caller closes it."""
    body = json.loads(request.content)
    try:
        translated = _request(body, window)
    except (KeyError, TypeError, AttributeError, ValueError):
        return _refusal(400, "Ollama takes text, tools and inline pictures, each of them whole.")
    path = request.url.path.removesuffix("/chat/completions").removesuffix("/v1")
    headers = {name: one for name, one in request.headers.items() if name == "authorization"}
    address = request.url.copy_with(path=f"{path}/api/chat")
    own = client.build_request("POST", address, json=translated, headers=headers)
    own.extensions = request.extensions
    response = await client.send(own, stream=True)
    if response.is_error:
        said: object = (await response.aread()).decode(errors="replace")
        with suppress(ValueError, KeyError, TypeError):
            said = response.json()["error"]
        return _refusal(response.status_code, str(said))
    kind = "text/event-stream" if body.get("stream") else "application/json"
    return httpx2.Response(200, headers={"Content-Type": kind}, stream=_Answer(response, body))


def _refusal(status: int, reason: str) -> httpx2.Response:
    return httpx2.Response(status, json={"error": {"message": reason}})


def _request(body: Json, window: int) -> Json:
    stop = body.get("stop")
    options = {name: body.get(name) for name in _OPTIONS} | {
        "num_ctx": window,
        "num_predict": body.get("max_completion_tokens") or body.get("max_tokens"),
        "stop": [stop] if isinstance(stop, str) else stop,
    }
    shape = body.get("response_format") or {}
    schema = shape.get("json_schema", {}).get("schema")
    effort = body.get("reasoning_effort")
    names: dict[str, str] = {}
    fields = {
        "model": body["model"],
        "messages": [_message(message, names) for message in body["messages"]],
        "tools": None if body.get("tool_choice") == "none" else body.get("tools"),
        "format": "json" if shape.get("type") == "json_object" else schema,
        "think": False if effort == "none" else effort,
        "stream": bool(body.get("stream")),
        "truncate": False,
        "shift": False,  # or it would forget the prompt's start while it writes
        "options": _given(options),
    }
    return _given(fields)


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _message(message: Json, names: dict[str, str]) -> Json:
    """Translate a message. `names` gathers the calls, since a result must name its tool."""
    content = message.get("content") or ""
    parts: list[Json] = [{"type": "text", "text": content}] if isinstance(content, str) else content
    pictures = [part["image_url"]["url"] for part in parts if part["type"] != "text"]
    calls = []
    for call in message.get("tool_calls") or []:
        names[call["id"]] = name = call["function"]["name"]
        arguments = {}
        with suppress(ValueError, TypeError):
            arguments = dict(json.loads(call["function"]["arguments"]))
        calls.append({"id": call["id"], "function": {"name": name, "arguments": arguments}})
    return _given(
        {
            "role": message["role"].replace("developer", "system"),
            "content": "\n".join(part["text"] for part in parts if part["type"] == "text"),
            "thinking": message.get("reasoning_content") or message.get("reasoning"),
            "images": [address[address.index(";base64,") + 8 :] for address in pictures] or None,
            "tool_calls": calls or None,
            "tool_name": names.get(message.get("tool_call_id", "")),
            "tool_call_id": message.get("tool_call_id"),
        }
    )


class _Answer(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response, asked: Json) -> None:
        self._response = response
        self._is_streamed = bool(asked.get("stream"))
        self._calls = 0
        self._frame = {
            "id": f"chatcmpl-{uuid4().hex}",
            "object": "chat.completion.chunk" if self._is_streamed else "chat.completion",
            "created": int(time.time()),
            "model": asked["model"],
        }

    async def __aiter__(self) -> AsyncIterator[bytes]:
        unread = b""
        async for piece in self._response.aiter_bytes():
            *lines, unread = (unread + piece).split(b"\n")
            for line in filter(bytes.strip, lines):
                yield self._framed(line)
        if unread.strip():
            yield self._framed(unread)

    def _framed(self, line: bytes) -> bytes:
        with suppress(ValueError, KeyError, TypeError, AttributeError):  # Then its reader says so.
            line = json.dumps(self._translated(json.loads(line))).encode()
        return b"data: %s\n\n" % line if self._is_streamed else line

    def _translated(self, news: Json) -> Json:
        if "error" in news:
            return {"error": {"message": str(news["error"])}}
        message = news["message"]
        said = {
            "role": "assistant",
            "content": message.get("content", ""),
            "reasoning": message.get("thinking") or None,
            "tool_calls": list(map(self._call, message.get("tool_calls") or [])) or None,
        }
        choice = {"index": 0, "delta" if self._is_streamed else "message": _given(said)}
        if not news.get("done"):
            return self._frame | {"choices": [choice | {"finish_reason": None}]}
        ending = "tool_calls" if self._calls else "stop"
        choice["finish_reason"] = "length" if news.get("done_reason") == "length" else ending
        read, written = news.get("prompt_eval_count", 0), news.get("eval_count", 0)
        usage = {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        }
        return self._frame | {"choices": [choice], "usage": usage}

    def _call(self, call: Json) -> Json:
        self._calls += 1
        function = call["function"]
        return {
            "index": self._calls - 1,
            "id": call.get("id") or f"call_{uuid4().hex[:12]}",
            "type": "function",
            "function": {"name": function["name"], "arguments": json.dumps(function["arguments"])},
        }

    async def aclose(self) -> None:
        await self._response.aclose()
