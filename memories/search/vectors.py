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
from memories.search import passages, sketches
from memories.search.embedder import Embedder, embedder_audience, site_embedder
from memories.search.models import Entry, Source, Statistics, Vector

ENTRIES_AT_ONCE = 64
MOST_CHUNKS = 200  # the rest of a very long text is still found by its words
LONGEST_PIECE = 400  # tokens; many embedders stop at 512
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
    return Entry.objects.filter(audience.filter(), audience.filter("space__project__"))


def _embed(embedder: Embedder, entries: Sequence[Entry]) -> None:
    before = _turns_before(entries)
    pieces = [
        (entry, chunk, text)
        for entry in entries
        for chunk, text in enumerate(_pieces(entry, before.get(entry.id, ""))[:MOST_CHUNKS])
    ]
    values = list(embedder.embed([text for _, _, text in pieces])) if pieces else []
    if not embedder.endpoint.status_file:
        _charge(embedder, pieces)
    made = [
        to_vector(embedder, entry, chunk, value)
        for (entry, chunk, _), value in zip(pieces, values, strict=True)
    ]
    for space_id, source in {(entry.space_id, entry.source) for entry in entries}:
        shelf = [e for e in entries if (e.space_id, e.source) == (space_id, source)]
        with transaction.atomic():
            Statistics.objects.select_for_update().filter(space=space_id, source=source).first()
            intact = _unchanged(shelf, before)
            sketches.discard(intact)
            if kept := [vector for vector in made if vector.entry_id in intact]:
                sketches.store(kept, space_id, source, kept[0].embedder)
            Entry.objects.filter(id__in=intact).update(embedder=embedder.key)


def _charge(embedder: Embedder, pieces: Sequence[tuple[Entry, int, str]]) -> None:
    read: Counter[int] = Counter()
    for entry, _, text in pieces:
        read[entry.space_id] += tokens.count(text)
    for space in Space.objects.filter(pk__in=read).select_related("project"):
        charge(space, Purpose.EMBEDDING, embedder.endpoint.model, Spent(read[space.pk]))


def to_vector(embedder: Embedder, entry: Entry, chunk: int, value: Vectors) -> Vector:
    return Vector(
        entry=entry,
        chunk=chunk,
        space_id=entry.space_id,
        embedder=embedder.vector_key(value),
        value=value,
        sketch=sketches.sketch(entry, embedder.direction(value)),
    )


def _unchanged(entries: Sequence[Entry], before: dict[int, str]) -> set[int]:
    """Return the ids of the entries that are still there, with the same question before them."""
    refs = dict(Entry.objects.filter(id__in=[e.id for e in entries]).values_list("id", "ref"))
    now = _turns_before(entries)
    return {e.id for e in entries if refs.get(e.id) == e.ref and now.get(e.id) == before.get(e.id)}


def _turns_before(entries: Sequence[Entry]) -> dict[int, str]:
    earlier = embeddable().filter(id__in=[entry.id - 1 for entry in entries])
    return {entry_id + 1: text for entry_id, text in earlier.values_list("id", "text")}


def _pieces(entry: Entry, turn_before: str) -> list[str]:
    chunks = passages.chunks(entry.text)
    if entry.source == Source.MESSAGE and chunks:
        # "Yes, in Lisbon" means little without the question that it answers.
        questions = filter(passages.is_question, passages.sentences(turn_before)[-3:])
        chunks[0] = " ".join([*questions, chunks[0]])
    # One text that a server refuses, as empty or too long, would hold up all the rest.
    return [tokens.clip(chunk, LONGEST_PIECE) for chunk in chunks if chunk]
