"""What awaits the user's word: suggestions, and memories that may have gone stale."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Prefetch, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.access import Actor, ConflictError
from memories.access import locked_memories, own_memories
from memories.audience import audience_of
from memories.models import IS_INSIGHT, Conflict, Event, Kind, MemoryQuerySet, Status
from memories.privacy import tombstones
from memories.store import conflicts, lifecycle, saving

# What was tried, and how it went, stays true.
STALE_AFTER = {
    Kind.TASK: timedelta(days=21),
    Kind.DECISION: timedelta(days=180),
    Kind.PROCEDURE: timedelta(days=180),
    Kind.FACT: timedelta(days=180),
    Kind.PREFERENCE: timedelta(days=365),
}


def suggestions(actor: Actor) -> MemoryQuerySet:
    questions = Conflict.objects.filter(older__status=Status.ACTIVE).select_related("older")
    proposed = own_memories(actor).filter(status=Status.PROPOSED)
    return proposed.prefetch_related(Prefetch("conflicts", questions)).order_by("-said_at", "id")


def waiting(actor: Actor) -> int:
    in_use = Q(status=Status.ACTIVE, seems_over=True)
    asked = own_memories(actor).filter(Q(status=Status.PROPOSED) | in_use)
    return asked.count() + conflicts.unsettled(actor).count()


def stale(actor: Actor) -> MemoryQuerySet:
    old = Q()
    for kind, age in STALE_AFTER.items():
        old |= Q(kind=kind, affirmed_at__lt=timezone.now() - age)
    lies_ahead = Q(valid_from__gt=timezone.now())
    memories = own_memories(actor).current().exclude(IS_INSIGHT)
    memories = memories.filter(audience_of(actor).filter_in_spaces())
    doubtful = (old & Q(pinned=False) & ~lies_ahead) | Q(seems_over=True)
    return memories.filter(doubtful).order_by("-seems_over", "affirmed_at", "id")


@transaction.atomic
def keep(actor: Actor, memory_ids: Collection[UUID]) -> None:
    """Accept suggestions, or say of memories in use that they are still true."""
    for memory in sorted(locked_memories(actor, memory_ids), key=lambda memory: memory.said_at):
        memory.refresh_from_db()  # keeping one may have replaced another
        if memory.status == Status.ACTIVE:
            memory.affirmed_at = timezone.now()
            memory.seems_over = False
            memory.save(update_fields=["affirmed_at", "seems_over"])
        if not memory.is_insight:
            saving.confirm(memory)


@transaction.atomic
def discard(actor: Actor, memory_ids: Collection[UUID]) -> None:
    """Erase what was learned, and never learn it again in its space. Its messages stay."""
    memories = locked_memories(actor, memory_ids)
    if any(memory.confirmed for memory in memories):
        raise ConflictError(_("You saved or kept this memory. Forget it instead."))
    for memory in memories:
        tombstones.discard(memory.space, memory.content, memory.quote)
        displaced = lifecycle.unlink(memory)
        lifecycle.blank([memory])
        lifecycle.reinstate(displaced)


@transaction.atomic
def expire(actor: Actor, memory_ids: Collection[UUID]) -> None:
    """Say of memories that they are no longer true. They can be restored."""
    for memory in locked_memories(actor, memory_ids):
        if memory.status == Status.ACTIVE and not memory.is_insight:
            memory.expires_at = timezone.now()
            memory.pinned = False
            memory.seems_over = False
            memory.save(update_fields=["expires_at", "pinned", "seems_over"])
            lifecycle.change(memory, Event.EXPIRED)
