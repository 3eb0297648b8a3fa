"""Checks a site, and names the fix for each fault."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Literal

from django.conf import settings
from django.core import mail
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django_q.models import OrmQ, Schedule

from chat.models import Job
from chat.tools import registry
from memories.connections import encryption, selection
from memories.llm import probe
from memories.llm.connection import Connection, Endpoint, ModelError
from memories.llm.prompt import Spent
from memories.models import ModelConnection
from memoryhub import schedules
from memoryhub.runtime.database import key_fingerprint, startup
from memoryhub.runtime.errors import StartupError, first_line
from memoryhub.runtime.processes import site

LEAST_DISK = 1_000_000_000
WORKER_LATE = timedelta(minutes=3)
LONGEST_QUEUE = 100


@dataclass(frozen=True)
class Finding:
    verdict: Literal["ok", "note", "FAULT"]
    part: str
    text: str

    def __str__(self) -> str:
        return f"{self.verdict:<6}{self.part}: {self.text}"


def examine() -> Iterator[Finding]:
    yield from _folders()
    yield from _mail()
    with ExitStack() as stack:
        try:
            stack.enter_context(startup.running())
            startup.connect()
            startup.check_server()
        except StartupError as error:
            yield Finding("FAULT", "Database", str(error))
            yield from _models([selection.own_connection()])
            return
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            yield Finding("note", "Database", "It is new or behind. `memoryhub serve` migrates it.")
            yield from _models([selection.own_connection()])
            return
        yield Finding("ok", "Database", "It answers, has pgvector, and is up to date.")
        yield from _stored_keys()
        yield from _models(selection.offered())
        yield from _queue()


def _folders() -> Iterator[Finding]:
    free = shutil.disk_usage(settings.DATA_DIR).free
    if free < LEAST_DISK:
        yield Finding("FAULT", "Disk", f"Under 1 GB is free. Make room for {settings.DATA_DIR}.")
    else:
        yield Finding("ok", "Disk", f"{free // 10**9:,} GB is free.")
    uploads = Path(settings.MEDIA_ROOT).absolute()
    nearest = next(folder for folder in (uploads, *uploads.parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        yield Finding(
            "FAULT", "Uploads", f"Cannot write to {uploads}. Change MEMORYHUB_UPLOAD_DIR."
        )


def _mail() -> Iterator[Finding]:
    if not settings.HAS_MAIL_SERVER:
        return
    try:
        with mail.get_connection():
            yield Finding("ok", "Mail", "The server answers.")
    except OSError as error:
        yield Finding("FAULT", "Mail", f"{first_line(error)}. Check MEMORYHUB_EMAIL_URL.")


def _stored_keys() -> Iterator[Finding]:
    if key_fingerprint.differs():
        text = "The site was last started with another. Set MEMORYHUB_SECRET_KEY to that one."
        yield Finding("FAULT", "Secret key", text)
    for row in ModelConnection.objects.exclude(sealed_key=""):
        if not encryption.decrypt(row.sealed_key):
            fix = "Restore MEMORYHUB_SECRET_KEY, or enter the key again under Settings → Models."
            yield Finding("FAULT", row.name, f"Its key was stored under another secret key. {fix}")


def _models(connections: list[Connection]) -> Iterator[Finding]:
    for one in connections:
        part = f"Chat model {one.label}"
        yield _not_ready(part, one.endpoint) or _chat_model(part, one)
    if embedder := settings.EMBEDDER:
        yield _not_ready("Search model", embedder) or _search_model(embedder)


def _not_ready(part: str, endpoint: Endpoint) -> Finding | None:
    status = endpoint.status()
    if status.ready:
        return None
    return Finding("FAULT" if status.state == "failed" else "note", part, str(status))


def _chat_model(part: str, chat_model: Connection) -> Finding:
    try:
        probe.take_a_turn(chat_model, "Say yes.", Spent(), registry.for_a_trial())
    except ModelError as error:
        return Finding("FAULT", part, error.for_an_admin)
    return Finding("ok", part, "It answers.")


def _search_model(embedder: Endpoint) -> Finding:
    result = probe.embed_a_batch(embedder)
    if result.passed:
        return Finding("ok", "Search model", "It answers.")
    fix = "Check the MEMORYHUB_EMBED_ variables. Search goes by words meanwhile."
    return Finding("FAULT", "Search model", f"{result.detail} {fix}")


def _queue() -> Iterator[Finding]:
    late = schedules.overdue_by()
    if settings.EMBEDDED_POSTGRES and not site.is_serving():
        yield Finding("note", "Queue", "The site is not running. `memoryhub serve` starts it.")
    elif late is None or late > WORKER_LATE:
        if settings.EMBEDDED_POSTGRES:
            fix = "Start the site again, without --only."
        else:
            fix = "Run `memoryhub serve --only worker`, on a data folder of its own."
        yield Finding("FAULT", "Queue", f"No worker is running. {fix}")
    elif not Schedule.objects.exclude(task=None).exists():
        yield Finding("note", "Queue", "No worker has taken a job yet. Ask again in three minutes.")
    elif (waiting := OrmQ.objects.count()) > LONGEST_QUEUE:
        yield Finding("FAULT", "Queue", f"{waiting:,} tasks are waiting. Raise MEMORYHUB_WORKERS.")
    else:
        yield Finding("ok", "Queue", "A worker has taken jobs in the last few minutes.")
    failed = Job.objects.filter(state=Job.State.FAILED).order_by("-finished_at")
    if latest := failed.first():
        text = f"{failed.count():,} failed. {latest.error} `memoryhub run-jobs` tries them again."
        yield Finding("FAULT", "Jobs", text)
