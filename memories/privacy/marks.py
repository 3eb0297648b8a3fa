"""Stores the mark that keeps a memory to local models. `memories.audience` enforces it."""

from collections.abc import Callable, Collection
from uuid import UUID

from django.db.models import Exists, OuterRef

from accounts import journal
from memories.access import requires_lock
from memories.models import Entry, Memory, Offer

# An app from which memories come adds here the function that marks their sources.
SOURCE_MARKERS: list[Callable[[Collection[UUID]], None]] = []


@requires_lock
def mark_memories(memories: Collection[Memory], local_only: bool) -> None:
    """Set or lift the mark on memories. Setting it marks the chats that they came from too."""
    ids = [memory.pk for memory in memories]
    if ids:
        journal.note("local memories", None, ids=ids, mark=local_only)
    Memory.objects.filter(pk__in=ids).update(local_only=local_only)
    Entry.objects.filter(ref__in=ids).update(local_only=local_only)
    for memory in memories:
        memory.local_only = local_only
    if local_only:
        _withdraw_offers(ids)
        for mark_sources in SOURCE_MARKERS:
            mark_sources(ids)


def _withdraw_offers(memory_ids: Collection[UUID]) -> None:
    """Withdraw the memories' waiting offers to projects whose rules may reach any model."""
    same = Memory.objects.filter(
        pk__in=memory_ids, space__owner=OuterRef("offered_by"), content=OuterRef("content")
    )
    waiting = Offer.objects.filter(state=Offer.State.WAITING, project__local_only=False)
    waiting.filter(Exists(same)).delete()


def inherit_mark(heir: Memory, old: Memory) -> None:
    """Mark a memory that takes a marked one's place: a new salary is as private as the old."""
    if old.local_only and not heir.local_only:
        mark_memories([heir], True)
