"""The job that reads documents and indexes files, in steps that hold their owner's lock briefly.

Each step can be done twice with no harm. So a reply that needs a file does them itself, and never
waits for a busy worker.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from accounts.access import Actor
from accounts.common.text import storable
from chat.documents import sandbox
from chat.documents.limits import Unreadable
from chat.documents.sandbox import WAITING, Reading
from chat.models import PAGE_BREAK, Attachment, FileData, FilePassage
from chat.privacy import file_passages, local_only
from chat.privacy.finding.restatements import any_in
from chat.store import file_index
from memories.access import lock_writes
from memories.models import Space

Status = Attachment.Status
Outcome = sandbox.Document | Unreadable

MOST_READERS = 3  # in one process, each for another user

_reading_for: set[UUID | None] = set()
_admitting = threading.Lock()


def waiting() -> QuerySet[Attachment]:
    files = Attachment.objects.filter(is_indexed=False, space__is_erased=False)
    return files.order_by("-created_at")


def steps(file_id: UUID) -> Iterator[object]:
    """Read and index a file. A step that is `WAITING` has done nothing."""
    unread = FileData.objects.filter(file=file_id, file__status=Status.READING)
    for owner_id in unread.values_list("file__space__owner", flat=True):
        while not _admit(owner_id):
            yield WAITING
        try:
            for kind, data in unread.values_list("file__kind", "content"):
                _finish(file_id, (yield from _outcome(kind, bytes(data))))
        finally:
            _reading_for.discard(owner_id)
    yield from _index(file_id)


def _admit(owner_id: UUID | None) -> bool:
    with _admitting:
        if owner_id in _reading_for or len(_reading_for) >= MOST_READERS:
            return False
        _reading_for.add(owner_id)
        return True


def _outcome(kind: str, data: bytes) -> Reading[Outcome]:
    try:
        return (yield from sandbox.reading(kind, data))
    except Unreadable as error:
        return error


def _finish(file_id: UUID, outcome: Outcome) -> None:
    with _locked(file_id) as file:
        if file and file.status == Status.READING:
            store(file, outcome)
            FileData.objects.filter(file=file).only("pk").delete()


def recognise(file_id: UUID) -> None:
    """Store the text that is in a picture, for a model that cannot see it."""
    unread = FileData.objects.filter(file=file_id, file__is_recognised=False)
    for data in unread.values_list("content", flat=True):
        text = sandbox.recognise(bytes(data))
        with _locked(file_id) as file:
            if file and not file.is_recognised:
                file.is_recognised = True
                store(file, sandbox.Document([text], has_pages=False))
                file_index.renew(Attachment.objects.filter(pk=file_id))


def _rows(file_id: UUID) -> QuerySet[Attachment]:
    rows = Attachment.objects.filter(pk=file_id, space__is_erased=False)
    return rows.select_related("space", "message__conversation")


@contextmanager
def _locked(file_id: UUID) -> Iterator[Attachment | None]:
    rows = _rows(file_id)
    space = Space.objects.filter(pk__in=rows.values("space")).select_related("owner").first()
    with transaction.atomic():
        if space and space.owner:
            lock_writes(Actor(space.owner))
        yield rows.select_for_update(of=["self"]).first()


def store(file: Attachment, outcome: Outcome) -> None:
    """Keep what was read of a file. The caller has locked its row."""
    file.is_outdated = False
    if isinstance(outcome, Unreadable):
        file.status = Status.FAILED
        file.problem = outcome.problem
    else:
        file.status = Status.READY
        file.problem = ""
        file.text = storable(PAGE_BREAK.join(outcome.sections))
        file.pages = len(outcome.sections) if outcome.has_pages else None
        if file.space.owner_id:
            forgotten = file_passages.stating_the_forgotten(
                file.space.owner_id, file.text, since=file.created_at
            )
            file.withheld = sorted({*forgotten, *(s for s in file.withheld if s in file.text)})
    file.save()


def _index(file_id: UUID) -> Iterator[None]:
    """Cut a file into passages with no lock held, and store them while its text is unchanged."""
    cut_from: tuple[object, ...] = ()
    passages: list[FilePassage] = []
    while True:
        with _locked(file_id) as file:
            if file is None or file.is_indexed or file.status == Status.READING:
                return
            wording = (file.text, file.withheld, file_index.is_searched(file))
            if wording == cut_from:
                file_index.add_some(file, passages)
            else:
                _mark_if_private(file)
        yield
        if wording != cut_from:
            cut_from = wording
            passages = []
            for passage in file_index.passages_of(file):
                passages.append(passage)
                if len(passages) % file_index.AT_ONCE == 0:
                    yield


def _mark_if_private(file: Attachment) -> None:
    """Keep a file that no chat holds to local models, if it states a memory that is kept so."""
    if file.space.owner_id is None or file.place in {file.Place.MESSAGE, file.Place.DRAFT}:
        return
    if any_in(local_only.statements_of(file.space.owner_id), file.text):
        file.local_only = True
        file.save(update_fields=["local_only"])
