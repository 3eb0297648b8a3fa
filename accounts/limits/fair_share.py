"""Keeps one user's requests from taking all of a web process's database connections.

A few of them run at once, and the rest wait in line with no connection in hand.
"""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from uuid import UUID
from weakref import WeakValueDictionary

from django.db import connection

from accounts.common import locks

WRITES_AT_ONCE = 3
READS_AT_ONCE = 5
LONGEST_WAIT = 30  # seconds, in a line that is moving


class Line:
    def __init__(self, at_once: int) -> None:
        self.for_threads = threading.Semaphore(at_once)
        self._at_once = at_once
        self._by_loop: dict[object, asyncio.Semaphore] = {}
        self._stuck_at = 0.0

    @property
    def for_tasks(self) -> asyncio.Semaphore:
        places = asyncio.Semaphore(self._at_once)
        return self._by_loop.setdefault(asyncio.get_running_loop(), places)

    def note(self, error: BaseException) -> None:
        """Note how a request failed. If it found the lock taken, so would all behind it."""
        if locks.is_busy(error):
            self._stuck_at = time.monotonic()

    def require_movement(self, since: float) -> None:
        if self._stuck_at > since:
            raise locks.Busy


_lines: WeakValueDictionary[tuple[UUID, bool], Line] = WeakValueDictionary()
_guard = threading.Lock()


def line_of(user_id: UUID, *, writes: bool) -> Line:
    with _guard:
        new = Line(WRITES_AT_ONCE if writes else READS_AT_ONCE)
        return _lines.setdefault((user_id, writes), new)


def note_failure(user_id: UUID, error: BaseException) -> None:
    line_of(user_id, writes=True).note(error)


def hand_back() -> None:
    """Return this thread's connection to the pool, as anything must before it waits long."""
    if not connection.in_atomic_block:
        connection.close()


@contextmanager
def place(user_id: UUID, *, writes: bool) -> Iterator[None]:
    """Wait for one of the user's places, and hold it for the block."""
    line = line_of(user_id, writes=writes)
    arrived = time.monotonic()
    if not line.for_threads.acquire(blocking=False):
        hand_back()
        if not line.for_threads.acquire(timeout=LONGEST_WAIT):
            raise locks.Busy
    try:
        line.require_movement(arrived)
        with locks.patience(locks.REQUEST_PATIENCE):
            yield
    finally:
        line.for_threads.release()


@asynccontextmanager
async def async_place(user_id: UUID) -> AsyncIterator[None]:
    """Do as `place` does, for code that must not tie up a thread while it waits."""
    line = line_of(user_id, writes=True)
    arrived = time.monotonic()
    async with line.for_tasks:
        line.require_movement(arrived)
        try:
            yield
        except locks.Busy as error:
            line.note(error)
            raise
