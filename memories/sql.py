"""Runs the few statements on a search's hot path."""

from collections.abc import Mapping
from itertools import product
from typing import Any, TypeVar

import psycopg
from django.db import connection
from django.db.models import Model
from pgvector import HalfVector

from accounts.common import phrases
from accounts.common.translation import PhraseField

Row = TypeVar("Row", bound=Model)


class _HalfVectorDumper(psycopg.adapt.Dumper):
    """It names no type, since each database numbers pgvector's anew. The statement casts it."""

    format = psycopg.pq.Format.BINARY

    def dump(self, obj: HalfVector) -> bytes:
        return obj.to_binary()


def fetch(statement: str, values: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """Run a statement in binary, and prepared where the connection allows it. Return its rows.

    Building, planning and parsing these as ORM queries took longer than running them.
    """
    connection.ensure_connection()
    # Django's own cursors bind on the client, which rules out both. Its wrapper takes any cursor,
    # and is what query counts, the debug log and execute wrappers see.
    with connection.wrap_database_errors:
        binary = psycopg.Cursor(connection.connection)
    binary.format = psycopg.pq.Format.BINARY
    if "vector" in values:
        binary.adapters.register_dumper(HalfVector, _HalfVectorDumper)
    wrap = connection.make_debug_cursor if connection.queries_logged else connection.make_cursor
    with wrap(binary) as cursor:  # type: ignore[arg-type]
        cursor.execute(statement, values)
        found: list[tuple[Any, ...]] = cursor.fetchall()
    if connection.queries_logged:  # The cursor keeps no text of a prepared statement.
        connection.queries_log[-1]["sql"] = statement
    return found


def rows(model: type[Row], condition: str, **values: Any) -> list[Row]:
    """Return the model's rows that meet an SQL condition."""
    fields = model._meta.concrete_fields
    columns = ", ".join(f'"{field.column}"' for field in fields)
    found = fetch(f"SELECT {columns} FROM {model._meta.db_table} WHERE {condition}", values)
    names = [field.attname for field in fields]
    worded = [field.attname for field in fields if isinstance(field, PhraseField)]
    loaded = [model.from_db(connection.alias, names, row) for row in found]
    for row, name in product(loaded, worded):
        setattr(row, name, phrases.from_json(getattr(row, name)))
    return loaded
