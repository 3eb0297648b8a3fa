"""What becomes of a memory after it is saved. Callers have authorised each change."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Max, Q
from django.utils import timezone

from accounts import journal
from accounts.access import Actor
from accounts.common import locks
from memories.access import lock_writes, requires_lock
from memories.models import (
    LIVE,
    Change,
    Conflict,
    Event,
    Memory,
    ProfileLine,
    Source,
    Status,
    Subject,
)
from memories.privacy.marks import inherit_mark
from memories.search import index
from memories.store import filing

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
    Subject.objects.filter(memories__in=ids).update(is_stale=True)


def _index(memory: Memory) -> None:
    """Index and file a memory if it is active. Insights are given whole, and never searched."""
    if memory.status == Status.ACTIVE and not memory.is_insight:
        document = index.Document(
            memory.pk,
            memory.content,
            memory.said_at,
            local_only=memory.local_only,
            situations=memory.situations or "",
        )
        index.add(memory.space_id, Source.MEMORY, [document])
        filing.file(memory)


def history(memories: Collection[Memory]) -> list[Memory]:
    """Return the memories with their versions, all that they replaced, and all that replaced them.

    The newest comes first.
    """
    found = {memory.pk: memory for memory in memories}
    edge = list(memories)
    while edge:
        linked = Q(successor__in=edge) | Q(pk__in=[memory.successor_id for memory in edge])
        rows = Memory.objects.filter(linked).select_related("space__project")
        edge = [memory for memory in rows if memory.pk not in found]
        found |= {memory.pk: memory for memory in edge}
    return sorted(found.values(), key=lambda m: (m.said_at, m.created_at), reverse=True)


def versions(memories: Collection[Memory]) -> list[Memory]:
    """Return the memories with the other wordings that edits gave them, the newest first.

    What a memory replaced is another memory, and is not among these.
    """
    related = history(memories)
    reworded = Change.objects.filter(memory__in=related, event=Event.REWORDED)
    was_edited = set(reworded.values_list("memory", flat=True))
    by_id = {memory.pk: memory for memory in related}
    links = [
        {old.pk, new.pk}
        for old in related
        if old.successor_id and (new := by_id[old.successor_id])
        if _first_of(old) == _first_of(new) or (old.pk in was_edited and not new.original_id)
    ]
    found = {memory.pk for memory in memories}
    while joined := [link for link in links if len(link & found) == 1]:
        found.update(*joined)
    return [memory for memory in related if memory.pk in found]


def _first_of(memory: Memory) -> UUID:
    return memory.original_id or memory.pk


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
def unlink(memory: Memory) -> list[Memory]:
    """Take a memory out of its chain, but for its earlier wordings. Return as `detach` does."""
    memory.refresh_from_db(fields=["successor", "status"])
    displaced = [
        older for older in memory.predecessors.all() if _last_event(older) != Event.REWORDED
    ]
    for older in displaced:
        older.successor_id = memory.successor_id
        older.save(update_fields=["successor"])
    memory.successor = None
    memory.save(update_fields=["successor"])
    return [older for older in displaced if older.successor_id is None]


@requires_lock
def detach(leaving: Collection[Memory]) -> list[Memory]:
    """Cut the links between these memories and all others. Return those left with no successor."""
    ids = {memory.pk for memory in leaving}
    successors = dict(Memory.objects.filter(pk__in=ids).values_list("pk", "successor"))
    displaced = list(Memory.objects.filter(successor__in=ids).exclude(pk__in=ids))
    for older in displaced:
        while older.successor_id in ids:
            older.successor_id = successors[older.successor_id]
        older.save(update_fields=["successor"])
    Memory.objects.filter(pk__in=ids).exclude(successor__in=ids).update(successor=None)
    return [older for older in displaced if older.successor_id is None]


@requires_lock
def reinstate(displaced: Collection[Memory]) -> None:
    """Give memories their place back, once what displaced them has gone."""
    if displaced:
        journal.note("reinstate", None, ids=[older.pk for older in displaced])
    for older in displaced:
        if older.status == Status.SUPERSEDED and not twin_of(older, older.space_id):
            _undo_last_change(older)


def _undo_last_change(memory: Memory) -> None:
    *earlier, last = memory.changes.all()
    last.delete()
    memory.status = Event(earlier[-1].event).status if earlier else Status.PROPOSED
    memory.save(update_fields=["status"])
    reindex(memory)


@requires_lock
def hide(memories: Collection[Memory]) -> None:
    """Keep memories from models until `unhide` gives each its status back."""
    in_use = [memory for memory in memories if memory.status == Status.ACTIVE]
    for memory in memories:
        if memory.status != Status.HIDDEN:
            change(memory, Event.HIDDEN)
    if in_use:
        subjects = Subject.objects.filter(space__in={memory.space_id for memory in in_use})
        filing.drop_unfounded_names(subjects, [memory.content for memory in in_use])
    # An update carries over what was still true. Review offers that again, or it would be lost.
    for older in Memory.objects.filter(successor__in=in_use, status=Status.SUPERSEDED):
        if _last_event(older) == Event.REPLACED and not twin_of(older, older.space_id):
            older.successor = None
            older.save(update_fields=["successor"])
            change(older, Event.SUGGESTED)


def _last_event(memory: Memory) -> str | None:
    return memory.changes.reverse().values_list("event", flat=True).first()


@requires_lock
def unclose(memory: Memory) -> None:
    if _last_event(memory) == Event.CLOSED and not twin_of(memory, memory.space_id):
        _undo_last_change(memory)


@requires_lock
def unhide(memories: Collection[Memory]) -> None:
    for memory in memories:
        if memory.status == Status.HIDDEN and not twin_of(memory, memory.space_id):
            _undo_last_change(memory)


@requires_lock
def withdraw(memories: Collection[Memory]) -> None:
    """Remove memories that the user never confirmed, and leave no trace of them."""
    if ids := [memory.pk for memory in memories if not memory.is_insight]:
        journal.note("withdraw", None, ids=ids)
    filing.release(memories)
    for memory in memories:
        displaced = unlink(memory)
        _retire([memory.pk])
        memory.delete()
        reinstate(displaced)


@requires_lock
def blank(memories: Collection[Memory]) -> None:
    """Erase the memories' text for good. `chat.privacy.erasing` deals with their messages."""
    ids = [memory.pk for memory in memories]
    journal.note("blank", None, ids=ids)
    filing.release(memories)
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
                "outcome",
                "key_name",
                "situations",
            ],
            "",
        ),
        **dict.fromkeys(["valid_from", "expires_at", "contradicts"]),
        **dict.fromkeys(["pinned", "unjudged", "seems_over"], False),
    )
    Conflict.objects.filter(Q(older__in=ids) | Q(newer__in=ids)).delete()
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
