"""Database work from inside a stream."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from asgiref.sync import sync_to_async
from django.db import connection

from chat.turnstile import Turnstile

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


_turnstile = Turnstile(at_once=1, longest=0.25)


def hand_back() -> None:
    """Whoever waits at the turnstile must hold no connection, or those inside would find none."""
    if not connection.in_atomic_block:
        connection.close()


async def briefly(
    work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    async with _turnstile.turn():
        return await at_once(work, *args, **kwargs)


async def at_once(
    work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Run it, then hand the connection back: streams far outnumber the pool's connections."""

    def run() -> Result:
        try:
            return work(*args, **kwargs)
        finally:
            hand_back()

    return await sync_to_async(run)()
