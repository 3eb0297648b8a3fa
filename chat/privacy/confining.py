"""Keeps a memory to local models, or lets it go again. It reaches as far as forgetting does."""

from typing import Any
from uuid import UUID

from django.db import transaction

from accounts.access import Actor, ids_of
from chat.access import own_conversations
from chat.models import Message
from chat.privacy import forgetting, locality
from memories import lifecycle, saving
from memories.access import get_memory, lock_writes, own_memories
from memories.models import Memory
from memories.search.embedder import confined


def save(actor: Actor, *, local_only: bool = False, **values: Any) -> tuple[Memory, bool]:
    """As `saving.save`. One transaction, or a remote embedder could get there before the mark."""
    with transaction.atomic():
        memory, is_new = saving.save(actor, **values)
        return set_local_only(actor, memory.pk, True) if local_only else memory, is_new


def set_local_only(actor: Actor, memory_id: UUID, local_only: bool) -> Memory:
    with confined(True):
        paraphrased = forgetting.reworded(actor, [memory_id])
    with transaction.atomic():
        lock_writes(actor)
        reach = forgetting.reach_of(actor, [memory_id], paraphrased)
        alike = [*reach.derived.memories, *reach.lookalikes]
        lifecycle.set_local_only([*reach.versions, *(alike if local_only else [])], local_only)
        if local_only:
            locality.mark_chats(_chats_of(reach))
        else:
            _release(actor, _chats_of(reach))
    return get_memory(actor, memory_id)


def _chats_of(reach: forgetting.Reach) -> set[UUID]:
    return {
        *Message.objects.filter(pk__in=reach.stating).values_list("conversation", flat=True),
        *(summary.conversation_id for summary in reach.derived.summaries),
        *(chat.pk for chat in reach.titles),
    }


def _release(actor: Actor, chats: set[UUID]) -> None:
    """While any such memory is left, there is no telling which one another chat repeats."""
    owner, withheld = Actor(actor.user), own_conversations(actor).filter(local_only=True)
    if locality.roots(actor.user.pk).exists():
        left = list(
            own_memories(owner)
            .filter(pk__in=locality.roots(actor.user.pk))
            .values_list("pk", flat=True)
        )
        withheld = withheld.filter(pk__in=chats - _chats_of(forgetting.reach_of(owner, left)))
    locality.mark_chats(ids_of(withheld), False)
