"""Lets a burst of work through a little at a time, so that a page need not queue behind it all."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from weakref import WeakKeyDictionary

GIVING_WAY = 0.05  # seconds at most, so that a run of pages cannot hold up every turn

_pages: set[object] = set()


@contextmanager
def right_of_way() -> Iterator[None]:
    """Mark a page as being made. Work that has had to queue waits a moment longer meanwhile."""
    _pages.add(page := object())
    try:
        yield
    finally:
        _pages.remove(page)


class Turnstile:
    def __init__(self, at_once: int, longest: float) -> None:
        """Admit `at_once` at a time. Work that takes over `longest` seconds gives up its place."""
        self._at_once = at_once
        self._longest = longest
        self._by_loop: WeakKeyDictionary[object, asyncio.Semaphore] = WeakKeyDictionary()

    @asynccontextmanager
    async def enter(self) -> AsyncIterator[None]:
        """Wait for a place, and hold it for the block."""
        loop = asyncio.get_running_loop()
        places = self._by_loop.setdefault(loop, asyncio.Semaphore(self._at_once))
        has_queued = places.locked()
        await places.acquire()
        held = [places]

        def leave() -> None:
            if held:
                held.pop().release()

        timer = loop.call_later(self._longest, leave)
        try:
            patience = loop.time() + GIVING_WAY
            while has_queued and _pages and loop.time() < patience:
                await asyncio.sleep(GIVING_WAY / 10)
            yield
        finally:
            timer.cancel()
            leave()
