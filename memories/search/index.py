"""Keeps the index in step with the texts. Words are searchable at commit; vectors follow."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Count, F, Max

from memories.models import Entry, Posting, Source, Statistics
from memories.search import essentials, sketches, vectors
from memories.search.terms import terms
from memories.search.traits import traits_of

# An entry's id is its thread's number, then its place in the thread. The first places are left
# empty, so that the neighbours of an entry never lie in another thread.
PLACE_BITS = 24
FIRST_PLACE = 16
ORDINARY_LENGTH = 40  # terms; only longer texts are scaled down, as BM25 does
MOST_SPEAKERS = 200


@dataclass(frozen=True)
class Document:
    ref: UUID
    text: str
    said_at: datetime
    speaker: str = ""
    by_user: bool = True
    local_only: bool = False
    situations: str = ""


@transaction.atomic
def add(
    space_id: int, source: Source, documents: Sequence[Document], thread: UUID | None = None
) -> None:
    """Index the documents as the next turns of `thread`, or of a new one."""
    if not documents:
        return
    statistics = _count_in(space_id, source, documents)
    first = _next_id(source, thread)
    entries = Entry.objects.bulk_create(
        Entry(
            id=first + n,
            space_id=space_id,
            source=source,
            thread=thread,
            traits=traits_of(document.text, statistics.speakers) | _essence(source, document),
            **vars(document),
        )
        for n, document in enumerate(documents)
    )
    columns = "entry_id, term, space_id, source, frequency"
    with (
        connection.cursor() as cursor,
        cursor.copy(f"COPY {Posting._meta.db_table} ({columns}) FROM STDIN") as copy,
    ):
        for entry in entries:
            for term, frequency in _frequencies(entry.text).items():
                copy.write_row((entry.id, term, space_id, int(source), frequency))
    transaction.on_commit(vectors.request_embedding)


@transaction.atomic
def remove(refs: Collection[UUID]) -> None:
    entries = Entry.objects.filter(ref__in=refs)
    for group in entries.values("space", "source").annotate(size=Count("id")):
        Statistics.objects.filter(space=group["space"], source=group["source"]).update(
            entries=F("entries") - group["size"]
        )
    ids = set(entries.values_list("id", flat=True))
    if not ids:
        return
    # A turn is embedded with the question before it, so the next vector holds a trace of this.
    following = {entry_id + 1 for entry_id in ids} - ids
    sketches.discard(ids | following)
    entries.only("id").delete()
    if Entry.objects.filter(id__in=following).update(embedder=0):
        transaction.on_commit(vectors.request_embedding)


@transaction.atomic
def set_situations(ref: UUID, situations: str) -> None:
    """Have a memory embedded again, with the situations in which it matters."""
    entry = Entry.objects.filter(ref=ref).first()
    if entry is None:
        return
    Statistics.objects.select_for_update().get(space=entry.space_id, source=entry.source)
    Entry.objects.filter(ref=ref).update(situations=situations, embedder=0)
    transaction.on_commit(vectors.request_embedding)


def _essence(source: Source, document: Document) -> int:
    if source == Source.MEMORY:
        return int(essentials.of_a_memory(document.text))
    if source == Source.MESSAGE and document.by_user:
        return int(essentials.of_a_message(document.text))
    return 0


def _count_in(space_id: int, source: Source, documents: Sequence[Document]) -> Statistics:
    """Add the documents to the statistics, whose row is the lock under which ids are handed out."""
    rows = Statistics.objects.select_for_update()
    statistics, _ = rows.get_or_create(space_id=space_id, source=source)
    statistics.entries += len(documents)
    statistics.latest = max(filter(None, [statistics.latest, *(d.said_at for d in documents)]))
    speakers = [*statistics.speakers, *(document.speaker for document in documents)]
    statistics.speakers = list(dict.fromkeys(filter(None, speakers)))[-MOST_SPEAKERS:]
    statistics.save()
    return statistics


def _next_id(source: Source, thread: UUID | None) -> int:
    if thread:
        last = Entry.objects.filter(thread=thread, source=source).aggregate(id=Max("id"))["id"]
        if last:
            return int(last) + 1
    with connection.cursor() as cursor:
        cursor.execute("SELECT nextval(pg_get_serial_sequence(%s, 'id'))", [Entry._meta.db_table])
        return int(cursor.fetchone()[0] << PLACE_BITS) + FIRST_PLACE


def _frequencies(text: str) -> dict[str, float]:
    found = terms(text)
    scale = max(1, 0.25 + 0.75 * len(found) / ORDINARY_LENGTH)
    return {term: count / scale for term, count in Counter(found).items()}
