"""Embeds, in the background, every entry that the current embedder has not seen."""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Sequence

from django.core.cache import cache
from django.db import OperationalError, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.common import locks, queue
from accounts.common.queue import Work
from accounts.limits.usage import Purpose
from memories.connections.selection import charge
from memories.llm import tokens
from memories.llm.embedding import Vectors
from memories.llm.prompt import Spent
from memories.models import Entry, Source, Space, Statistics, Vector
from memories.search import sketches
from memories.search.embedder import Embedder, embedder_audience, site_embedder
from memories.search.pieces import Piece, pieces_of

ENTRIES_AT_ONCE = 64
CHARACTERS_AT_ONCE = 16_000  # of one user's
QUEUED = "embedding-is-queued"


def request_embedding() -> None:
    """Queue the job, unless it is waiting already."""
    # `add` alone learns that it is there from a failed INSERT, which PostgreSQL logs.
    if not is_requested() and cache.add(QUEUED, True, timeout=60):
        queue.wake(Work.EMBEDDING)


def is_requested() -> bool:
    """Tell whether the job was asked for since it last began."""
    return bool(cache.get(QUEUED))


def embed_pending(seconds: float = float("inf")) -> bool:
    """Embed entries for up to about `seconds`, by user in turn. Return True if nothing is left."""
    cache.delete(QUEUED)
    embedder = site_embedder()
    deadline = time.monotonic() + seconds
    # With no limit it must finish, and so waits for a locked space.
    with locks.patience(0 if seconds == float("inf") else locks.WORKER_PATIENCE):
        passed_over: set[int] = set()
        while entries := _next_entries(embedder, passed_over):
            passed_over |= _embed(embedder, entries)
            if time.monotonic() > deadline:
                return False
    return not passed_over


def _next_entries(embedder: Embedder, passed_over: set[int]) -> list[Entry]:
    """Share out a batch among the users who wait: memories first, and then the newest entries."""
    waiting = Entry.objects.filter(space=OuterRef("space"), source=OuterRef("source"))
    has_work = Exists(waiting.filter(embedder__lt=embedder.key)) | Exists(
        waiting.filter(embedder__gt=embedder.key)
    )
    shelves = Statistics.objects.filter(has_work, space__is_erased=False)
    rows = shelves.exclude(space__in=passed_over).order_by("source")
    by_user = defaultdict(list)
    for owner_id, space_id, source in rows.values_list("space__owner", "space", "source"):
        by_user[owner_id].append({"space": space_id, "source": source})
    entries: list[Entry] = []
    users = random.sample(list(by_user.values()), len(by_user))
    for served, own_shelves in enumerate(users):
        share = max((ENTRIES_AT_ONCE - len(entries)) // (len(users) - served), 1)
        entries += _share_of(embedder, own_shelves, share)
        if len(entries) >= ENTRIES_AT_ONCE:
            break
    return entries


def _share_of(embedder: Embedder, shelves: list[dict[str, int]], most: int) -> list[Entry]:
    """Take one user's next entries. Long ones are taken fewer at a time, or others would wait."""
    entries: list[Entry] = []
    room = CHARACTERS_AT_ONCE
    for shelf in shelves:
        for entry in pending(embedder).filter(**shelf).order_by("-embedder", "-id")[:most]:
            entries.append(entry)
            room -= len(entry.text)
            if len(entries) == most or room <= 0:
                return entries
    return entries


def pending(embedder: Embedder) -> QuerySet[Entry]:
    # Two ranges, because an index cannot serve "not equal".
    return embeddable().filter(Q(embedder__lt=embedder.key) | Q(embedder__gt=embedder.key))


def embeddable() -> QuerySet[Entry]:
    audience = embedder_audience()
    entries = Entry.objects.filter(
        audience.filter(), audience.filter("space__project__"), space__is_erased=False
    )
    if audience.sees_local_only:
        return entries
    # A file that has no chat yet may be meant for one that is for local models only.
    return entries.exclude(source=Source.FILE, thread=None)


def _embed(embedder: Embedder, entries: Sequence[Entry]) -> set[int]:
    """Embed and store the entries. Return the spaces that were locked, and so passed over."""
    before = _turns_before(entries)
    pieces = [piece for entry in entries for piece in pieces_of(entry, before.get(entry.id, ""))]
    texts = list(dict.fromkeys(piece.text for piece in pieces))
    values = dict(zip(texts, embedder.embed(texts), strict=True)) if texts else {}
    if not embedder.endpoint.status_file:
        _charge(embedder, pieces)
    made = [to_vector(embedder, piece, values[piece.text]) for piece in pieces]
    locked = set()
    for space_id, source in {(entry.space_id, entry.source) for entry in entries}:
        shelf = [e for e in entries if (e.space_id, e.source) == (space_id, source)]
        try:
            _store(embedder, shelf, made, before)
        except OperationalError as error:
            if not locks.is_busy(error):
                raise
            locked.add(space_id)
    return locked


@transaction.atomic
def _store(
    embedder: Embedder, shelf: Sequence[Entry], made: Sequence[Vector], before: dict[int, str]
) -> None:
    """Store the vectors of some entries of one source in one space."""
    space_id = shelf[0].space_id
    source = shelf[0].source
    locks.limit_waits()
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
