"""The two routes, with errors in OpenAI's shape."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, AnyStr
from urllib.parse import unquote

import anyio
import httpx2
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
from memoryhub.api.errors import CODES
from memoryhub.api.protocol import parse_json
from memoryhub.completions import messages, upstream
from memoryhub.completions.screened import Screened
from memoryhub.environment import BOOLEANS
from memoryhub.errors import Refusal, refusal_for

logger = logging.getLogger(__name__)

PROJECT = "X-MemoryHub-Project"
TEMPORARY = "X-MemoryHub-Temporary"
_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


def _error(no: Refusal) -> dict[str, Any]:
    kind = _TYPES.get(no.status, "invalid_request_error" if no.status < 500 else "server_error")
    if no.code == upstream.OUT_OF_CREDIT:
        kind = no.code
    code = no.code or ("invalid_api_key" if no.status == 401 else CODES.get(no.status))
    return {"error": {"message": no.reason, "type": kind, "param": None, "code": code}}


class Application:
    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._upstream = upstream.Upstream()
        try:
            yield
        finally:
            await self._upstream.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._answer(Request(scope, receive))
        except ClientDisconnect:
            return
        except Exception as error:
            if not (no := refusal_for(error)):
                logger.exception("A completion failed")
                no = Refusal(500, "Something went wrong on the server. Try again.")
            response = JSONResponse(_error(no), no.status, no.headers)
        try:
            await response(scope, receive, send)
        except asyncio.CancelledError:  # The server is stopping.
            if isinstance(response, StreamingResponse):
                event = json.dumps(_error(Refusal(503, turns.INTERRUPTED)))
                await send({"type": "http.response.body", "body": f"data: {event}\n\n".encode()})
            raise

    async def _answer(self, request: Request) -> Response:
        match request.method, request.scope["path"].strip("/").split("/", 2)[1:]:
            case "POST", ["chat", "completions"]:
                return await self._complete(request)
            case "GET", ["models", *name]:
                return JSONResponse(await in_a_thread(_models, request.headers, *name))
        raise Refusal(404, "This site has POST /v1/chat/completions and GET /v1/models.")

    async def _complete(self, request: Request) -> Response:
        sent = await _read(request)
        actor = await in_a_thread(key_auth.admit, request.headers, Channel.API)
        async with fair_share.async_place(actor.user.pk):
            relay, body = await in_a_thread(_prepare, actor, request.headers, sent)
        exchange = _Exchange(relay, body)
        try:
            response = await self._upstream.send(relay.connection, exchange.body)
            if body.get("stream"):
                return StreamingResponse(
                    exchange.relayed(response), headers=events.HEADERS, media_type=events.MEDIA_TYPE
                )
            with upstream.failures_named(relay.connection):
                content = exchange.read(await response.aread())
        except Refusal as no:
            await exchange.finish(State.FAILED, no.reason)
            raise
        await exchange.finish(State.COMPLETE)
        return Response(content, media_type="application/json")


class _Exchange:
    def __init__(self, relay: relays.Relay, body: dict[str, Any]) -> None:
        self.relay = relay
        self._screened = Screened.of(relay, body)
        self.body = self._screened.request(body) if self._screened else body
        self.answer = upstream.Answer()

    def read(self, payload: AnyStr) -> AnyStr | str:
        """Read an answer or an event of one, and return it as the client is to get it."""
        passed = self._screened.rewritten(payload) if self._screened else payload
        self.answer.read(passed)
        return passed

    async def relayed(self, response: httpx2.Response) -> AsyncIterator[str]:
        """Pass the model's events on to the client.

        The reply is recorded before the end is sent, so that the client's next request finds it.
        """
        connection = self.relay.connection
        state = State.STOPPED
        failure = None
        try:
            with upstream.failures_named(connection):
                async for data in upstream.events(response, connection.timeout):
                    if data == "[DONE]":
                        self.answer.is_whole = True
                    else:
                        yield f"data: {self.read(data)}\n\n"
            if not self.answer.is_whole:
                raise Refusal(502, upstream.UNREADABLE)
        except Refusal as no:
            state = State.FAILED
            failure = no
        finally:
            with anyio.CancelScope(shield=True):  # the client may have hung up
                await response.aclose()
                if self.answer.is_whole and not failure:
                    state = State.COMPLETE
                await self.finish(state, failure.reason if failure else "")
        yield f"data: {json.dumps(_error(failure)) if failure else '[DONE]'}\n\n"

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


def _prepare(
    actor: Actor, headers: Mapping[str, str], content: bytes
) -> tuple[relays.Relay, dict[str, Any]]:
    body = parse_json(content)
    sent = messages.checked(body)
    if (temporary := BOOLEANS.get(headers.get(TEMPORARY, "false").strip().lower())) is None:
        raise Refusal(400, f"{TEMPORARY} must be true or false.")
    project_id = projects.named(actor, unquote(headers.get(PROJECT, "")))
    model = body.get("model")
    try:
        if model == selection.PLAIN:
            relay = relays.prepare_plain(actor, project_id, "")
        elif messages.is_housekeeping(sent):
            relay = relays.prepare_plain(actor, project_id, model or "")
        else:
            history = messages.history(sent)
            relay = relays.prepare(actor, project_id, model or "", history, temporary=temporary)
    except selection.Unavailable:
        _models_named(model or selection.DEFAULT)
        raise
    return relay, body | {"messages": messages.with_memory(sent, relay)}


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
    if name and name not in names and not any(one.answers_to(name) for one in offered):
        reason = f"There is no such model. Use one of: {', '.join(names)}."
        raise Refusal(404, reason, code="model_not_found")
    if name:
        return [name]
    return names
