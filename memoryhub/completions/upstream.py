"""Passes a request on to the model's server, and reads the answer as it passes back."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import httpx2

from accounts.common.text import storable
from memories.llm import addresses, prompt_cache, tokens
from memories.llm.connection import Connection, ModelError, ModelNotReady
from memories.llm.http import new_client
from memories.llm.prompt import Spent
from memories.llm.server_errors import reason_in
from memoryhub.completions.messages import text_of
from memoryhub.errors import Refusal

UNREADABLE = "The model's answer broke off or could not be read."
OUT_OF_CREDIT = "insufficient_quota"

_NO_CREDIT = re.compile(
    r"insufficient[ _](?:quota|balance|credits?)|credit balance|out of credit|arrearage"
)
_TOO_LONG = re.compile(r"context[ _](?:length|window|size|overflow)|prompt is too long")
_SIZES = re.compile(r"maximum context length is \d+ tokens")


@dataclass
class Answer:
    """The first choice, as far as it has come."""

    pieces: list[str] = field(default_factory=list)
    counted: Spent = field(default_factory=Spent)
    is_whole: bool = False
    has_begun: bool = False

    @property
    def text(self) -> str:
        return storable("".join(self.pieces))

    def read(self, payload: str | bytes) -> None:
        try:
            data = json.loads(payload)
            if data.get("error") or "choices" not in data:
                reason = "The model's server reported an error in place of an answer."
                raise _named(payload) or Refusal(502, reason, code=_code_in(payload))
            for choice in data["choices"] or []:
                self.is_whole |= bool(choice.get("finish_reason"))
                if not choice.get("index"):
                    said = choice.get("delta") or choice.get("message") or {}
                    self.pieces.append(text_of(said.get("content")))
            if usage := data.get("usage"):
                counts = (usage.get(f"{side}_tokens") or 0 for side in ("prompt", "completion"))
                self.counted = Spent(*map(int, counts))
        except (ValueError, AttributeError, TypeError):
            raise Refusal(502, UNREADABLE) from None
        self.has_begun = True

    def spent(self, messages: list[dict[str, Any]]) -> Spent:
        if self.counted.read or not self.has_begun:
            return self.counted
        read = sum(tokens.count(text_of(message.get("content"))) for message in messages)
        return Spent(read, tokens.count(self.text))


class Upstream:
    def __init__(self) -> None:
        self._clients: dict[bool, httpx2.AsyncClient] = {}

    def _client(self, *, direct: bool) -> httpx2.AsyncClient:
        """Make a client on first use, so that a wrong proxy fails a request and not the site."""
        if direct not in self._clients:
            limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
            self._clients[direct] = new_client(httpx2.AsyncClient, direct=direct, limits=limits)
        return self._clients[direct]

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    async def send(self, connection: Connection, body: dict[str, Any]) -> httpx2.Response:
        """Send a request to the model's server. The caller closes the response."""
        with failures_named(connection):
            await connection.until_awake()
            endpoint = connection.endpoint.located()
            client = self._client(direct=endpoint.goes_direct)
            address = addresses.base(endpoint.base_url)
            if connection.provider == "anthropic":  # which speaks this protocol too
                address = f"{address.removesuffix('/v1')}/v1"
            if connection.is_builtin and not body.get("max_completion_tokens"):
                body = {"max_tokens": connection.reply_tokens} | body
            if connection.is_builtin:
                body = body | {"id_slot": prompt_cache.CHAT_SLOT}
            request = client.build_request(
                "POST",
                f"{address}/chat/completions",
                json=body | {"model": endpoint.model},
                params=addresses.query(endpoint.base_url),
                headers=addresses.key_headers(endpoint.base_url, endpoint.api_key),
                # A plain answer is silent until it is whole.
                timeout=httpx2.Timeout(
                    connection.timeout * (1 if body.get("stream") else 5), connect=10
                ),
            )
            response = await client.send(request, stream=True)
            if not response.is_success:
                await response.aread()
                raise _refusal(response, endpoint.api_key)
        return response


def _refusal(response: httpx2.Response, key: str) -> Refusal:
    status = response.status_code
    if named := _named(response.content, status):
        return named
    code = _code_in(response.content)
    if status == 429:
        wait = response.headers.get("Retry-After", "")
        headers = {"Retry-After": wait if wait.isascii() and wait.isdecimal() else "10"}
        return Refusal(429, "The model's rate limit was reached.", headers, code)
    if status in {400, 413, 422}:  # the client's own parameters, which it can mend
        reason = reason_in(response.content, key) or "no reason given"
        return Refusal(400, f"The model's server rejected the request: {reason}", code=code)
    # Passed on, a 401 or its code would tell the client that its own key is wrong.
    if status in {401, 403}:
        return Refusal(502, f"The model's server refused this site's key (error {status}).")
    return Refusal(502, f"The model's server failed (error {status}).", code=code)


def _named(body: str | bytes, status: int = 0) -> Refusal | None:
    """Give OpenAI's status and code to the two failures that clients act on."""
    said = f"{_code_in(body)} {reason_in(body, '')}".lower()
    if status == 402 or _NO_CREDIT.search(said):
        return Refusal(429, "The model's account is out of credit.", code=OUT_OF_CREDIT)
    if status != 429 and _TOO_LONG.search(said):
        sizes = _SIZES.search(said)  # Some clients read the window from these words.
        detail = f" Its {sizes[0]}." if sizes else ""
        reason = f"The request exceeds the model's context length.{detail}"
        return Refusal(400, reason, code="context_length_exceeded")
    return None


def _code_in(body: str | bytes) -> str:
    with suppress(ValueError, AttributeError, KeyError, TypeError):
        error = json.loads(body)["error"]
        for code in error.get("code"), error.get("type"):
            if isinstance(code, str) and re.fullmatch(r"[a-zA-Z_.-]{1,64}", code):
                return code
    return ""


@contextmanager
def failures_named(connection: Connection) -> Iterator[None]:
    try:
        yield
    except ModelNotReady as error:
        raise Refusal(503, str(error), {"Retry-After": "10"}) from None
    except ModelError as error:
        raise Refusal(502, str(error)) from None
    except (TimeoutError, httpx2.TimeoutException):
        raise Refusal(504, f"{connection.label} timed out.") from None
    except httpx2.HTTPError:
        raise Refusal(502, "The connection to the model was lost, or could not be made.") from None


async def events(response: httpx2.Response, patience: float) -> AsyncIterator[str]:
    """Yield each event's data. Comments are no sign of life, as a stuck server may send them."""
    lines = response.aiter_text()
    unread = ""
    deadline = asyncio.get_running_loop().time() + patience
    while True:
        async with asyncio.timeout_at(deadline):
            piece = await anext(lines, None)
        # Not `aiter_lines`, which also splits at U+2028 inside a JSON string.
        *whole, unread = (unread + ("\n" if piece is None else piece)).split("\n")
        for line in whole:
            if line.startswith("data:") and (data := line[5:].strip()):
                yield data
                deadline = asyncio.get_running_loop().time() + patience
        if piece is None:
            return
