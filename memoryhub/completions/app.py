"""The routes under `/v1`. Whatever its protocol, a request takes this one way."""

import asyncio
import logging
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from importlib import import_module
from typing import Any, cast
from urllib.parse import unquote

import anyio
from django.conf import settings
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from accounts.access import Actor, Channel, NotFound
from accounts.limits import fair_share
from accounts.limits.caps import CapReached
from accounts.teams import projects
from chat.generation import relays, turns
from chat.models import State
from chat.streams import events
from chat.streams.database import in_a_thread, persistently
from memories.connections import selection
from memoryhub import key_auth
from memoryhub.api.protocol import parse_json
from memoryhub.completions import blocks, messages, upstream
from memoryhub.completions.openai_responses import Responses
from memoryhub.completions.protocol import Protocol
from memoryhub.completions.screened import Screened
from memoryhub.environment import BOOLEANS
from memoryhub.errors import Refusal, refusal_for

logger = logging.getLogger(__name__)

PROJECT = "X-MemoryHub-Project"
TEMPORARY = "X-MemoryHub-Temporary"
# By these, agents and apps name their own chat, and say that a request is a subagent's.
_SESSIONS = ("X-Claude-Code-Session-Id", "Session-Id", "X-OpenWebUI-Chat-Id")
_SUBAGENTS = ("X-Claude-Code-Agent-Id", "X-OpenAI-Subagent")
# The models that agents ask for unless they are told otherwise. These mean the site's default.
_OF_THEIR_MAKERS = re.compile(r"claude-|gpt-|codex-|o\d")
_ROUTES = "POST /v1/chat/completions, /v1/responses and /v1/messages, and GET /v1/models"


async def _protocol_of(path: str) -> Protocol:
    if path.startswith("/v1/messages"):
        module = await asyncio.to_thread(import_module, f"{__package__}.anthropic_messages")
        return cast(Protocol, module.Messages())
    return Responses() if path.startswith("/v1/responses") else Protocol()


class Application:
    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._upstream = upstream.Upstream()
        try:
            yield
        finally:
            await self._upstream.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        protocol = await _protocol_of(scope["path"])
        try:
            response = await self._answer(Request(scope, receive), protocol)
        except ClientDisconnect:
            return
        except Exception as error:
            if not (no := refusal_for(error)):
                logger.exception("A completion failed")
                no = Refusal(500, "Something went wrong on the server. Try again.")
            response = JSONResponse(protocol.error(no), no.status, no.headers)
        try:
            await response(scope, receive, send)
        except asyncio.CancelledError:  # The server is stopping.
            if isinstance(response, StreamingResponse):
                event = protocol.failure(Refusal(503, turns.INTERRUPTED))
                await send({"type": "http.response.body", "body": event.encode()})
            raise

    async def _answer(self, request: Request, protocol: Protocol) -> Response:
        match request.method, request.scope["path"].strip("/").split("/", 2)[1:]:
            case "POST", ["chat", "completions"] | ["responses"] | ["messages"]:
                return await self._complete(request, protocol)
            case "POST", ["messages", "count_tokens"]:
                sent = await _read(request)
                return JSONResponse(await in_a_thread(_count, request.headers, protocol, sent))
            case "GET", ["models", *name]:
                return JSONResponse(await in_a_thread(_models, request.headers, *name))
        raise Refusal(404, f"This site has {_ROUTES}.")

    async def _complete(self, request: Request, protocol: Protocol) -> Response:
        sent = await _read(request)
        actor = await in_a_thread(key_auth.admit, request.headers, Channel.API)
        async with fair_share.async_place(actor.user.pk):
            relay, body = await in_a_thread(_prepare, actor, request.headers, protocol, sent)
        exchange = _Exchange(relay, body, protocol)
        payloads = self._upstream.payloads(
            relay.connection, exchange.body, is_translated=protocol.is_translated
        )
        try:
            await anext(payloads)
            if body.get("stream"):
                return StreamingResponse(
                    exchange.relayed(payloads), headers=events.HEADERS, media_type=events.MEDIA_TYPE
                )
            content = protocol.whole(exchange.read("".join([one async for one in payloads])))
        except Refusal as no:
            await exchange.finish(State.FAILED, no.reason)
            raise
        await exchange.finish(State.COMPLETE)
        return Response(content, media_type="application/json")


class _Exchange:
    def __init__(self, relay: relays.Relay, body: dict[str, Any], protocol: Protocol) -> None:
        self.relay = relay
        self._protocol = protocol
        self._screened = Screened.of(relay, body)
        self.body = self._screened.request(body) if self._screened else body
        self.answer = upstream.Answer()

    def read(self, payload: str) -> str:
        """Read an answer or an event of one, and return it as it is to be passed on."""
        passed = self._screened.rewritten(payload) if self._screened else payload
        self.answer.read(passed)
        return passed

    async def relayed(self, payloads: AsyncGenerator[str]) -> AsyncIterator[str]:
        """Pass the model's events on to the client.

        The reply is recorded before the end is sent, so that the client's next request finds it.
        """
        state = State.STOPPED
        failure = None
        try:
            async for data in payloads:
                if data == "[DONE]":
                    self.answer.is_whole = True
                else:
                    yield "".join(self._protocol.events(self.read(data)))
            if not self.answer.is_whole:
                raise Refusal(502, upstream.UNREADABLE)
        except Refusal as no:
            state = State.FAILED
            failure = no
        finally:
            with anyio.CancelScope(shield=True):  # the client may have hung up
                await payloads.aclose()
                if self.answer.is_whole and not failure:
                    state = State.COMPLETE
                await self.finish(state, failure.reason if failure else "")
        yield self._protocol.failure(failure) if failure else "".join(self._protocol.ending())

    async def finish(self, state: State, error: str = "") -> None:
        def record() -> None:
            spent = self.answer.spent(self.body["messages"])
            # Its project may have gone, or its user's storage filled, while the model wrote.
            with suppress(NotFound, CapReached):
                relays.finish(self.relay, self.answer.text, spent, state, error)

        await asyncio.shield(persistently(self.relay.actor, partial(in_a_thread, record)))


async def _read(request: Request) -> bytes:
    content = bytearray()
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    async for piece in request.stream():
        content += piece
        if len(content) > limit:
            raise Refusal(413, f"A request can be at most {limit // 1_000_000} MB.")
    return bytes(content)


def _request(protocol: Protocol, content: bytes) -> dict[str, Any]:
    body = parse_json(content)
    body = protocol.request(body) if isinstance(body, dict) else body
    messages.checked(body)
    return cast(dict[str, Any], body)


def _count(headers: Mapping[str, str], protocol: Protocol, content: bytes) -> dict[str, int]:
    key_auth.admit(headers, Channel.API)
    return {"input_tokens": blocks.size_of(_request(protocol, content))}


def _prepare(
    actor: Actor, headers: Mapping[str, str], protocol: Protocol, content: bytes
) -> tuple[relays.Relay, dict[str, Any]]:
    body = _request(protocol, content)
    sent = body["messages"]
    if (temporary := BOOLEANS.get(headers.get(TEMPORARY, "false").strip().lower())) is None:
        raise Refusal(400, f"{TEMPORARY} must be true or false.")
    project_id = projects.named(actor, unquote(headers.get(PROJECT, "")))
    model = body.get("model") or ""
    if protocol.is_translated and _OF_THEIR_MAKERS.match(model) and not _is_known(model):
        model = ""
    session = next(filter(None, map(headers.get, _SESSIONS)), "")
    is_an_agent = any(map(headers.get, _SESSIONS[:2]))
    # An agent's own chat always has tools. Its titles, summaries and safety checks have none.
    is_the_agents_own = any(map(headers.get, _SUBAGENTS)) or (is_an_agent and not body.get("tools"))
    is_plain = model == selection.PLAIN or is_the_agents_own
    model = "" if model == selection.PLAIN else model
    client = relays.Client(session, is_an_agent, temporary)
    try:
        if is_plain or messages.is_housekeeping(sent) or messages.has_hooks(sent):
            text = "\n".join(messages.text_of(one.get("content")) for one in sent)
            relay = relays.prepare_plain(actor, project_id, model, text, client)
        else:
            relay = relays.prepare(actor, project_id, model, messages.history(sent), client)
    except selection.Unavailable:
        _models_named(model or selection.DEFAULT)
        raise
    return relay, body | {"messages": messages.with_memory(sent, relay)}


def _is_known(model: str) -> bool:
    is_offered = any(one.answers_to(model) for one in selection.offered())
    return is_offered or model in {selection.DEFAULT, selection.PLAIN}


def _models(headers: Mapping[str, str], name: str = "") -> dict[str, Any]:
    key_auth.admit(headers, Channel.API)
    models = [
        {"id": n, "object": "model", "created": 0, "owned_by": "memoryhub"}
        for n in _models_named(name)
    ]
    if name:
        return models[0]
    return {"object": "list", "data": models}


def _models_named(name: str) -> list[str]:
    """List the model of this name, or all of them for no name."""
    offered = selection.offered()
    names = [selection.DEFAULT, *(connection.label for connection in offered), selection.PLAIN]
    if name and not _is_known(name):
        reason = f"There is no such model. Use one of: {', '.join(names)}."
        raise Refusal(404, reason, code="model_not_found")
    if name:
        return [name]
    return names
