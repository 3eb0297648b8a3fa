"""Recognises the history that a stateless client sends again with every request.

Each message's id is a hash of it and of all before it, so the longest known run names the chat.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from uuid import UUID

from django.utils import timezone
from django.utils.crypto import salted_hmac

from chat.conversations import Said
from chat.models import Message, Role
from memories.models import Space
from memories.search import sql

LOOKED_UP = 200  # of a history's newest messages
RETRIED_WITHIN = timedelta(hours=1)

_KNOWN = """
    SELECT wanted.n, m.conversation_id, m.created_at
    FROM unnest(%(ids)s::text[]) WITH ORDINALITY AS wanted (id, n), LATERAL (
        SELECT conversation_id, created_at FROM chat_message
        WHERE space_id = %(space)s AND external_id = wanted.id AND external_id <> ''
        ORDER BY created_at DESC LIMIT 1
    ) AS m ORDER BY wanted.n DESC LIMIT 1
"""
_CONTINUED = """
    SELECT id FROM chat_conversation
    WHERE last_exchange = %(exchange)s AND last_exchange <> '' AND space_id = %(space)s
    ORDER BY active_at DESC LIMIT 1
"""


@dataclass(frozen=True)
class Match:
    chat_id: UUID | None = None
    known: int = 0  # how many of the messages it holds already


def with_ids(owner_id: UUID, history: Sequence[Said]) -> list[Said]:
    """The hash is keyed, as an id outlives a message's text."""
    chain = hashlib.sha256(salted_hmac("relayed chats", owner_id.hex, algorithm="sha256").digest())
    marked = []
    for said in history:
        chain.update(f"{said.role}\0{' '.join(said.content.split())}\0".encode())
        marked.append(replace(said, external_id=chain.hexdigest()[:40]))
    return marked


def exchange(owner_id: UUID, history: Sequence[Said]) -> str:
    """Marks a history's last two messages, whatever came before them."""
    return with_ids(owner_id, history[-2:])[-1].external_id


def find(space: Space, history: Sequence[Said]) -> Match:
    """`history` has its ids."""
    skipped = max(len(history) - LOOKED_UP, 0)
    ids = [said.external_id for said in history[skipped:]]
    for number, chat_id, said_at in sql.fetch(_KNOWN, {"ids": ids, "space": space.pk}):
        known = skipped + number
        was_answered = any(said.role == Role.ASSISTANT for said in history[:known])
        # Many chats open with the same words. Those are one only while the first has gone nowhere.
        if was_answered or (said_at > timezone.now() - RETRIED_WITHIN and _is_new(chat_id, known)):
            return Match(chat_id, known)
    # The client may have dropped its oldest messages.
    answers = [n for n, said in enumerate(history[:-1], start=1) if said.role == Role.ASSISTANT]
    if answers:
        values = {"exchange": exchange(space.owner_id, history[: answers[-1]]), "space": space.pk}
        for (chat_id,) in sql.fetch(_CONTINUED, values):
            return Match(chat_id, answers[-1])
    return Match()


def _is_new(chat_id: UUID, opening: int) -> bool:
    later = Message.objects.filter(conversation=chat_id, position__gt=opening)
    return not later.exclude(role=Role.ASSISTANT).exists()
