"""Has the database, embedded or not, ready for a command."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, connection, connections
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


def _migrate() -> None:
    connect()
    with connection.cursor() as cursor:
        # Held until the connection closes, so that two commands never migrate at once.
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
