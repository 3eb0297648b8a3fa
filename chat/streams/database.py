"""Database work from async code."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import ParamSpec, TypeVar

from asgiref.sync import sync_to_async

from accounts.access import Actor
from accounts.common import locks
from accounts.limits import fair_share
from chat.streams.turnstile import Turnstile

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


# While 200 replies start, this keeps pages at about twice their idle time. A turnstile around
# whole requests left them at three to four times, and both together were no better than this.
_turnstile = Turnstile(at_once=1, longest=0.25)


async def call_db(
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


async def persistently(actor: Actor, attempt: Callable[[], Awaitable[object]]) -> None:
    """Make a write that no request could be told to repeat, however long its user is busy."""
    while True:
        try:
            async with fair_share.async_place(actor.user.pk):
                await attempt()
            return
        except locks.Busy:
            await asyncio.sleep(locks.RETRY_AFTER)


def _handing_back(work: Callable[[], Result]) -> Result:
    """Run the work and then release its connection, since streams far outnumber the pool's."""
    try:
        with locks.patience(locks.REQUEST_PATIENCE):
            return work()
    finally:
        fair_share.hand_back()
