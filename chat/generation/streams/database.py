"""Database work from async code."""

from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

from asgiref.sync import sync_to_async
from django.db import connection

from chat.generation.streams.turnstile import Turnstile

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


# While 200 replies start, this keeps pages at about twice their idle time. A turnstile around
# whole requests left them at three to four times, and both together were no better than this.
_turnstile = Turnstile(at_once=1, longest=0.25)


def hand_back() -> None:
    """Return this thread's connection to the pool.

    Whoever waits at the turnstile must hold no connection, or those inside would find none.
    """
    if not connection.in_atomic_block:
        connection.close()


async def briefly(
    work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    async with _turnstile.enter():
        return await at_once(work, *args, **kwargs)


async def at_once(
    work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    return await sync_to_async(_handing_back)(partial(work, *args, **kwargs))


async def in_a_thread(
    work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Run database work in any thread, for code that runs beside Django's handler."""
    run = sync_to_async(_handing_back, thread_sensitive=False)
    return await run(partial(work, *args, **kwargs))


def _handing_back(work: Callable[[], Result]) -> Result:
    """Run the work and then release its connection, since streams far outnumber the pool's."""
    try:
        return work()
    finally:
        hand_back()
