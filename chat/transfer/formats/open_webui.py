"""Reads Open WebUI's export."""

import re
from collections.abc import Iterator

from django.utils.translation import gettext_noop

from chat.transfer.formats.records import Chat, Item, Line, Record, Unreadable
from chat.transfer.formats.values import (
    branch,
    identity,
    items,
    mapping,
    moment,
    speaker,
    strangers,
    text,
)

NAME = "Open WebUI"

_ASIDE = re.compile(r'<details type="(?:reasoning|tool_calls)".*?(?:</details>|\Z)\s*', re.DOTALL)


def recognises(item: Item) -> bool:
    chat = mapping(item.get("chat"))
    return "history" in chat or "messages" in chat or "messages" in mapping(item.get("history"))


def read(item: Item) -> Iterator[Record]:
    chat = mapping(item.get("chat")) or item
    history = mapping(chat.get("history"))
    messages = {key: m for key, m in mapping(history.get("messages")).items() if mapping(m)}
    times = {key: moment(message.get("timestamp")) for key, message in messages.items()}
    path = branch(
        {key: m.get("parentId") for key, m in messages.items()}, times, history.get("currentId")
    )
    if not messages:  # the oldest files have a flat list alone
        messages = {str(n): m for n, m in enumerate(items(chat.get("messages"))) if mapping(m)}
        path = list(messages)
    if not path:
        raise Unreadable(gettext_noop("It holds no messages."))
    chat_id = identity(NAME, item.get("id") or chat.get("id") or (chat.get("title"), path[0]))
    lines = [
        Line(
            id=identity(chat_id, key),
            role=role,
            content=words,
            created_at=moment(messages[key].get("timestamp")),
            external_id=key,
        )
        for key in path
        if (role := speaker(messages[key].get("role"))) and (words := _words(messages[key])).strip()
    ]
    yield Chat(
        id=chat_id,
        title=text(chat.get("title")) or text(item.get("title")),
        created_at=moment(item.get("created_at") or chat.get("timestamp")),
        messages=lines,
    )
    yield from strangers(messages[key].get("role") for key in path)


def _words(message: Item) -> str:
    parts = items(message.get("content")) or [message.get("content")]
    texts = (text(part) or text(mapping(part).get("text")) for part in parts)
    return _ASIDE.sub("", "\n".join(filter(None, texts)))
