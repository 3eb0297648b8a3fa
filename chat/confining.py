"""Keeps a memory to local models, or lets it go again. It reaches as far as forgetting does."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q

from accounts.access import Actor
from chat import forgetting, locality
from chat.models import Citation, Conversation, Message
from memories import lifecycle, saving
from memories.access import get_memory, lock_writes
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
        sources = Citation.objects.filter(memory__in=reach.versions).values("message")
        stating = Message.objects.filter(Q(pk__in=reach.stating) | Q(pk__in=sources))
        chats = {
            *stating.values_list("conversation", flat=True),
            *(summary.conversation_id for summary in reach.derived.summaries),
            *(chat.pk for chat in reach.titles),
        }
        alike = [*reach.derived.memories, *reach.lookalikes]
        lifecycle.set_local_only([*reach.versions, *(alike if local_only else [])], local_only)
        if local_only:
            locality.mark_chats(chats)
            locality.mark_sources(alike)
        else:
            _release(actor, chats)
    return get_memory(actor, memory_id)


def _release(actor: Actor, chats: set[UUID]) -> None:
    """While any such memory is left, there is no telling which one another chat repeats."""
    if not locality.roots(actor.user.pk).exists():
        withheld = Conversation.objects.filter(space__owner=actor.user, local_only=True)
        chats = set(withheld.values_list("pk", flat=True))
    locality.mark_chats(chats - locality.held_by_a_memory(actor, Q(pk__in=chats)), False)
