"""A list of erasures and revocations, by which a restore does not undo them.

It lies outside the database, and holds ids and keyed hashes but no text. A backup starts it.
"""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction

logger = logging.getLogger(__name__)

Entry = dict[str, Any]

_is_paused = ContextVar("journal is paused", default=False)


@contextmanager
def paused() -> Iterator[None]:
    """Note nothing meanwhile. An entry that was repeated would hit what a later backup holds."""
    token = _is_paused.set(True)
    try:
        yield
    finally:
        _is_paused.reset(token)


def note(kind: str, user_id: UUID | None, **details: object) -> None:
    """Add an entry once the transaction has been committed."""
    if settings.JOURNAL.exists() and not _is_paused.get():
        entry = {"kind": kind, "user": user_id, **details}
        transaction.on_commit(partial(_append_or_log, json.dumps(entry, default=_plain)))


def _plain(value: Any) -> object:
    return str(value) if isinstance(value, UUID) else list(value)


def _append_or_log(line: str) -> None:
    try:
        _append(line)
    except OSError as error:  # The erasure itself has been done.
        logger.error("Cannot write %s (%s). Make a new backup.", settings.JOURNAL, error.strerror)


def _append(line: str) -> None:
    descriptor = os.open(settings.JOURNAL, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    with os.fdopen(descriptor, "wb", buffering=0) as file:
        file.write(f"\n{line}".encode())  # A line that a crash cut short then spoils no other.
        os.fsync(descriptor)


def mark_backup() -> str:
    """Note that a backup begins, and return the mark by which it finds what came after."""
    mark = uuid4().hex
    settings.JOURNAL.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _append(json.dumps({"kind": "backup", "mark": mark}))
    return mark


def since(path: Path, mark: str) -> list[Entry] | None:
    """Return the entries after a backup's mark, or None if this is not that backup's journal."""
    entries: list[Entry] | None = None
    with suppress(OSError), path.open("rb") as lines:
        for line in lines:
            with suppress(ValueError):
                entry = json.loads(line)
                if entry["kind"] != "backup" and entries is not None:
                    entries.append(entry)
                elif entry.get("mark") == mark:
                    entries = []
    return entries
