"""Joins a stream's pieces of text while many streams are open.

Each piece costs the same on its way through the SDKs and out to a browser, however short it is.
A busy process thus handles a fixed number of them a second, and has time left for pages.
In the load benchmark, pages take 1.4 times their idle time with this, and about 30 times without.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from typing import Any

import httpx2

PIECES_A_SECOND = 200  # of all streams together
FEW = 12  # streams, whose pieces pass as they come
LONGEST_PAUSE = 2.0

_TEXTS = ("content", "text", "reasoning", "reasoning_content", "thinking")
_NOISE = ("created", "obfuscation")


async def pace(response: httpx2.Response) -> None:
    """Pace a response if it is an event stream. This is a response hook for httpx."""
    is_events = response.headers.get("Content-Type", "").startswith("text/event-stream")
    if is_events and "Content-Encoding" not in response.headers:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Paced(response.stream)


class _Paced(httpx2.AsyncByteStream):
    open_streams = 0

    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream
        self._is_open = True
        # OpenAI's SDK iterates a second time, to drain the body. This reads ahead of the SDK, and
        # httpcore spins for ever if it is asked again for a body that has ended.
        self._pieces = aiter(stream)
        _Paced.open_streams += 1

    async def __aiter__(self) -> AsyncIterator[bytes]:
        held = b""
        due = 0.0
        try:
            async for piece in self._pieces:
                held += piece
                if _Paced.open_streams <= FEW:
                    piece = held
                    held = b""
                    yield piece
                elif time.monotonic() >= due:
                    pause = min(_Paced.open_streams / PIECES_A_SECOND, LONGEST_PAUSE)
                    piece = held
                    held = b""
                    due = time.monotonic() + pause
                    yield joined(piece)
                    await asyncio.sleep(pause * 0.9)  # the socket holds what comes meanwhile
        except httpx2.TransportError:
            yield held
            raise
        yield held

    async def aclose(self) -> None:
        _Paced.open_streams -= self._is_open
        self._is_open = False
        await self._stream.aclose()


def joined(content: bytes) -> bytes:
    """Join each run of events that differ only in their text into one event."""
    *events, unfinished = content.split(b"\n\n")
    runs: list[tuple[bytes, object, list[str]]] = []
    for event in events:
        shape, text = _read(event)
        if shape and runs and runs[-1][1] == shape:
            runs[-1][2].append(text)
        else:
            runs.append((event, shape, [text]))
    whole = [_with_text(event, "".join(texts)) if texts[1:] else event for event, _, texts in runs]
    return b"\n\n".join([*whole, unfinished])


def _parts(event: bytes) -> tuple[bytes, Any, dict[str, Any], str]:
    """Split an event into its head, its data, its delta, and the name of the text in that."""
    head, _, payload = event.partition(b"data:")
    data = json.loads(payload)
    (choice,) = data.get("choices", [data])
    (name,) = (name for name in _TEXTS if choice["delta"].get(name))
    return head, data, choice["delta"], name


def _read(event: bytes) -> tuple[object, str]:
    """Split an event into its shape and its text. The shape is None if it must stay as it is."""
    try:
        head, data, delta, name = _parts(event)
    except (ValueError, KeyError, TypeError, AttributeError):
        return None, ""
    text = delta.pop(name)
    # A tag that opens or closes reasoning is recognised only as a piece of its own.
    if not isinstance(text, str) or "<" in text or ">" in text or delta.get("tool_calls"):
        return None, ""
    return (head, name, {key: value for key, value in data.items() if key not in _NOISE}), text


def _with_text(event: bytes, text: str) -> bytes:
    head, data, delta, name = _parts(event)
    delta[name] = text
    return head + b"data: " + json.dumps(data).encode()
