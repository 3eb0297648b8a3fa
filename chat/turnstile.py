"""Lets a burst of work through a little at a time, so that a page need not queue behind it all."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from weakref import WeakKeyDictionary


class Turnstile:
    def __init__(self, at_once: int, longest: float) -> None:
        """Work that takes over `longest` seconds is waiting, and gives up its place."""
        self._at_once, self._longest = at_once, longest
        self._by_loop: WeakKeyDictionary[object, asyncio.Semaphore] = WeakKeyDictionary()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[Callable[[], None]]:
        """Yields a way to give up the place early."""
        loop = asyncio.get_running_loop()
        places = self._by_loop.setdefault(loop, asyncio.Semaphore(self._at_once))
        await places.acquire()
        held = [places]

        def leave() -> None:
            if held:
                held.pop().release()

        timer = loop.call_later(self._longest, leave)
        try:
            yield leave
        finally:
            timer.cancel()
            leave()
