"""The HTTP client for an address that the admin chose. It reads only so much of an answer."""

from collections.abc import AsyncIterator
from typing import cast

import httpx2

from accounts.common.phrases import Phrase
from chat.outside.failures import OutsideError
from memories.llm import addresses, http

SIZE = 10_000_000  # bytes


def new(address: str, seconds: float) -> httpx2.AsyncClient:
    return http.new_client(
        httpx2.AsyncClient,
        direct=addresses.is_loopback(address),
        timeout=seconds,
        headers={"Accept-Encoding": "identity"},
        event_hooks={"response": [_limit]},
    )


async def _limit(response: httpx2.Response) -> None:
    response.stream = _Limited(cast(httpx2.AsyncByteStream, response.stream))


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self._stream:
            size += len(piece)
            if size > SIZE:
                raise OutsideError(
                    Phrase("outside.long", "The answer is over %(size)s MB.", size=SIZE // 10**6)
                )
            yield piece

    async def aclose(self) -> None:
        await self._stream.aclose()
