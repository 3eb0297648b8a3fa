"""Restoring, pinning and moving memories."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts import journal
from accounts.access import Actor, ConflictError
from memories.access import get_space, locked_memories, locked_memory
from memories.models import LIVE, Change, Conflict, Event, Memory, Space, Status
from memories.store import conflicts, filing, lifecycle, saving


@transaction.atomic
def restore(actor: Actor, memory_id: UUID, *, alongside: bool = False) -> Memory:
    """Put a memory to use. It takes the place of its latest version, or stands `alongside` it."""
    memory = locked_memory(actor, memory_id)
    if memory.status == Status.PROPOSED:
        saving.confirm(memory)
        return memory
    if memory.status == Status.ACTIVE and not memory.is_overdue:
        return memory
    for latest in lifecycle.history([memory]):
        if latest != memory and latest.successor_id is None:
            if alongside:
                conflicts.coexist(memory, latest)
            else:
                _unmerge(memory, latest)
                lifecycle.replace(latest, by=memory)
    if twin := lifecycle.twin_of(memory, memory.space_id):
        lifecycle.replace(twin, by=memory)
    memory.successor = None
    memory.confirmed = True
    memory.affirmed_at = timezone.now()
    if memory.expires_at and memory.expires_at <= memory.affirmed_at:
        memory.expires_at = None
    memory.outcome = ""
    memory.save(update_fields=["successor", "confirmed", "affirmed_at", "expires_at", "outcome"])
    lifecycle.change(memory, Event.RESTORED)
    if not alongside:
        conflicts.reconcile(memory)
    return memory


def _unmerge(memory: Memory, merged: Memory) -> None:
    """Give their place back to the other memories that went into a merge with this one."""
    if memory.successor_id == merged.pk:
        replaced = memory.changes.filter(event=Event.REPLACED).values("at")
        others = list(
            merged.predecessors.filter(
                changes__event=Event.REPLACED, changes__at__in=replaced
            ).exclude(pk=memory.pk)
        )
        Memory.objects.filter(pk__in=[other.pk for other in others]).update(successor=None)
        lifecycle.reinstate(others)


@transaction.atomic
def pin(actor: Actor, memory_ids: Collection[UUID], pinned: bool) -> None:
    memories = _saved(locked_memories(actor, memory_ids))
    rows = Memory.objects.filter(pk__in=[memory.pk for memory in memories])
    rows.update(pinned=pinned)
    if pinned:
        rows.filter(status=Status.ACTIVE).update(confirmed=True)


@transaction.atomic
def move(
    actor: Actor, memory_ids: Collection[UUID], project_id: UUID | None, *, confirms: bool = True
) -> None:
    """Move memories with their versions. What they had replaced stays, and is used again.

    One that the space already has stands in for it. One that may conflict is only asked about.
    """
    space = get_space(actor, project_id)
    chains = lifecycle.versions(_saved(locked_memories(actor, memory_ids)))
    moved = [memory for memory in chains if memory.space_id != space.pk]
    if moved:
        note_move(actor, space, memory_ids=memory_ids)
    displaced = lifecycle.detach(moved)
    filing.release(moved)
    for memory in moved:
        if memory.status in LIVE and (twin := lifecycle.twin_of(memory, space.pk)):
            is_lesser = twin.confirmed and not (memory.confirmed or confirms)
            if twin.status == Status.ACTIVE and (memory.status == Status.PROPOSED or is_lesser):
                lifecycle.replace(memory, by=twin)
            else:
                memory.pinned |= twin.pinned
                lifecycle.replace(twin, by=memory)
        memory.local_only |= memory.space.local_only and not space.local_only
        memory.space = space
        memory.scope = ""
        memory.contradicts = None
        memory.confirmed |= confirms and memory.status == Status.ACTIVE
        memory.save(
            update_fields=["space", "scope", "contradicts", "pinned", "confirmed", "local_only"]
        )
        lifecycle.reindex(memory)
    lifecycle.reinstate(displaced)
    Change.objects.filter(memory__in=moved).update(space=space)
    Conflict.objects.filter(older__in=moved, newer__in=moved).update(space=space)
    touched = Conflict.objects.filter(Q(older__in=moved) | Q(newer__in=moved))
    touched.exclude(older__space=space, newer__space=space).delete()
    for memory in moved:
        if memory.status in LIVE:
            conflicts.ask_by_words(memory, conflicts.neighbours(memory))


def note_move(
    actor: Actor, to: Space, *, memory_ids: Collection[UUID] = (), chat_ids: Collection[UUID] = ()
) -> None:
    where = {"project": to.project_id, "is_private": to.local_only}
    journal.note("move", actor.user.pk, ids=memory_ids, chats=chat_ids, **where)


def _saved(memories: list[Memory]) -> list[Memory]:
    if any(memory.is_insight for memory in memories):
        raise ConflictError(saving.INSIGHT_IS_DERIVED)
    return memories
