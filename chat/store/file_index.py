"""Keeps files' passages in the search index. A file leaves it at once, and enters it in a job.

A chat's files share the chat's thread, and a project's the project's, so a search can keep to
either, and a chat's local-only mark reaches them.
"""

from collections.abc import Iterator
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from accounts.access import ids_of
from chat import jobs
from chat.models import Attachment, FilePassage
from memories.llm import tokens
from memories.models import Source
from memories.privacy.masking import mask
from memories.search import index
from memories.search.passages import CHUNK_TOKENS, chunks

HEADER_TOKENS = 80


def add(file: Attachment) -> None:
    """Cut a file into passages and index them. The caller has locked the file's row."""
    if _is_searched(file):
        passages = FilePassage.objects.bulk_create(_passages(file), batch_size=1000)
        documents = [
            index.Document(
                passage.pk,
                mask(passage.content),
                file.created_at,
                by_user=False,
                local_only=file.is_withheld,
            )
            for passage in passages
        ]
        is_temporary = file.chat is not None and file.chat.temporary
        source = Source.TEMPORARY_FILE if is_temporary else Source.FILE
        index.add(file.space_id, source, documents, thread=_thread(file))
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


def _is_searched(file: Attachment) -> bool:
    if file.message and (file.message.is_hidden or file.message.replaced):
        return False
    return file.is_ready and file.place != Attachment.Place.DRAFT


def _thread(file: Attachment) -> UUID | None:
    if file.message:
        return file.message.conversation_id
    if file.place == Attachment.Place.PROJECT:
        return file.space.project_id
    return None


def _passages(file: Attachment) -> list[FilePassage]:
    is_a_table = file.kind in {Attachment.Kind.CSV, Attachment.Kind.EXCEL}
    cut = _rows if is_a_table else chunks
    parts = [
        (section, text) for section in file.sections(for_models=True) for text in cut(section.text)
    ]
    return [
        FilePassage(
            space_id=file.space_id,
            file=file,
            number=number,
            page=section.page,
            sheet=section.sheet,
            content=text,
        )
        for number, (section, text) in enumerate(parts)
    ]


def _rows(table: str) -> Iterator[str]:
    """Cut a table between rows. Each part repeats its header, or it would be bare numbers."""
    rows = [part for line in table.split("\n") for part in chunks(line, 2 * CHUNK_TOKENS)]
    header = rows[:1] if rows and tokens.count(rows[0]) <= HEADER_TOKENS else []
    part: list[str] = []
    room = CHUNK_TOKENS
    for row in rows[len(header) :]:
        if part and tokens.count(row) > room:
            yield "\n".join(header + part)
            part = []
            room = CHUNK_TOKENS
        part.append(row)
        room -= tokens.count(row)
    if rows:
        yield "\n".join(header + part)
