"""Keeps two workers off one job, by locks that end with their holder: a dead one blocks nothing."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections


class JobLocks:
    def __init__(self) -> None:
        # Not Django's own, which django-q2 closes whenever a task is queued.
        self._connection = connections.create_connection(DEFAULT_DB_ALIAS)

    @contextmanager
    def on(self, job_id: UUID | str, *, wait: bool) -> Iterator[bool]:
        """Hold a job's lock for the block, and yield whether it could be had."""
        is_ours = self._call("pg_advisory_lock" if wait else "pg_try_advisory_lock", job_id) or wait
        try:
            yield is_ours
        finally:
            if is_ours:
                self._call("pg_advisory_unlock", job_id)

    @contextmanager
    def lane(self, kind: str) -> Iterator[bool]:
        """Hold one of this machine's places for a kind of long work. Yield whether one was free.

        There are fewer places than workers, so a short task always finds a worker.
        """
        for number in range(settings.WORKERS):
            name = f"{kind} {number} on {socket.gethostname()} in {settings.DATA_DIR}"
            with self.on(name, wait=False) as is_ours:
                if is_ours:
                    yield True
                    return
        yield False

    def _call(self, function: str, job_id: UUID | str) -> bool:
        with self._connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}(hashtextextended(%s, 0))", [f"job {job_id}"])
            return bool(cursor.fetchone()[0])

    def close(self) -> None:
        self._connection.close()
