"""Says why a model did not answer, and what to do about it."""

import re

import httpx2
from pydantic_ai import exceptions

from accounts.common.phrases import Phrase
from memories.llm.connection import Connection, ModelError
from memories.llm.server_errors import reason_in

SILENT = Phrase(
    "model.silent", "The model timed out: it said nothing for %(timeout)s seconds. Try again."
)
STILL_THINKING = Phrase(
    "model.still_thinking",
    "The model was still thinking after %(waited)s seconds. Try again, or raise %(TIMEOUT)s.",
)
THOUGHT_TOO_LONG = Phrase(
    "model.thought_too_long",
    "The model spent all its tokens on thinking, and never answered. Try again, or "
    "raise %(REPLY_LIMIT)s.",
)
REFUSED = Phrase(
    "model.declined",
    "The model declined to answer, or its provider's content filter stopped it%(status)s.",
)
BROKE_OFF = Phrase(
    "model.broke_off", "The model's answer broke off or could not be read. Try again."
)

_BAD_KEY = Phrase(
    "model.bad_key", "The model's server refused the API key%(status)s. Check %(API_KEY)s."
)
_TOO_LONG = Phrase(
    "model.too_long",
    "This chat is too long for the model%(status)s. Start a new one, or set "
    "%(WINDOW)s to the model's real window.",
)
_BY_TYPE: list[tuple[type[Exception] | tuple[type[Exception], ...], str]] = [
    ((TimeoutError, exceptions.ModelTimeoutError, httpx2.TimeoutException), SILENT),
    (exceptions.ContentFilterError, REFUSED),
    (exceptions.ModelAuthenticationError, _BAD_KEY),
    (
        exceptions.ModelQuotaExceededError,
        Phrase("model.no_credit", "The model's account is out of credit%(status)s."),
    ),
    (
        exceptions.ModelRateLimitError,
        Phrase(
            "model.rate_limit",
            "The model's rate limit was reached%(status)s. Wait a moment and try again.",
        ),
    ),
    (
        exceptions.ModelOverloadedError,
        Phrase(
            "model.overloaded",
            "The model's server is overloaded%(status)s. Wait a moment and try again.",
        ),
    ),
    (exceptions.ModelContextWindowExceededError, _TOO_LONG),
    (
        exceptions.ModelNotFoundError,
        Phrase(
            "model.not_found",
            "The model's server does not know %(model)s%(status)s. Check %(MODEL)s and "
            "%(BASE_URL)s.",
        ),
    ),
    (
        exceptions.ModelRequestRejectedError,
        Phrase("model.rejected", "The model's server rejected the request%(status)s."),
    ),
    (
        exceptions.ModelHTTPError,
        Phrase("model.failed", "The model's server failed%(status)s. Try again."),
    ),
    (
        (exceptions.ModelConnectionError, httpx2.TransportError),
        Phrase(
            "model.unreachable",
            "The connection to the model was lost, or could not be made. Check that its "
            "server is running, and try again.",
        ),
    ),
    ((exceptions.AgentRunError, ValueError), BROKE_OFF),
]
# Several servers answer 400 to everything, so only their words tell these apart.
_BY_REASON = {
    r"api[ _-]?key": _BAD_KEY,
    r"content[ _](?:filter|management|policy)|inappropriate content|content exists risk": REFUSED,
    r"context[ _](?:length|window|size|overflow)|too long|input length|input token": _TOO_LONG,
    r"\btools?\b|tool[_ ]choice|function[ _]call": (
        Phrase(
            "model.rejected_tools",
            "The model's server rejected the request%(status)s. If the model has no tools, "
            "%(NO_TOOLS)s.",
        )
    ),
}
_ON_THE_PAGE = {
    "API_KEY": Phrase("setting.key", "its key under Settings → Models"),
    "WINDOW": Phrase("setting.window", "its window under Settings → Models"),
    "TIMEOUT": Phrase("setting.timeout", "its timeout under Settings → Models"),
    "REPLY_LIMIT": Phrase("setting.reply_limit", "its reply limit under Settings → Models"),
    "MODEL": Phrase("setting.model", "its name"),
    "BASE_URL": Phrase("setting.address", "address under Settings → Models"),
    "NO_TOOLS": Phrase("setting.tools", "untick them under Settings → Models"),
}
_VARIABLES = {name: f"MEMORYHUB_CHAT_{name}" for name in _ON_THE_PAGE} | {
    "NO_TOOLS": "set MEMORYHUB_CHAT_TOOLS=false"
}


def failure(connection: Connection, cause: str, reason: str = "", **facts: object) -> ModelError:
    """Word one of this module's causes, naming the setting where this connection has it."""
    settings = _ON_THE_PAGE if connection.name else _VARIABLES
    known = {"timeout": f"{connection.timeout:g}", "status": "", "model": connection.label}
    return ModelError(cause % (known | settings | facts), reason)


def translate(connection: Connection, error: Exception) -> ModelError | None:
    """Name the cause of a client's exception, or return None for a fault of ours."""
    cause = next((cause for kind, cause in _BY_TYPE if isinstance(error, kind)), None)
    if cause is None:
        return None
    reason = reason_of(connection, error)
    code = getattr(error, "status_code", None)
    is_vague = code in {400, 422, 500} or getattr(error, "in_stream", False)
    if is_vague:
        matches = (text for words, text in _BY_REASON.items() if re.search(words, reason.lower()))
        cause = next(matches, cause)
    if "finish_reason" in str(error) and not reason:
        cause = BROKE_OFF
    status = (Phrase("model.status", " (error %(code)s)", code=code)) if code else ""
    return failure(connection, cause, reason, status=status)


def reason_of(connection: Connection, error: Exception) -> str:
    return reason_in(getattr(error, "body", None), connection.endpoint.api_key)
