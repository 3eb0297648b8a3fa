"""Keeps files' passages in the search index. A file leaves it at once, and enters it in a job.

A chat's files share the chat's thread, and a project's the project's, so a search can keep to
either, and a chat's local-only mark reaches them.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from uuid import UUID

from django.db import transaction
from django.db.models import Max, QuerySet

from accounts.access import ids_of
from chat import jobs
from chat.models import Attachment, FilePassage
from memories.llm import tokens
from memories.models import Source
from memories.privacy.masking import mask
from memories.search import index
from memories.search.passages import CHUNK_TOKENS, chunks

HEADER_TOKENS = 80
AT_ONCE = 100  # passages


def add_some(file: Attachment, passages: Sequence[FilePassage]) -> None:
    """Index the next of a file's passages. The caller has locked the file's row."""
    done = file.passages.aggregate(last=Max("number", default=-1))["last"] + 1
    if batch := passages[done : done + AT_ONCE]:
        for passage in batch:
            passage.space_id = file.space_id
        FilePassage.objects.bulk_create(batch)
        documents = [
            index.Document(
                passage.pk,
                mask(passage.content),
                file.created_at,
                by_user=False,
                local_only=file.is_withheld,
            )
            for passage in batch
        ]
        is_temporary = file.chat is not None and file.chat.temporary
        source = Source.TEMPORARY_FILE if is_temporary else Source.FILE
        index.add(file.space_id, source, documents, thread=_thread(file))
    if done + AT_ONCE >= len(passages):
        Attachment.objects.filter(pk=file.pk).update(is_indexed=True)


def remove(files: QuerySet[Attachment]) -> None:
    passages = FilePassage.objects.filter(file__in=files.values("pk"))
    if ids := ids_of(passages):
        index.remove(ids)
        passages.only("pk").delete()


def renew(files: QuerySet[Attachment]) -> None:
    """Have files indexed afresh, because their text, their place or their message has changed."""
    remove(files)
    if files.update(is_indexed=False):
        request_work()


def request_work() -> None:
    transaction.on_commit(jobs.wake_for_bulk_work)


def is_searched(file: Attachment) -> bool:
    if file.message and (file.message.is_hidden or file.message.replaced):
        return False
    return file.is_ready and file.place != Attachment.Place.DRAFT


def _thread(file: Attachment) -> UUID | None:
    if file.message:
        return file.message.conversation_id
    if file.place == Attachment.Place.PROJECT:
        return file.space.project_id
    return None


def passages_of(file: Attachment) -> Iterator[FilePassage]:
    is_a_table = file.kind in {Attachment.Kind.CSV, Attachment.Kind.EXCEL}
    cut = _rows if is_a_table else chunks
    sections = file.sections(for_models=True) if is_searched(file) else []
    parts = ((section, text) for section in sections for text in cut(section.text))
    for number, (section, text) in enumerate(parts):
        yield FilePassage(
            file_id=file.pk, number=number, page=section.page, sheet=section.sheet, content=text
        )


def _rows(table: str) -> Iterator[str]:
    """Cut a table between rows. Each part repeats its header, or it would be bare numbers."""
    rows = (part for line in table.split("\n") for part in chunks(line, 2 * CHUNK_TOKENS))
    if (first := next(rows, None)) is None:
        return
    header = [first] if tokens.count(first) <= HEADER_TOKENS else []
    part: list[str] = []
    room = CHUNK_TOKENS
    for row in rows if header else chain([first], rows):
        if part and tokens.count(row) > room:
            yield "\n".join(header + part)
            part = []
            room = CHUNK_TOKENS
        part.append(row)
        room -= tokens.count(row)
    yield "\n".join(header + part)
