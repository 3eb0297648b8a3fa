"""What becomes of a memory after it is saved. Callers have authorised each change."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Max, Q
from django.utils import timezone

from accounts import locks
from accounts.access import Actor
from memories.access import lock_writes, requires_lock
from memories.local_only import inherit_mark
from memories.models import LIVE, Clash, Event, Memory, ProfileLine, Status
from memories.search import index
from memories.search.models import Source

EXPIRED_AT_ONCE = 200


@requires_lock
def begin(memory: Memory, event: Event) -> None:
    """Store a new memory."""
    memory.status = event.status
    memory.save(force_insert=True)
    memory.changes.create(space_id=memory.space_id, event=event, at=memory.said_at)
    _index(memory)


@requires_lock
def change(memory: Memory, event: Event, at: datetime | None = None) -> None:
    """Change a memory's status. This is the only way, so that the index and the timeline follow."""
    memory.status = event.status
    memory.save(update_fields=["status"])
    at = min(at or timezone.now(), timezone.now())
    steps = memory.changes.exclude(event=Event.SUGGESTED)
    at = max(at, steps.aggregate(last=Max("at"))["last"] or at)
    if event != Event.SUGGESTED:
        memory.changes.filter(event=Event.SUGGESTED).delete()
    memory.changes.create(space_id=memory.space_id, event=event, at=at)
    reindex(memory)


def reindex(memory: Memory) -> None:
    _retire([memory.pk])
    _index(memory)


@requires_lock
def set_situations(memory: Memory, situations: str) -> None:
    memory.situations = situations
    memory.save(update_fields=["situations"])
    if situations:
        index.set_situations(memory.pk, situations)


def _retire(ids: list[UUID]) -> None:
    """Take memories out of search, and delete the lines of the profile that stand for them."""
    index.remove(ids)
    ProfileLine.objects.filter(memories__in=ids).delete()


def _index(memory: Memory) -> None:
    """Index a memory if it is active. Insights are given whole, and never searched."""
    if memory.status == Status.ACTIVE and not memory.is_insight:
        document = index.Document(
            memory.pk,
            memory.content,
            memory.said_at,
            local_only=memory.local_only,
            situations=memory.situations or "",
        )
        index.add(memory.space_id, Source.MEMORY, [document])


def versions(memories: Collection[Memory]) -> list[Memory]:
    """Return the memories with all their earlier and later versions, newest first."""
    found = {memory.pk: memory for memory in memories}
    edge = list(memories)
    while edge:
        linked = Q(successor__in=edge) | Q(pk__in=[memory.successor_id for memory in edge])
        rows = Memory.objects.filter(linked).select_related("space__project")
        edge = [memory for memory in rows if memory.pk not in found]
        found |= {memory.pk: memory for memory in edge}
    return sorted(found.values(), key=lambda m: (m.said_at, m.created_at), reverse=True)


@requires_lock
def replace(old: Memory, by: Memory, at: datetime | None = None) -> None:
    inherit_mark(by, old)
    old.successor = by
    old.save(update_fields=["successor"])
    change(old, Event.REPLACED, at)


def twin_of(memory: Memory, space_id: int) -> Memory | None:
    live = Memory.objects.filter(space=space_id, fingerprint=memory.fingerprint, status__in=LIVE)
    return live.exclude(pk=memory.pk).first()


@requires_lock
def unlink(memory: Memory) -> None:
    """Take a memory out of its chain, as if it had never been said.

    What it displaced comes back.
    """
    memory.refresh_from_db(fields=["successor", "status"])
    for older in memory.predecessors.all():
        *earlier, last = older.changes.all()
        if last.event == Event.REWORDED:
            continue
        older.successor_id = memory.successor_id
        older.save(update_fields=["successor"])
        if memory.successor_id is None and not twin_of(older, older.space_id):
            last.delete()
            if earlier:
                older.status = Event(earlier[-1].event).status
            else:
                older.status = Status.PROPOSED
            older.save(update_fields=["status"])
            reindex(older)
    memory.successor = None
    memory.save(update_fields=["successor"])


@requires_lock
def withdraw(memories: Collection[Memory]) -> None:
    """Remove memories that the user never confirmed, and leave no trace of them."""
    for memory in memories:
        unlink(memory)
        _retire([memory.pk])
        memory.delete()


@requires_lock
def blank(memories: Collection[Memory]) -> None:
    """Erase the memories' text for good. `chat.privacy.forgetting` deals with their messages."""
    ids = [memory.pk for memory in memories]
    Memory.objects.filter(pk__in=ids).update(
        status=Status.FORGOTTEN,
        **dict.fromkeys(
            [
                "content",
                "fingerprint",
                "topic",
                "section",
                "quote",
                "rationale",
                "key_name",
                "situations",
            ],
            "",
        ),
        **dict.fromkeys(["valid_from", "expires_at"]),
        **dict.fromkeys(["pinned", "unjudged"], False),
    )
    Clash.objects.filter(Q(older__in=ids) | Q(newer__in=ids)).delete()
    _retire(ids)


def expire_overdue() -> bool:
    """Expire a batch of memories that are past their end date. Return True if none is left."""
    overdue = list(Memory.objects.overdue().select_related("space__owner")[:EXPIRED_AT_ONCE])
    for owner in {memory.space.user for memory in overdue}:
        with suppress(locks.Busy), locks.patience(locks.WORKER_PATIENCE), transaction.atomic():
            lock_writes(Actor(owner))
            own = [memory.pk for memory in overdue if memory.space.owner == owner]
            for memory in Memory.objects.overdue().filter(pk__in=own):
                change(memory, Event.EXPIRED, memory.expires_at)
    return len(overdue) < EXPIRED_AT_ONCE
