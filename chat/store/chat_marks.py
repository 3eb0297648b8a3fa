"""Stores the mark that keeps a chat to local models."""

from collections.abc import Collection
from uuid import UUID

from accounts import journal
from accounts.access import ids_of
from chat.models import Conversation, Message
from memories.access import requires_lock
from memories.models import IS_INSIGHT, Entry, Memory
from memories.privacy.marks import mark_memories


@requires_lock
def mark_chats(chat_ids: Collection[UUID], local_only: bool = True) -> None:
    """Set or lift the mark on chats, their index entries and the insights that cite them.

    A chat is withheld whole, with its title and summary: a reply can repeat a fact in any words.
    """
    if local_only and chat_ids:  # A branch and its source hold the same words.
        copies = Message.objects.filter(copy_of__isnull=False)
        branches = copies.filter(copy_of__conversation__in=chat_ids)
        chat_ids = {*chat_ids, *branches.values_list("conversation", flat=True)}
    chats = Conversation.objects.filter(pk__in=chat_ids).exclude(local_only=local_only)
    ids = ids_of(chats)
    if not ids:
        return
    journal.note("local chats", None, ids=ids, mark=local_only)
    chats.update(local_only=local_only)
    Entry.objects.filter(thread__in=ids).update(local_only=local_only)
    insights = Memory.objects.filter(IS_INSIGHT, citations__message__conversation__in=ids)
    if not local_only:
        insights = insights.exclude(citations__message__conversation__local_only=True)
    mark_memories(list(insights), local_only)


def mark_sources(memory_ids: Collection[UUID]) -> None:
    """Mark the chats in which these memories were said."""
    told = Memory.objects.filter(pk__in=memory_ids).exclude(IS_INSIGHT)
    mark_chats(list(told.values_list("citations__message__conversation", flat=True)))
