"""Why something beyond the site could not be reached, in words for the user and for the model."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx2

from accounts.common.phrases import Phrase
from memories.llm.connection import ModelError


class OutsideError(Exception):
    """Its message holds none of the other side's words, and no key."""


@asynccontextmanager
async def reaching(name: str, seconds: float) -> AsyncIterator[None]:
    """Limit the block's time, and name whatever goes wrong in it."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except Exception as error:  # The libraries' errors have no base class.
        cause: BaseException = error
        while isinstance(cause, ExceptionGroup):
            cause = cause.exceptions[0]
        raise OutsideError(_reason(cause, name, seconds)) from error


def _reason(error: BaseException, name: str, seconds: float) -> str:
    match error:
        case OutsideError() | ModelError():
            return str(error)
        case TimeoutError() | httpx2.TimeoutException():
            return Phrase(
                "outside.slow",
                "%(name)s did not answer within %(seconds)s seconds.",
                name=name,
                seconds=f"{seconds:g}",
            )
        case httpx2.HTTPStatusError():
            return Phrase(
                "outside.status",
                "%(name)s answered with error %(status)s.",
                name=name,
                status=error.response.status_code,
            )
        case httpx2.TransportError() | OSError():
            return Phrase("outside.unreachable", "%(name)s could not be reached.", name=name)
    return Phrase("outside.garbled", "The answer of %(name)s could not be read.", name=name)
