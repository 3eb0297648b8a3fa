"""How large a request may be. Django reads a body to its end before any middleware can say no."""

import io
import re
from importlib import import_module

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.core.handlers.asgi import ASGIRequest
from django.http.cookie import parse_cookie
from django.utils import translation
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from accounts.common import phrases
from accounts.common.phrases import Phrase
from accounts.common.translation import translated
from accounts.keys import keys
from chat.documents import limits
from chat.streams.database import in_a_thread
from chat.transfer.formats.uploads import LARGEST_UPLOAD
from memoryhub.api.errors import body

UPLOADS = {
    re.compile(r"(/api/v1)?/imports/"): LARGEST_UPLOAD,
    re.compile(r"(/api/v1)?/files/([^/]+/replace/)?"): limits.SIZE + 1_000_000,  # with its form
}


class _TooLarge(Exception):
    pass


def limit_for(path: str) -> int:
    return _upload_limit(path) or int(settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0)


def _upload_limit(path: str) -> int | None:
    return next((limit for route, limit in UPLOADS.items() if route.fullmatch(path)), None)


def too_large(limit: int) -> str:
    size = f"{limit // 10**9} GB" if limit >= 10**9 else f"{limit // 10**6} MB"
    return Phrase("request.too_large", "A request can be at most %(size)s.", size=size)


def _may_upload(headers: Headers) -> bool:
    if actor := keys.authenticate(headers.get("authorization", "").partition(" ")[2].strip()):
        return actor.may_write
    cookie = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
    return SESSION_KEY in import_module(settings.SESSION_ENGINE).SessionStore(cookie)


async def within_limits(application: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    headers = Headers(scope=scope)
    path = scope["path"]
    read = 0
    is_upload = _upload_limit(path) and scope["method"] == "POST"
    limit = limit_for(path if is_upload and await in_a_thread(_may_upload, headers) else "")

    async def counted() -> Message:
        nonlocal read
        message = await receive()
        if (read := read + len(message.get("body", b""))) > limit:
            raise _TooLarge
        return message

    try:
        if int(headers.get("content-length", 0)) > limit:
            raise _TooLarge
        await application(scope, counted, send)
    except _TooLarge:
        reason = too_large(limit)
        if limit < limit_for(path):
            reason = phrases.sentences(reason, Phrase("request.sign_in", "Sign in, or send a key."))
        await _refusal(scope, reason)(scope, receive, send)


def _refusal(scope: Scope, reason: str) -> Response:
    if scope["path"].startswith("/api/"):
        return JSONResponse(body(413, reason), 413)
    request = ASGIRequest(scope, io.BytesIO())
    with translation.override(translation.get_language_from_request(request)):
        return PlainTextResponse(translated(reason), 413)
