"""Reads a chat that LibreChat exported as JSON."""

from collections.abc import Iterator

from chat.models import Role
from chat.transfer.formats.left_out import Counts, Left
from chat.transfer.formats.records import Chat, Item, Line, Record
from chat.transfer.formats.values import identity, items, mapping, moment, text, tree_path, words_of

NAME = "LibreChat"


def recognises(item: Item) -> bool:
    return "conversationId" in item and not item.keys().isdisjoint({"messages", "messagesTree"})


def read(item: Item, left_out: Counts) -> Iterator[Record]:
    messages, parents = _flattened(items(item.get("messagesTree")) or items(item.get("messages")))
    times = {key: moment(message.get("createdAt")) for key, message in messages.items()}
    chat_id = identity(NAME, item.get("conversationId") or (item.get("title"), *messages))
    lines = [
        Line(
            id=identity(chat_id, key),
            role=Role.USER if messages[key].get("isCreatedByUser") else Role.ASSISTANT,
            content=words,
            created_at=times[key],
            external_id=key,
        )
        for key in tree_path(parents, times, None, left_out)
        if (words := _words(messages[key], left_out)).strip()
    ]
    yield Chat(id=chat_id, title=text(item.get("title")), messages=lines)


def _flattened(roots: list[object]) -> tuple[dict[str, Item], dict[str, str]]:
    """Return the messages and their parents, whether replies are nested or listed."""
    messages: dict[str, Item] = {}
    parents: dict[str, str] = {}
    waiting = [(root, "") for root in reversed(roots)]
    while waiting:
        listed, holder = waiting.pop()
        message = mapping(listed)
        before = next(reversed(messages), "")
        key = text(message.get("messageId")) or str(len(messages))
        messages[key] = message
        parents[key] = holder or text(message.get("parentMessageId")) or before
        waiting += [(child, key) for child in reversed(items(message.get("children")))]
    return messages, parents


def _words(message: Item, left_out: Counts) -> str:
    left_out[Left.MEDIA] += len(items(message.get("files")))
    return words_of(message.get("content"), left_out) or text(message.get("text"))
