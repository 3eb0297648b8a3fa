"""Has the database, embedded or not, ready for a command."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection, connections
from django.db.migrations.executor import MigrationExecutor

from memoryhub.runtime.errors import StartupError, first_line

logger = logging.getLogger(__name__)

OLDEST_POSTGRES = 15  # for NULLS NOT DISTINCT
OLDEST_PGVECTOR = (0, 7)  # for halfvec


@contextmanager
def running() -> Iterator[None]:
    embedded = settings.EMBEDDED_POSTGRES
    with embedded.running() if embedded else nullcontext():
        try:
            yield
        finally:
            connections.close_all()


@contextmanager
def migrated() -> Iterator[None]:
    with running():
        _migrate()
        yield


def connect() -> None:
    try:
        connection.ensure_connection()
    except (DatabaseError, ImproperlyConfigured) as error:
        raise StartupError(
            f"Cannot reach the database ({first_line(error)}). "
            "Check DATABASE_URL, or unset it to use the embedded one."
        ) from error
    if not settings.EMBEDDED_POSTGRES and _shares_sessions():
        raise StartupError(
            "DATABASE_URL names a connection pooler in transaction mode, through which locks "
            "cannot work. Connect to PostgreSQL itself, or put the pooler in session mode."
        )


def _shares_sessions() -> bool:
    """Tell whether two connections meet the same server process, or one meets several."""
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as other:
        seen = [(_server_process(connection), _server_process(other)) for _ in range(3)]
    return len(set(seen)) > 1 or seen[0][0] == seen[0][1]


def _server_process(through: Any) -> int:
    with through.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()")
        return int(cursor.fetchone()[0])


def _migrate() -> None:
    connect()
    with connection.cursor() as cursor:
        # Held until the connection closes, so that two commands never migrate at once.
        cursor.execute("SELECT pg_try_advisory_lock(hashtext('memoryhub.migrate'))")
        if not cursor.fetchone()[0]:
            logger.info("Waiting for another command, which is preparing the database")
            cursor.execute("SELECT pg_advisory_lock(hashtext('memoryhub.migrate'))")
    try:
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            check_server()
            logger.info("Preparing the database")
            call_command("migrate", interactive=False, verbosity=0)
    finally:
        connection.close()


def check_server() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('server_version_num')::int / 10000")
        if (major := cursor.fetchone()[0]) < OLDEST_POSTGRES:
            raise StartupError(f"PostgreSQL {major} is too old. Use {OLDEST_POSTGRES} or later.")
        try:
            cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
        except DatabaseError as error:
            raise StartupError(
                f"The database lacks pgvector ({first_line(error)}). Install it on that server, "
                "and have a superuser run CREATE EXTENSION vector."
            ) from error
        cursor.execute("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
        version = cursor.fetchone()[0]
    if tuple(map(int, version.split(".")[:2])) < OLDEST_PGVECTOR:
        raise StartupError(f"pgvector {version} is too old. Upgrade it to 0.7 or later.")
