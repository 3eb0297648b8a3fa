"""Reads DeepSeek's export."""

from collections.abc import Iterator

from chat.models import Role
from chat.transfer.formats.left_out import Counts, Left, kind_of_part
from chat.transfer.formats.records import Chat, Item, Line, Record
from chat.transfer.formats.values import identity, items, mapping, moment, text, tree_path

NAME = "DeepSeek"

_ROLES = {"REQUEST": Role.USER, "RESPONSE": Role.ASSISTANT, "TEMPLATE_RESPONSE": Role.ASSISTANT}


def recognises(item: Item) -> bool:
    nodes = map(mapping, mapping(item.get("mapping")).values())
    messages = [*(node.get("message") for node in nodes), *items(item.get("messages"))]
    return any("fragments" in mapping(message) for message in messages)


def read(item: Item, left_out: Counts) -> Iterator[Record]:
    nodes = _nodes(item)
    end = item.get("current_node") or str(item.get("current_message_id"))
    messages = {key: mapping(node.get("message")) for key, node in nodes.items()}
    times = {key: moment(message.get("inserted_at")) for key, message in messages.items()}
    parents = {key: node.get("parent") for key, node in nodes.items()}
    chat_id = identity(NAME, item.get("id") or (item.get("title"), item.get("inserted_at")))
    lines = [
        Line(id=identity(chat_id, key, role), role=role, content=words, created_at=times[key])
        for key in tree_path(parents, times, end, left_out)
        for role, words in _turns(messages[key], left_out)
    ]
    began = moment(item.get("inserted_at"))
    title = text(item.get("title"))
    pinned = item.get("pinned") is True
    yield Chat(id=chat_id, title=title, created_at=began, pinned=pinned, messages=lines)


def _nodes(item: Item) -> dict[str, Item]:
    """Return a chat's tree. Since version 3 of the export, it is a list of messages."""
    listed = map(mapping, items(item.get("messages")))
    return {key: mapping(node) for key, node in mapping(item.get("mapping")).items()} | {
        str(one.get("id")): {"message": one, "parent": str(one.get("parent_id"))} for one in listed
    }


def _turns(message: Item, left_out: Counts) -> list[tuple[Role, str]]:
    left_out[Left.MEDIA] += len(items(message.get("files")))
    said: dict[Role, list[str]] = {}
    for fragment in map(mapping, items(message.get("fragments"))):
        role = _ROLES.get(text(fragment.get("type")).upper())
        if role is None:
            left_out[kind_of_part(fragment.get("type"))] += 1
        elif (words := text(fragment.get("content"))).strip():
            said.setdefault(role, []).append(words)
    return [(role, "\n\n".join(parts)) for role, parts in said.items()]
