"""A branch begins with copies of another chat's messages. Only originals are searched and learned.

When the original goes, or is no longer in the same space, one copy takes its place.
"""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from django.db.models import F, Q, QuerySet

from chat import jobs
from chat.models import Conversation, Message
from chat.store import conversations
from memories.access import requires_lock
from memories.search import index


def with_copies(message_ids: Collection[UUID]) -> set[UUID]:
    """Add to these messages all the others that are the very same message."""
    originals = Message.objects.filter(pk__in=message_ids, copy_of__isnull=False)
    ids = {*message_ids, *originals.values_list("copy_of", flat=True)}
    return ids | set(Message.objects.filter(copy_of__in=ids).values_list("pk", flat=True))


@requires_lock
def hand_over(message_ids: Collection[UUID]) -> None:
    """Let copies stand for messages that are being deleted or replaced."""
    _promote(Message.objects.filter(copy_of__in=message_ids).exclude(pk__in=message_ids))


@requires_lock
def separate(moved: Collection[Conversation]) -> None:
    """Let copies stand for themselves where a move has parted them from their originals."""
    copies = Message.objects.filter(
        Q(conversation__in=moved) | Q(copy_of__conversation__in=moved), copy_of__isnull=False
    )
    _promote(copies.exclude(space=F("copy_of__space")))


def _promote(copies: QuerySet[Message]) -> None:
    families = defaultdict(list)
    for copy in copies.order_by("replaced", "conversation__created_at", "conversation"):
        families[copy.copy_of_id, copy.space_id].append(copy)
    first_heirs: dict[Conversation, int] = {}
    for heir, *others in families.values():
        Message.objects.filter(pk=heir.pk).update(copy_of=None)
        Message.objects.filter(pk__in=[one.pk for one in others]).update(copy_of=heir)
        chat = heir.conversation
        first_heirs[chat] = min(heir.position, first_heirs.get(chat, heir.position))
    for chat, position in first_heirs.items():
        # Neighbouring turns must have neighbouring entries, so the whole chat is indexed again.
        messages = [message for message in chat.messages.all() if not message.unfinished]
        index.remove([message.pk for message in messages])
        conversations.add_to_index(chat, messages)
        jobs.rewind(chat, position)
