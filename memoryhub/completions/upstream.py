"""Passes a request on to the model's server, and reads the answer as it passes back."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn

import anyio
import httpx2
from pydantic_ai.exceptions import ModelHTTPError

from accounts.common.text import storable
from memories.llm import addresses, failures, ollama_chat, prompt_cache, providers, tokens
from memories.llm.connection import Connection, ModelError, ModelNotReady
from memories.llm.http import new_client
from memories.llm.prompt import Spent
from memories.llm.server_errors import reason_in
from memories.llm.streaming import RETRY_PAUSES, THINKING_PATIENCE
from memoryhub.completions import libraries, seals
from memoryhub.completions.messages import is_spoken, text_of
from memoryhub.errors import Refusal

UNREADABLE = "The model's answer broke off or could not be read."
OUT_OF_CREDIT = "insufficient_quota"

_NO_CREDIT = re.compile(
    r"insufficient[ _](?:quota|balance|credits?)|credit balance|out of credit|arrearage"
)
_TOO_LONG = re.compile(
    r"context[ _](?:length|window|size|overflow)|(?:prompt|input) is (?:too )?long"
)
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

    async def payloads(
        self, connection: Connection, body: dict[str, Any], *, is_translated: bool
    ) -> AsyncGenerator[str]:
        """Ask the model. Yield "" once it has accepted, and then its answer or each event of it."""
        with failures_named(connection):
            await connection.until_awake()
            body = _within_its_limits(connection, body) if is_translated else body
            dialect = providers.Dialect()
            pauses = list(RETRY_PAUSES)
            while True:
                async with aclosing(self._ask(connection, dialect, body, is_translated)) as answer:
                    try:
                        accepted = await anext(answer)
                    except _Overloaded as busy:
                        if not pauses:
                            raise busy.refusal from None
                        await asyncio.sleep(pauses.pop(0))
                        continue
                    except Refusal as no:
                        if is_translated and "max_tokens" in no.reason and "max_tokens" in body:
                            # OpenAI's own models know only the newer name.
                            body["max_completion_tokens"] = body.pop("max_tokens")
                        elif dialect == (dialect := dialect.after(no.reason)):
                            raise
                        continue
                    yield accepted
                    async for payload in answer:
                        yield payload
                    return

    def _ask(
        self,
        connection: Connection,
        dialect: providers.Dialect,
        body: dict[str, Any],
        is_translated: bool,
    ) -> AsyncGenerator[str]:
        """Pass a request on as it is, unless that would lose the model's tools or its reasoning."""
        if connection.provider == "anthropic":
            needs_a_library = is_translated
        else:
            wants_more = is_translated or bool(body.get("tools"))
            needs_a_library = wants_more and providers.needs_responses(connection)
        if needs_a_library or dialect.needs_responses:
            return _through_a_library(connection, dialect, body)
        return self._over_http(connection, _plain(body) if is_translated else body)

    async def _over_http(self, connection: Connection, body: dict[str, Any]) -> AsyncGenerator[str]:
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
        if connection.provider == "ollama":
            response = await ollama_chat.send(client, request, connection.window)
        else:
            response = await client.send(request, stream=True)
        try:
            if not response.is_success:
                await response.aread()
                _refuse(response, endpoint.api_key)
            yield ""
            if body.get("stream"):
                async for data in _events(response, connection.timeout):
                    yield data
            else:
                yield (await response.aread()).decode(errors="replace")
        finally:
            with anyio.CancelScope(shield=True):  # The client may have hung up.
                await response.aclose()


class _Overloaded(Exception):
    def __init__(self, refusal: Refusal) -> None:
        self.refusal = refusal


def _within_its_limits(connection: Connection, body: dict[str, Any]) -> dict[str, Any]:
    """An agent asks for as much as its maker's models can write, which others would refuse."""
    body = dict(body)
    wanted = body.pop("max_tokens", None)
    if wanted and wanted <= (connection.reply_limit or connection.window // 4):
        body["max_tokens"] = wanted
    return body


def _plain(body: dict[str, Any]) -> dict[str, Any]:
    """Drop what only `libraries` can send. A model that reasons gets this turn's thoughts back."""
    asked = [
        n for n, one in enumerate(body["messages"]) if one["role"] == "user" and is_spoken(one)
    ]
    messages = []
    for number, message in enumerate(body["messages"]):
        plain = {name: value for name, value in message.items() if name != "thoughts"}
        parts = message["content"]
        if isinstance(parts, list) and all(part["type"] == "text" for part in parts):
            plain["content"] = text_of(parts)  # Not every server takes a list.
        thought = "".join(one["text"] for one in message.get("thoughts", []))
        if thought and number > max(asked, default=0):
            plain["reasoning_content"] = thought
        for signed in (one["calls"] for one in seals.in_message(message) if "calls" in one):
            for call in (one for one in plain.get("tool_calls", []) if one["id"] in signed):
                call["extra_content"] = signed[call["id"]]
        messages.append(plain)
    return {name: one for name, one in body.items() if name != "effort"} | {"messages": messages}


async def _through_a_library(
    connection: Connection, dialect: providers.Dialect, body: dict[str, Any]
) -> AsyncGenerator[str]:
    """Read the library's stream in a task of its own, as it must end in the one that began it."""
    queue: asyncio.Queue[str | Exception | None] = asyncio.Queue()

    async def read() -> None:
        try:
            async for chunk in libraries.chunks(connection, dialect, body):
                queue.put_nowait(chunk)
            queue.put_nowait(None)
        except Exception as error:  # noqa: BLE001 (it is raised below)
            queue.put_nowait(error)

    reading = asyncio.create_task(read())
    accepted = [""]
    try:
        while news := await asyncio.wait_for(queue.get(), connection.timeout * THINKING_PATIENCE):
            if isinstance(news, ModelHTTPError):
                said = news.body if isinstance(news.body, dict) else {}
                error = said if "error" in said else {"error": said}
                _refuse(httpx2.Response(news.status_code, json=error), connection.endpoint.api_key)
            if isinstance(news, Exception):
                raise failures.translate(connection, news) or news
            while accepted:
                yield accepted.pop()
            yield news
        if accepted:
            raise Refusal(502, UNREADABLE)
    finally:
        reading.cancel()


def _refuse(response: httpx2.Response, key: str) -> NoReturn:
    refusal = _refusal(response, key)
    raise _Overloaded(refusal) if response.status_code in {503, 529} else refusal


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


async def _events(response: httpx2.Response, patience: float) -> AsyncIterator[str]:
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
