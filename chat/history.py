"""Reading earlier chats: by search, and by date."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from accounts import text
from accounts.access import Actor
from chat.conversations import MESSAGE_LIMIT
from chat.models import Conversation, Message, Role
from memories import recall
from memories.access import get_space
from memories.models import Memory, Space
from memories.search.engine import Hit, Search
from memories.search.lookups import Scope
from memories.search.models import Source
from memories.switches import switches_for


@dataclass(frozen=True)
class Result:
    item: Memory | Message
    score: float


def search(
    actor: Actor,
    query: str,
    project_id: UUID | None = None,
    *,
    sources: Collection[Source] = (Source.MEMORY, Source.MESSAGE),
    limit: int = 10,
    after: datetime | None = None,
    before: datetime | None = None,
) -> list[Result]:
    """The user's own search, best first. The switches govern models, so they do not apply."""
    query = text.checked(query, "A search", MESSAGE_LIMIT)
    space = get_space(actor, project_id)
    switches = switches_for(space)
    in_reach = recall.spaces_in_reach(space, switches)
    engine = Search(query, in_reach, timezone.localtime(timezone=switches.time_zone))
    hits: list[Hit] = []
    for source in sorted(set(sources)):
        spaces = in_reach if source == Source.MEMORY else [space.pk]
        hits += engine.run(Scope(spaces, source, after, before), limit)
    hits.sort(key=lambda hit: -hit.score)
    items: dict[UUID, Memory | Message] = {
        **recall.current_memories([hit.ref for hit in hits if hit.source == Source.MEMORY]),
        **_messages([hit.ref for hit in hits if hit.source == Source.MESSAGE]),
    }
    return [Result(items[hit.ref], hit.score) for hit in hits if hit.ref in items][:limit]


def related(search: Search, scope: Scope, limit: int) -> list[Message]:
    refs = [hit.ref for hit in search.run(scope, limit)]
    found = _messages(refs)
    return [found[ref] for ref in refs if ref in found]


def _messages(ids: Sequence[UUID]) -> dict[UUID, Message]:
    if not ids:
        return {}
    return Message.objects.recallable().select_related("conversation").order_by().in_bulk(ids)


def other_chats(space: Space, current: UUID | None) -> QuerySet[Conversation]:
    chats = Conversation.objects.filter(space=space, temporary=False).order_by("-active_at")
    return chats.exclude(pk=current) if current else chats


def openings(chats: Sequence[Conversation], each: Sequence[int]) -> list[Message]:
    """The user's own first words in each chat: as many messages as `each` gives for it."""
    by_id = {chat.pk: chat for chat in chats}
    # A lateral join reads a few rows of each chat, however long the chat is.
    rows = Message.objects.raw(
        """
        SELECT m.* FROM unnest(%s::uuid[], %s::int[]) WITH ORDINALITY AS chats (id, most, place),
        LATERAL (
            SELECT id, conversation_id, space_id, position, role, name, created_at, content
            FROM chat_message
            WHERE conversation_id = chats.id AND role = %s AND content <> ''
                AND NOT muted AND NOT replaced
            ORDER BY position LIMIT chats.most
        ) AS m
        ORDER BY chats.place, m.position
        """,
        [list(by_id), list(each), Role.USER.value],
    )
    messages = list(rows)
    for message in messages:
        message.conversation = by_id[message.conversation_id]
    return messages
