"""Recognises the history that a stateless client sends again with every request.

Each message's id is a hash of it and of all before it, so the longest known run names the chat.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.access import Actor
from chat.access import own_conversations
from chat.models import Conversation, Message, Role, State
from chat.store.conversations import Said
from memories import sql
from memories.access import open_spaces
from memories.models import Space

LOOKED_UP = 200  # of a history's newest messages
RETRIED_WITHIN = timedelta(hours=1)
# A history without its start is sought in this many chats, and this many messages of each.
RECENT_CHATS = 10
RECENT_MESSAGES = 8
TELLING = 20  # characters; a shorter message may be in any text
QUOTED = 200  # Apps shorten what they quote.

_KNOWN = """
    SELECT wanted.n, m.conversation_id, m.created_at, m.position
    FROM unnest(%(ids)s::text[]) WITH ORDINALITY AS wanted (id, n), LATERAL (
        SELECT conversation_id, created_at, position FROM chat_message said
        WHERE space_id = ANY(%(spaces)s::bigint[]) AND external_id = wanted.id AND external_id <> ''
        ORDER BY EXISTS (  -- Of two chats that are alike so far, it is the one that ends here.
            SELECT FROM chat_message later
            WHERE later.conversation_id = said.conversation_id AND later.position > said.position
        ), created_at DESC LIMIT 1
    ) AS m ORDER BY wanted.n DESC LIMIT 1
"""


@dataclass(frozen=True)
class Match:
    chat: Conversation | None = None
    known: int = 0  # how many of the messages it holds already


def _plain(said: Said | Message) -> str:
    return f"{said.role}\0{' '.join(said.content.split())}\0"


def with_ids(owner_id: UUID, session: str, history: Sequence[Said]) -> list[Said]:
    """Give each message an id that is a hash of it and of all before it.

    The hash is keyed, as an id outlives a message's text.
    """
    chain = hashlib.sha256(salted_hmac("relayed chats", owner_id.hex, algorithm="sha256").digest())
    chain.update(session.encode())
    marked = []
    for said in history:
        # Agents replace their tools' older results, to make room.
        chain.update(b"tool" if session and said.role == Role.TOOL else _plain(said).encode())
        marked.append(replace(said, external_id=chain.hexdigest()[:40]))
    return marked


def find(actor: Actor, space: Space, history: Sequence[Said], session: str) -> Match:
    """Find the chat that a client's history continues. `history` has come through `with_ids`."""
    answered = [n for n, said in enumerate(history, start=1) if said.role == Role.ASSISTANT]
    spaces = [space.pk]
    if (answered or session) and not space.project_id:  # it may have been moved to a project since
        spaces = list(open_spaces(actor).values_list("pk", flat=True))
    skipped = max(len(history) - LOOKED_UP, 0)
    ids = [said.external_id for said in history[skipped:]]
    for number, chat_id, said_at, position in sql.fetch(_KNOWN, {"ids": ids, "spaces": spaces}):
        known = skipped + number
        chat = own_conversations(actor).filter(pk=chat_id).first()
        # Many chats open with the same words, or with a client's examples and their answers.
        # Those are one only while the first has no answer, as when it is tried again.
        is_fresh = chat and chat.space == space and said_at > timezone.now() - RETRIED_WITHIN
        ours = Message.objects.filter(conversation=chat_id, position__lte=position).exclude(
            model=""
        )
        if ours.exists() or (is_fresh and _is_unanswered(chat_id, position)):
            return Match(chat, known if chat else 0)
    match = _by_its_last_answer(actor, spaces, history[: answered[-1]]) if answered else Match()
    if session and not match.chat:  # An agent's history begins anew once it is summarised.
        return Match(own_conversations(actor).filter(space__in=spaces, session=session).first())
    return match


def is_quoted(chats: QuerySet[Conversation], text: str) -> bool:
    """Tell whether a text holds the latest words of one of these chats."""
    text = " ".join(text.split())
    for chat in chats.order_by("-active_at")[:RECENT_CHATS]:
        latest = chat.messages.exclude(content="").reverse()[:RECENT_MESSAGES]
        said = [" ".join(one.content.split())[:QUOTED] for one in latest]
        found = [one for one in said if one in text]
        if found and (found == said or max(map(len, found)) >= TELLING):
            return True
    return False


def _is_unanswered(chat_id: UUID, opening: int) -> bool:
    later = Message.objects.filter(conversation=chat_id, position__gt=opening)
    return not later.filter(state=State.COMPLETE).exists()


def _by_its_last_answer(actor: Actor, spaces: list[int], history: Sequence[Said]) -> Match:
    """Find the chat by its last exchange, for a client that has dropped its oldest messages."""
    wanted = list(map(_plain, history[-2:]))
    chats = own_conversations(actor).filter(space__in=spaces, relayed=True).order_by("-active_at")
    for chat in chats[:RECENT_CHATS]:
        messages = list(chat.messages.reverse()[:RECENT_MESSAGES])[::-1]
        latest = list(map(_plain, messages))
        ends = [n for n, message in enumerate(messages, start=1) if message.model]
        if any(latest[:end][-len(wanted) :] == wanted for end in ends):
            return Match(chat, len(history))
    return Match()
