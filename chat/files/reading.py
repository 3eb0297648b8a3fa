"""The job that reads documents and indexes files.

Each step can be done twice with no harm. So a reply that needs a file does them itself, and never
waits for a busy worker.
"""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from accounts.access import Actor
from accounts.common.text import storable
from chat.documents import sandbox
from chat.documents.limits import Unreadable
from chat.models import PAGE_BREAK, Attachment, FileData
from chat.privacy import file_passages, local_only
from chat.privacy.finding.restatements import any_in
from chat.store import file_index
from memories.access import lock_writes
from memories.models import Space

Status = Attachment.Status
Outcome = sandbox.Document | Unreadable

_for_replies = ThreadPoolExecutor(2)


def waiting() -> QuerySet[Attachment]:
    files = Attachment.objects.filter(is_indexed=False, space__is_erased=False)
    return files.order_by("-created_at")


def steps(file_id: UUID) -> Iterator[None]:
    unread = fetch_unread(file_id)
    finish(file_id, extract(*unread) if unread else None)
    yield


def fetch_unread(file_id: UUID) -> tuple[str, bytes] | None:
    unread = FileData.objects.filter(file=file_id, file__status=Status.READING)
    row = unread.values_list("file__kind", "content").first()
    if row is None:
        return None
    return row[0], bytes(row[1])


def extract(kind: str, data: bytes) -> Outcome:
    try:
        return sandbox.read_document(kind, data)
    except Unreadable as error:
        return error


async def extract_for_a_reply(kind: str, data: bytes) -> Outcome:
    return await asyncio.get_running_loop().run_in_executor(_for_replies, extract, kind, data)


def finish(file_id: UUID, outcome: Outcome | None) -> str:
    """Store what was read of a file, and index it. Return why it could not be read, or ""."""
    with _locked(file_id) as file:
        if file is None:
            return ""
        if outcome and file.status == Status.READING:
            _store(file, outcome)
        if file.status != Status.READING and not file.is_indexed:
            _mark_if_private(file)
            file_index.add(file)
        return file.error


@contextmanager
def _locked(file_id: UUID) -> Iterator[Attachment | None]:
    rows = Attachment.objects.filter(pk=file_id, space__is_erased=False)
    space = Space.objects.filter(pk__in=rows.values("space")).select_related("owner").first()
    with transaction.atomic():
        if space and space.owner:
            lock_writes(Actor(space.owner))
        rows = rows.select_related("space", "message__conversation")
        yield rows.select_for_update(of=["self"]).first()


def _store(file: Attachment, outcome: Outcome) -> None:
    if isinstance(outcome, Unreadable):
        file.status = Status.FAILED
        file.problem = outcome.problem
    else:
        file.status = Status.READY
        file.text = storable(PAGE_BREAK.join(outcome.sections))
        file.pages = len(outcome.sections) if outcome.has_pages else None
        if file.space.owner_id:
            file.withheld = file_passages.stating_the_forgotten(
                file.space.owner_id, file.text, since=file.created_at
            )
    file.save(update_fields=["status", "problem", "text", "withheld", "pages"])
    FileData.objects.filter(file=file).only("pk").delete()


def _mark_if_private(file: Attachment) -> None:
    """Keep a file that no chat holds to local models, if it states a memory that is kept so."""
    if file.space.owner_id is None or file.place in {file.Place.MESSAGE, file.Place.DRAFT}:
        return
    if any_in(local_only.statements_of(file.space.owner_id), file.text):
        file.local_only = True
        file.save(update_fields=["local_only"])
