"""Reads a prompt that Google's AI Studio has saved to Drive. It has no id, and no title."""

from collections.abc import Iterator

from chat.models import Role
from chat.transfer.formats.left_out import Counts, Left
from chat.transfer.formats.records import Chat, Item, Line, Record
from chat.transfer.formats.values import identity, items, mapping, moment, text

NAME = "AI Studio"

_ROLES = {"user": Role.USER, "model": Role.ASSISTANT}


def recognises(item: Item) -> bool:
    return "chunkedPrompt" in item


def read(item: Item, left_out: Counts) -> Iterator[Record]:
    left_out[Left.HIDDEN] += bool(item.get("systemInstruction"))
    turns = []
    for chunk in map(mapping, items(mapping(item["chunkedPrompt"]).get("chunks"))):
        parts = [
            part for part in map(mapping, items(chunk.get("parts"))) if not part.get("thought")
        ]
        words = text(chunk.get("text")) or "".join(text(part.get("text")) for part in parts)
        role = _ROLES.get(text(chunk.get("role")))
        left_out[Left.MEDIA] += sum(
            name.startswith(("drive", "inline", "youtube")) for name in chunk
        )
        if chunk.get("isThought"):
            left_out[Left.REASONING] += 1
        elif role is None:
            left_out[Left.STRANGERS] += 1
        elif words.strip():
            turns.append((role, words, moment(chunk.get("createTime"))))
    chat_id = identity(NAME, *(words for _, words, _ in turns[:2]))
    lines = [
        Line(id=identity(chat_id, number, words), role=role, content=words, created_at=time)
        for number, (role, words, time) in enumerate(turns)
    ]
    yield Chat(id=chat_id, messages=lines)
