"""What is for local models only: a memory, and every chat that could give it away.

A chat is withheld whole, with its title and summary: a reply can repeat a fact in any words.
"""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction

from accounts.access import Actor, Conflict, ids_of
from chat.access import locked_conversation
from chat.models import Citation, Conversation, Message, Summary
from chat.privacy.restatements import Statement
from memories import lifecycle
from memories.access import lock_writes
from memories.models import IS_INSIGHT, Entry, Memory, MemoryQuerySet


def roots(owner_id: UUID) -> MemoryQuerySet:
    """The memories for whose sake chats are withheld."""
    memories = Memory.objects.filter(space__owner=owner_id, local_only=True)
    return memories.unforgotten().exclude(IS_INSIGHT)


def mark_chats(chat_ids: Collection[UUID], local_only: bool = True) -> None:
    """The caller holds the lock."""
    chats = Conversation.objects.filter(pk__in=chat_ids).exclude(local_only=local_only)
    if not (ids := ids_of(chats)):
        return
    chats.update(local_only=local_only)
    Entry.objects.filter(thread__in=ids).update(local_only=local_only)
    insights = Memory.objects.filter(IS_INSIGHT, citations__message__conversation__in=ids)
    if not local_only:
        insights = insights.exclude(citations__message__conversation__local_only=True)
    lifecycle.set_local_only(list(insights), local_only)


def any_withheld(sources: Collection[object]) -> bool:
    if any(isinstance(source, Memory) and source.local_only for source in sources):
        return True
    chats = {one.conversation_id for one in sources if isinstance(one, Message | Summary)}
    return bool(chats) and Conversation.objects.filter(pk__in=chats, local_only=True).exists()


def mark_if_given(actor: Actor, chat: Conversation, sources: Collection[object]) -> None:
    """A reply may repeat what it was given."""
    if not chat.local_only and roots(actor.user.pk).exists() and any_withheld(sources):
        with transaction.atomic():
            lock_writes(actor)
            mark_chats([chat.pk])
        chat.local_only = True


def cite(memory: Memory, message: Message) -> bool:
    """Record where a memory was said. True if that is news."""
    if memory.local_only:
        mark_chats([message.conversation_id])
    return Citation.objects.get_or_create(memory=memory, message=message)[1]


def mark_sources(memories: Collection[Memory], **signal: object) -> None:
    told = [memory for memory in memories if not memory.is_insight]
    citations = Citation.objects.filter(memory__in=told)
    mark_chats(list(citations.values_list("message__conversation", flat=True)))


def statements_of(owner_id: UUID) -> list[Statement]:
    return [Statement.of(text) for text in roots(owner_id).values_list("content", flat=True)]


@transaction.atomic
def release_chat(actor: Actor, conversation_id: UUID) -> Conversation:
    conversation = locked_conversation(actor, conversation_id)
    if roots(actor.user.pk).filter(citations__message__conversation=conversation).exists():
        raise Conflict("A memory for local models only came from this chat. Change that first.")
    mark_chats([conversation_id], False)
    conversation.local_only = False
    return conversation
