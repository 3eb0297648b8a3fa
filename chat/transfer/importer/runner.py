"""Reads a file into the database. Each record is saved with the position after it, so a crash
loses nothing and repeats nothing."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, QuerySet

from accounts.access import Actor, NotFound
from accounts.common import locks, phrases
from accounts.common.phrases import Phrase
from accounts.common.text import storable
from accounts.limits.caps import CapReached
from chat.models import Import
from chat.transfer.formats import native, records
from chat.transfer.formats.detection import Reader
from chat.transfer.formats.left_out import Left
from chat.transfer.formats.records import Failure, Record, Unreadable
from chat.transfer.importer import (
    chats,
    files,
    imports,
    meanwhile,
    memories,
    places,
    preview,
    reminders,
    undo,
)
from memories.access import lock_writes
from memories.privacy.masking import mask

logger = logging.getLogger(__name__)

Status = Import.Status
MOST_ATTEMPTS = 3
MOST_ERRORS = 1000  # that are listed; all are counted
MOST_NAMED = 100  # of a zip's files that were not read
REPORTED_EVERY = 50  # records, while a preview is made
_COUNTED = (records.Chat, records.Chain, records.Note, records.Document)
_TALLIES = ["chats", "messages", "memories", "files", "skipped", "warnings", "settings_filled"]


class _Stop(Exception):
    """The import was undone or deleted meanwhile."""


def waiting() -> QuerySet[Import]:
    """List the imports with work to do, the least advanced first, so that a small one is quick."""
    busy = Import.objects.filter(status__in=Import.BUSY, space__is_erased=False)
    return busy.exclude(stored=False, status__in=Import.NEEDS_ITS_FILE).order_by("position")


def steps(import_id: UUID) -> Iterator[None]:
    """Take an import to its end, from wherever it had got to. The caller holds its job's lock."""
    row = waiting().filter(pk=import_id)
    row.update(attempts=F("attempts") + 1)
    job = row.select_related("space__owner", "space__project").first()
    if job is None:
        return
    with suppress(_Stop):
        if job.status == Status.UNDOING:
            while job.status == Status.UNDOING:
                yield from _save(job, _undo)
        elif job.attempts > MOST_ATTEMPTS:
            reason = Phrase(
                "import.stuck", "The worker stopped each time that it came to the same place."
            )
            yield from _end(job, reason)
        elif not default_storage.exists(job.file_name):
            yield from _end(
                job,
                Phrase("import.upload_gone", "The upload is gone. Import the file again to go on."),
            )
        else:
            with default_storage.open(job.file_name) as file:
                yield from _read(job, file)
    imports.delete_unneeded_files()


def _save(job: Import, change: Callable[[Actor, Import], object]) -> Iterator[None]:
    """Make a change under the owner's lock. While that is taken, give others their turn."""
    actor = Actor(job.space.user)
    is_saved = False
    while not is_saved:
        try:
            with transaction.atomic():
                lock_writes(actor)
                unchanged = Import.objects.filter(pk=job.pk, status=job.status)
                if not unchanged.filter(space__is_erased=False).exists():
                    raise _Stop
                change(actor, job)
                job.attempts = 0
                job.save()
            is_saved = True
        except OperationalError as error:
            if not locks.is_busy(error):
                raise
            job.refresh_from_db(fields=_TALLIES)
        yield


def _undo(actor: Actor, job: Import) -> None:
    if undo.step(actor, job):
        job.status = Status.UNDONE


def read_here(job: Import, file: IO[bytes], show_progress: Callable[[], object]) -> None:
    """Import a file that was never uploaded, to its end and in this process."""
    try:
        for _ in _read(job, file):
            show_progress()
    except _Stop:
        job.errors.append(Phrase("import.undone", "It was undone meanwhile."))
    except KeyboardInterrupt:
        job.refresh_from_db()
        list(_end(job, imports.INTERRUPTED))


def _read(job: Import, file: IO[bytes]) -> Iterator[None]:
    """Import records from the saved position on."""
    reader = Reader(file, pasted=job.pasted, user=job.user_id)
    numbered = enumerate(reader)
    holds_any = False
    answered: set[bool] = set()
    unfitted = 0
    try:
        if job.status == Status.READING:
            yield from _preview(job, reader)
            return
        for number, record in numbered:
            holds_any = holds_any or _has_content(record)
            if isinstance(record, records.Chat) and record.messages:
                answered.add(record.is_answered)
            if isinstance(record, records.SeveralUsers):
                raise Unreadable(
                    Phrase(
                        "import.several_users",
                        "This holds the memories of: %(names)s. Say whose to import, with user_id.",
                        names=", ".join(record.names[:20]),
                    )
                )
            if number < job.position:
                yield
                continue
            job.source = reader.source
            job.percent = int(100 * reader.upload.progress)
            yield from _save(job, partial(_advance, record))
    except Unreadable as error:
        reason = str(error)
    except CapReached as error:
        advice = Phrase(
            "import.no_room", "Once there is room, import the file again to get the rest."
        )
        reason = phrases.sentences(error.messages[0], advice)
        unfitted = 1
        with suppress(Unreadable):
            for _, record in numbered:
                unfitted += isinstance(record, _COUNTED)
                yield
    else:
        found_any = holds_any and (job.imported or job.skipped or not job.failed)
        is_a_success = found_any or reader.source == native.NAME
        reason = (
            ""
            if is_a_success
            else Phrase("import.all_failed", "Nothing in the file could be imported.")
        )
    if answered == {False} and reader.source != native.NAME:
        job.warnings.append(records.UNANSWERED.text)
    _note_what_is_left_out(job, reader)
    if unfitted:
        job.left_out[Left.NO_ROOM] = unfitted
    yield from _end(job, reason)


def _has_content(record: Record) -> bool:
    if isinstance(record, records.Chat):
        return bool(record.messages)
    return not isinstance(record, Failure | records.Caution)


def _note_what_is_left_out(job: Import, reader: Reader) -> None:
    job.left_out = reader.left_out
    job.unread_files = [storable(name)[-200:] for name in reader.upload.unread[:MOST_NAMED]]


def _advance(record: Record, actor: Actor, job: Import) -> None:
    _take(actor, job, record)
    job.position += 1


def _end(job: Import, reason: str) -> Iterator[None]:
    def end(actor: Actor, job: Import) -> None:
        job.status = Status.FAILED if reason else Status.DONE
        job.percent = 100
        if reason and not any(reason in error for error in job.errors):
            job.errors.append(reason)

    return _save(job, end)


def _take(actor: Actor, job: Import, record: Record) -> None:
    if not isinstance(record, Failure):
        try:
            with transaction.atomic():
                return _store(actor, job, record)
        except (Unreadable, NotFound, PermissionDenied) as error:
            record = Failure(_label(record), str(error))
        except CapReached:
            raise  # Nothing after it would fit either.
        except ValidationError as error:
            record = Failure(_label(record), phrases.sentences(*error.messages))
        except (OperationalError, InterfaceError):
            raise  # the database's fault, not the record's: it will be tried again
        except Exception as error:
            logger.exception("Import %s failed at record %s", job.pk, job.position)
            record = Failure(
                _label(record),
                Phrase(
                    "import.not_stored",
                    "It could not be stored (%(cause)s).",
                    cause=type(error).__name__,
                ),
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
        case records.Alarm():
            job.skipped = job.skipped + (not reminders.store(actor, job, record))
        case records.Topic():
            memories.store_subject(actor, job, record)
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
            return Phrase(
                "import.chat", "The chat “%(title)s”", title=record.title[:60] or "Untitled"
            )
        case records.Note() | records.Chain():
            return Phrase(
                "import.memory", "The memory “%(content)s”", content=mask(record.content)[:60]
            )
        case records.Document():
            return Phrase("import.file", "The file “%(name)s”", name=record.name[:60])
        case records.Place():
            return Phrase("import.project", "The project “%(name)s”", name=record.name[:60])
    return "A record"


def _preview(job: Import, reader: Reader) -> Iterator[None]:
    seen = preview.Preview()
    for number, record in enumerate(reader, start=1):
        seen.add(record)
        if number % REPORTED_EVERY == 0:
            Import.objects.filter(pk=job.pk).update(percent=int(100 * reader.upload.progress))
            yield
    found = seen.result(reader.source)

    def show(actor: Actor, job: Import) -> None:
        job.status = Status.READY
        job.source = reader.source
        _note_what_is_left_out(job, reader)
        for name in ("samples", "errors"):
            forgotten = meanwhile.forgotten_in(job, found[name])
            found[name] = [line for line in found[name] if line not in forgotten]
        job.preview = found

    yield from _save(job, show)
