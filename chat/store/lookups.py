"""The reads of other chats that every search and turn makes, in SQL for speed.

Their text is masked, so these rows refuse to be saved.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Q

from chat.models import Conversation, FilePassage, Message, Summary
from memories import sql
from memories.privacy.masking import mask
from memories.search.lookups import Scope

Row = TypeVar("Row", Conversation, Message, Summary)

# In the order of the model's fields, as `from_db` expects. The others load when first used.
_FIELDS = "id created_at conversation_id position role content name external_id".split()  # noqa: SIM905
_MAY_BE_RECALLED = "NOT m.muted AND NOT m.replaced AND m.copy_of_id IS NULL AND NOT c.temporary"
_COLUMNS = f"""{", ".join(f"m.{field}" for field in _FIELDS)}, m.report -> 'known_links',
    c.title, saved.ids, saved.corrected"""
_SAVED = """LATERAL (
    SELECT array_agg(memory.id) AS ids,
        bool_or(memory.status <> 'active' OR memory.space_id <> m.space_id) AS corrected
    FROM chat_message request
        JOIN chat_citation citation ON citation.message_id = request.id
        JOIN memories_memory memory ON memory.id = citation.memory_id
    WHERE request.conversation_id = m.conversation_id AND memory.origin = 'explicit'
        AND request.position = m.position - (m.role = 'assistant')::int
) AS saved"""


def recallable(ids: Sequence[UUID]) -> dict[UUID, Message]:
    """Fetch those of the messages that may show in a search, or in another chat."""
    statement = f"""
        SELECT {_COLUMNS} FROM unnest(%(ids)s::uuid[]) AS wanted (id),
            LATERAL (SELECT * FROM chat_message WHERE id = wanted.id LIMIT 1) AS m,
            LATERAL (SELECT * FROM chat_conversation WHERE id = m.conversation_id LIMIT 1) AS c,
            {_SAVED}
        WHERE {_MAY_BE_RECALLED}
    """
    if not ids:
        return {}
    return {one.pk: one for one in _as_messages(sql.fetch(statement, {"ids": list(ids)}))}


def summaries(ids: Sequence[UUID]) -> dict[UUID, Summary]:
    return _summaries("s.id", ids)


def summaries_of(chat_ids: Sequence[UUID]) -> list[Summary]:
    found = _summaries("c.id", chat_ids).values()
    return sorted(found, key=lambda summary: chat_ids.index(summary.conversation_id))


def _summaries(column: str, ids: Sequence[UUID]) -> dict[UUID, Summary]:
    statement = f"""
        SELECT s.id, s.conversation_id, s.content, c.title, c.active_at
        FROM chat_summary s JOIN chat_conversation c ON c.id = s.conversation_id
        WHERE {column} = ANY(%(ids)s) AND s.content <> ''
    """
    found = {}
    for pk, chat, content, title, when in sql.fetch(statement, {"ids": list(ids)}) if ids else []:
        summary = _for_display(Summary, id=pk, conversation_id=chat, content=content)
        summary.conversation = _for_display(
            Conversation, id=chat, title=mask(title), active_at=when
        )
        found[pk] = summary
    return found


def file_passages(condition: Q) -> dict[UUID, FilePassage]:
    rows = FilePassage.objects.filter(condition).select_related("file__message__conversation")
    passages = rows.defer("file__text", "file__message__content").in_bulk()
    for passage in passages.values():
        passage.for_display_only = True
        passage.content = mask(passage.content)
    return passages


def _other_chats(scope: Scope) -> str:
    return f"""
        space_id = %(space)s AND NOT temporary AND title <> ''
        AND id IS DISTINCT FROM %(except_thread)s::uuid AND {scope.audience.sql}
        AND active_at >= coalesce(%(after)s::timestamptz, '-infinity')
        AND active_at < coalesce(%(before)s::timestamptz, 'infinity')
    """


def _messages(statement: str, scope: Scope, **values: Any) -> list[Message]:
    (space,) = scope.spaces
    return _as_messages(sql.fetch(statement, vars(scope) | values | {"space": space}))


def openings_and_endings(
    scope: Scope, chats: int, *, oldest_first: bool, last_of_the_last_day: int
) -> list[Message]:
    """Fetch the user's first message in the latest or earliest chats, and then their last ones."""
    order = f"active_at {'ASC' if oldest_first else 'DESC'}"
    own = f"""
        SELECT * FROM chat_message m
        WHERE conversation_id = c.id AND role = 'user' AND content <> '' AND {_MAY_BE_RECALLED}
    """
    statement = f"""
        SELECT {_COLUMNS} FROM (
            SELECT * FROM chat_conversation WHERE {_other_chats(scope)}
            ORDER BY {order} LIMIT %(chats)s
        ) AS c,
        LATERAL (
            (SELECT *, true AS opens FROM ({own} ORDER BY position LIMIT 1) AS first)
            UNION ALL
            (SELECT *, false FROM ({own} ORDER BY position DESC LIMIT CASE
                WHEN c.active_at > now() - interval '1 day' THEN %(more)s ELSE 1 END
            ) AS last)
        ) AS m,
        {_SAVED}
        ORDER BY c.{order}, c.id, m.opens DESC, m.position DESC
    """
    return list(dict.fromkeys(_messages(statement, scope, chats=chats, more=last_of_the_last_day)))


def last_exchanges(scope: Scope, first: Sequence[UUID], among: int, chats: int) -> list[Message]:
    """Fetch the last two messages of some chats: those named `first`, then some of the latest.

    A chat of one question and its answer is seldom unfinished work, so those come last.
    """
    statement = f"""
        SELECT {_COLUMNS} FROM (
            SELECT *, id = ANY(%(first)s::uuid[]) AS is_named, EXISTS (
                SELECT FROM chat_message WHERE conversation_id = latest.id AND position > 2
            ) AS went_on
            FROM (
                (SELECT * FROM chat_conversation WHERE {_other_chats(scope)}
                ORDER BY active_at DESC LIMIT %(among)s)
                UNION
                SELECT * FROM chat_conversation
                WHERE {_other_chats(scope)} AND id = ANY(%(first)s::uuid[])
            ) AS latest
            ORDER BY is_named DESC, went_on DESC, active_at DESC LIMIT %(chats)s
        ) AS c,
        LATERAL (
            SELECT * FROM chat_message m
            WHERE conversation_id = c.id AND role <> 'tool' AND content <> '' AND {_MAY_BE_RECALLED}
            ORDER BY position DESC LIMIT 2
        ) AS m,
        {_SAVED}
        ORDER BY c.is_named DESC, c.went_on DESC, c.active_at DESC, c.id, m.position
    """
    return _messages(statement, scope, first=list(first), among=among, chats=chats)


def around(scope: Scope, chat_id: UUID, position: int, reach: int) -> list[Message]:
    """Fetch the messages of another chat that lie within `reach` of a position."""
    statement = f"""
        SELECT {_COLUMNS}
        FROM (SELECT * FROM chat_conversation WHERE {_other_chats(scope)} AND id = %(chat)s) AS c
        JOIN chat_message m ON m.conversation_id = c.id, {_SAVED}
        WHERE m.position BETWEEN %(start)s AND %(end)s AND m.content <> '' AND {_MAY_BE_RECALLED}
        ORDER BY m.position
    """
    return _messages(statement, scope, chat=chat_id, start=position - reach, end=position + reach)


def chats_begun(space_id: int, since: datetime, until: datetime) -> int:
    statement = """
        SELECT count(*) FROM chat_conversation
        WHERE space_id = %(space)s AND NOT temporary AND active_at >= %(since)s
            AND created_at >= %(since)s AND created_at < %(until)s
    """
    return int(sql.fetch(statement, {"space": space_id, "since": since, "until": until})[0][0])


def _as_messages(rows: list[tuple[Any, ...]]) -> list[Message]:
    chats: dict[UUID, Conversation] = {}
    messages = []
    for *values, links, title, saved_as, corrected in rows:
        message = _for_display(Message, **dict(zip(_FIELDS, values, strict=True)))
        message.content = mask(message.content)
        message.report = {} if links is None else {"known_links": links}
        if (chat_id := message.conversation_id) not in chats:
            chats[chat_id] = _for_display(Conversation, id=chat_id, title=mask(title))
        message.conversation = chats[chat_id]
        message.saved_as = saved_as or ()
        message.corrected = bool(corrected)
        messages.append(message)
    return messages


def _for_display(model: type[Row], **values: Any) -> Row:
    """Make a row that cannot be saved from some of its fields, given in the model's order."""
    row = model.from_db("default", list(values), list(values.values()))
    row.for_display_only = True
    return row
