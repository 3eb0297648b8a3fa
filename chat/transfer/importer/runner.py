"""Reads a file into the database. Each record is saved with the position after it, so a crash
loses nothing and repeats nothing."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import IO
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F
from django.utils.translation import gettext_noop

from accounts.access import Actor, NotFound, ids_of
from chat.models import Import
from chat.transfer.formats import native, records
from chat.transfer.formats.detection import Reader
from chat.transfer.formats.records import Failure, Record, Unreadable
from chat.transfer.importer import chats, files, imports, meanwhile, memories, places, preview, undo
from memories.access import lock_writes
from memories.job_locks import JobLocks
from memories.masking import mask

logger = logging.getLogger(__name__)

Status = Import.Status
MOST_ATTEMPTS = 3
MOST_ERRORS = 1000  # that are listed; all are counted


class _Stop(Exception):
    """The import was undone or deleted meanwhile."""


def work(seconds: float = float("inf")) -> bool:
    """Import records for up to about `seconds`. Return True if nothing is left.

    With no limit, it waits for other workers.
    """
    deadline = time.monotonic() + seconds
    waiting = Import.objects.filter(status__in=Import.BUSY).exclude(
        stored=False, status__in=Import.NEEDS_ITS_FILE
    )
    with closing(JobLocks()) as locks:
        # The least advanced first, so that a huge import does not hold up small ones.
        for import_id in ids_of(waiting.order_by("position")):
            with locks.on(import_id, wait=seconds == float("inf")) as is_ours:
                if is_ours and waiting.filter(pk=import_id).update(attempts=F("attempts") + 1):
                    _advance(import_id, deadline)
            if time.monotonic() > deadline:
                return False
    return True


def _advance(import_id: UUID, deadline: float) -> None:
    job = Import.objects.select_related("space__owner", "space__project").get(pk=import_id)
    try:
        if job.status == Status.UNDOING:
            _undo(job, deadline)
        elif job.attempts > MOST_ATTEMPTS:
            _end(job, gettext_noop("The worker stopped each time that it came to the same place."))
        elif not default_storage.exists(job.file_name):
            _end(job, gettext_noop("The upload is gone. Import the file again to go on."))
        else:
            with default_storage.open(job.file_name) as file:
                _read(job, file, lambda: time.monotonic() < deadline)
    except _Stop:
        pass
    imports.delete_unneeded_files()


@contextmanager
def _saving(job: Import) -> Iterator[Actor]:
    actor = Actor(job.space.user)
    with transaction.atomic():
        lock_writes(actor)
        if not Import.objects.filter(pk=job.pk, status=job.status).exists():
            raise _Stop
        yield actor
        job.attempts = 0
        job.save()


def _undo(job: Import, deadline: float) -> None:
    while job.status == Status.UNDOING and time.monotonic() < deadline:
        with _saving(job) as actor:
            if undo.step(actor, job):
                job.status = Status.UNDONE


def read_here(job: Import, file: IO[bytes], show_progress: Callable[[], object]) -> None:
    """Import a file that was never uploaded, to its end and in this process."""
    try:
        _read(job, file, lambda: show_progress() or True)
    except _Stop:
        job.errors.append(gettext_noop("It was undone meanwhile."))
    except KeyboardInterrupt:
        job.refresh_from_db()
        _end(job, imports.INTERRUPTED)


def _read(job: Import, file: IO[bytes], go_on: Callable[[], object]) -> None:
    """Import records from the saved position, for as long as `go_on` returns true after each."""
    reader = Reader(file, pasted=job.pasted, user=job.user_id)
    try:
        if job.status == Status.READING:
            return _preview(job, reader)
        for record in islice(reader, job.position, None):
            if isinstance(record, records.SeveralUsers):
                names = ", ".join(record.names[:20])
                raise Unreadable(
                    gettext_noop(
                        "This holds the memories of: %(names)s. Say whose to import, with user_id."
                    )
                    % {"names": names}
                )
            with _saving(job) as actor:
                job.source = reader.source
                job.percent = int(100 * reader.upload.progress)
                _take(actor, job, record)
                job.position += 1
            if not go_on():
                return None
    except Unreadable as error:
        return _end(job, str(error))
    found_any = job.imported or job.skipped or job.warnings or reader.source == native.NAME
    return _end(job, "" if found_any else gettext_noop("Nothing in the file could be imported."))


def _end(job: Import, reason: str) -> None:
    with _saving(job):
        job.status = Status.FAILED if reason else Status.DONE
        job.percent = 100
        if reason and not any(reason in error for error in job.errors):
            job.errors.append(reason)


def _take(actor: Actor, job: Import, record: Record) -> None:
    if not isinstance(record, Failure):
        try:
            with transaction.atomic():
                return _store(actor, job, record)
        except (Unreadable, NotFound, PermissionDenied) as error:
            record = Failure(_label(record), str(error))
        except ValidationError as error:
            record = Failure(_label(record), " ".join(error.messages))
        except (OperationalError, InterfaceError):
            raise  # the database's fault, not the record's: it will be tried again
        except Exception as error:
            logger.exception("Import %s failed at record %s", job.pk, job.position)
            record = Failure(
                _label(record),
                gettext_noop("It could not be stored (%(cause)s).")
                % {"cause": type(error).__name__},
            )
    job.failed += 1
    if len(job.errors) < MOST_ERRORS:
        job.errors.append(str(record))
    return None


def _store(actor: Actor, job: Import, record: Record) -> None:
    match record:
        case records.Chat():
            is_new = chats.store(actor, job, record)
            job.chats = job.chats + is_new
            job.skipped = job.skipped + (not is_new)
        case records.Chain() | records.Note():
            if isinstance(record, records.Note):
                is_new = memories.store_note(actor, job, record)
            else:
                is_new = memories.store_chain(actor, job, record)
            job.memories = job.memories + is_new
            job.skipped = job.skipped + (not is_new)
        case records.Document():
            is_new = files.store(actor, job, record)
            job.files = job.files + is_new
            job.skipped = job.skipped + (not is_new)
        case records.Place():
            places.store_project(actor, job, record)
        case records.Choices():
            places.store_settings(actor, job, record)
        case records.Context():
            chats.store_context(actor, job, record)
        case records.Caution(text) if text not in job.warnings:
            job.warnings.append(text)


def _label(record: Record) -> str:
    match record:
        case records.Chat():
            return gettext_noop("The chat “%(title)s”") % {"title": record.title[:60] or "Untitled"}
        case records.Note() | records.Chain():
            return gettext_noop("The memory “%(content)s”") % {"content": mask(record.content)[:60]}
        case records.Document():
            return gettext_noop("The file “%(name)s”") % {"name": record.name[:60]}
        case records.Place():
            return gettext_noop("The project “%(name)s”") % {"name": record.name[:60]}
    return "A record"


def _preview(job: Import, reader: Reader) -> None:
    found = preview.of(
        reader,
        lambda: Import.objects.filter(pk=job.pk).update(percent=int(100 * reader.upload.progress)),
    )
    with _saving(job):
        job.status = Status.READY
        job.source = reader.source
        for name in ("samples", "errors"):
            forgotten = meanwhile.forgotten_in(job, found[name])
            found[name] = [line for line in found[name] if line not in forgotten]
        job.preview = found
