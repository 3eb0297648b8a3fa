"""Embeds, in the background, every entry that the current embedder has not seen."""

import time
from collections import Counter
from collections.abc import Sequence

from django.core.cache import cache
from django.db import transaction
from django.db.models import Q, QuerySet
from django_q.tasks import async_task

from accounts.usage import Purpose
from memories.connections.selection import charge
from memories.llm import tokens
from memories.llm.embedding import Vectors
from memories.llm.prompt import Spent
from memories.models import Space
from memories.search import sketches
from memories.search.embedder import Embedder, embedder_audience, site_embedder
from memories.search.models import Entry, Source, Statistics, Vector
from memories.search.pieces import Piece, pieces_of

ENTRIES_AT_ONCE = 64
QUEUED = "embedding-is-queued"


def request_embedding() -> None:
    """Queue the job, unless it is waiting already."""
    # `add` alone learns that it is there from a failed INSERT, which PostgreSQL logs.
    if not cache.get(QUEUED) and cache.add(QUEUED, True, timeout=60):
        async_task("memories.tasks.embed")


def embed_pending(seconds: float = float("inf")) -> bool:
    """Embed the newest entries for up to about `seconds`. Return True if nothing is left."""
    cache.delete(QUEUED)
    embedder = site_embedder()
    deadline = time.monotonic() + seconds
    while entries := list(pending(embedder).order_by("-embedder", "-id")[:ENTRIES_AT_ONCE]):
        _embed(embedder, entries)
        if time.monotonic() > deadline:
            return False
    return True


def pending(embedder: Embedder) -> QuerySet[Entry]:
    # Two ranges, because an index cannot serve "not equal".
    return embeddable().filter(Q(embedder__lt=embedder.key) | Q(embedder__gt=embedder.key))


def embeddable() -> QuerySet[Entry]:
    audience = embedder_audience()
    entries = Entry.objects.filter(audience.filter(), audience.filter("space__project__"))
    if audience.sees_local_only:
        return entries
    # A file that has no chat yet may be meant for one that is for local models only.
    return entries.exclude(source=Source.FILE, thread=None)


def _embed(embedder: Embedder, entries: Sequence[Entry]) -> None:
    before = _turns_before(entries)
    pieces = [piece for entry in entries for piece in pieces_of(entry, before.get(entry.id, ""))]
    texts = list(dict.fromkeys(piece.text for piece in pieces))
    values = dict(zip(texts, embedder.embed(texts), strict=True)) if texts else {}
    if not embedder.endpoint.status_file:
        _charge(embedder, pieces)
    made = [to_vector(embedder, piece, values[piece.text]) for piece in pieces]
    for space_id, source in {(entry.space_id, entry.source) for entry in entries}:
        shelf = [e for e in entries if (e.space_id, e.source) == (space_id, source)]
        with transaction.atomic():
            Statistics.objects.select_for_update().filter(space=space_id, source=source).first()
            intact = _unchanged(shelf, before)
            sketches.discard(intact)
            if kept := [vector for vector in made if vector.entry_id in intact]:
                sketches.store(kept, space_id, source, kept[0].embedder)
            Entry.objects.filter(id__in=intact).update(embedder=embedder.key)


def _charge(embedder: Embedder, pieces: Sequence[Piece]) -> None:
    read: Counter[int] = Counter()
    for piece in pieces:
        read[piece.entry.space_id] += tokens.count(piece.text)
    for space in Space.objects.filter(pk__in=read, owner__isnull=False).select_related("project"):
        charge(space, Purpose.EMBEDDING, embedder.endpoint.model, Spent(read[space.pk]))


def to_vector(embedder: Embedder, piece: Piece, value: Vectors) -> Vector:
    sketch = sketches.sketch(piece.entry, embedder.direction(value)) if piece.is_scanned else b""
    return Vector(
        entry=piece.entry,
        chunk=piece.number,
        space_id=piece.entry.space_id,
        embedder=embedder.vector_key(value),
        value=value,
        sketch=sketch,
    )


def _unchanged(entries: Sequence[Entry], before: dict[int, str]) -> set[int]:
    """Return the ids of the entries that are still there, and would be embedded the same."""
    rows = Entry.objects.filter(id__in=[entry.id for entry in entries])
    stored = set(rows.values_list("id", "ref", "situations"))
    now = _turns_before(entries)
    return {
        entry.id
        for entry in entries
        if (entry.id, entry.ref, entry.situations) in stored
        and now.get(entry.id) == before.get(entry.id)
    }


def _turns_before(entries: Sequence[Entry]) -> dict[int, str]:
    earlier = embeddable().filter(id__in=[entry.id - 1 for entry in entries])
    return {entry_id + 1: text for entry_id, text in earlier.values_list("id", "text")}
