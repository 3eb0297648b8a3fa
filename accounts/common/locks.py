"""The locks on which writes take turns, and how long anyone waits for one.

Each lasts until its transaction ends. A transaction takes them in this order, or two could wait
for each other:

1. the list of the site's users;
2. the writes of one user, and never of a second;
3. teams, in the order of their ids;
4. other rows, of which the search index's `Statistics` come before its entries.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from uuid import UUID

from django.db import OperationalError, connection
from psycopg import errors

from accounts.common.phrases import Phrase

# These are in seconds.
REQUEST_PATIENCE = 3.0
WORKER_PATIENCE = 1.0
RETRY_AFTER = 2

BUSY = Phrase("busy", "Other work of yours is in the way. Try again in a moment.")

# A script that calls the services waits for as long as it takes, which PostgreSQL writes as 0.
_patience = ContextVar("patience", default=0.0)


class Busy(Exception):
    """Something waited for its turn for too long. Its transaction has changed nothing."""

    def __init__(self) -> None:
        super().__init__(BUSY)


@contextmanager
def patience(seconds: float) -> Iterator[None]:
    """Raise `Busy` if a write within the block has to wait longer than this for a lock."""
    token = _patience.set(seconds)
    try:
        yield
    except OperationalError as error:
        if is_busy(error):
            raise Busy from error
        raise
    finally:
        _patience.reset(token)


def is_busy(error: BaseException) -> bool:
    gave_up = isinstance(error.__cause__, errors.LockNotAvailable | errors.DeadlockDetected)
    return gave_up or isinstance(error, Busy)


def lock_users() -> None:
    """Lock the list of users, so that no two become the first admin, or leave as the last."""
    _take("pg_advisory_xact_lock(hashtext('accounts.users'))")


def lock_user(user_id: UUID) -> None:
    _take("pg_advisory_xact_lock(hashtextextended(%s, 0))", user_id.hex)


def limit_waits() -> None:
    """Hold this transaction's waits for rows to the current patience. Taking a lock does so too."""
    _take("1")


def _take(lock: str, *values: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {lock} FROM set_config('lock_timeout', %s, true)",
            [*values, f"{_patience.get() * 1000:.0f}"],
        )
