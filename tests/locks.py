"""Checks that a function marked `requires_lock` runs under a user's write lock.

PostgreSQL cannot be asked: most tests run inside one transaction, which keeps every lock until
the test ends. So a lock counts here until the product's own outermost transaction ends.
"""

from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper

TAKES_THE_LOCK = "SELECT pg_advisory_xact_lock(hashtextextended("


def watch(patch, settings):
    """Start checking, and return the list that collects the names of offending functions."""
    offenders = []
    execute = CursorWrapper.execute
    leave = transaction.Atomic.__exit__

    def execute_and_note(cursor, sql, params=None):
        if isinstance(sql, str) and sql.startswith(TAKES_THE_LOCK):
            cursor.db.holds_write_lock = in_a_transaction()
        return execute(cursor, sql, params)

    def leave_and_release(block, *error):
        try:
            return leave(block, *error)
        finally:
            if not in_a_transaction():
                connection.holds_write_lock = False

    def check(function):
        # It is noted and not raised, because a job would catch the error and go on.
        if not getattr(connection, "holds_write_lock", False):
            offenders.append(f"{function.__module__}.{function.__name__}")

    patch.setattr(CursorWrapper, "execute", execute_and_note)
    patch.setattr(transaction.Atomic, "__exit__", leave_and_release)
    settings.LOCK_CHECK = check
    return offenders


def in_a_transaction():
    return any(not block._from_testcase for block in connection.atomic_blocks)
