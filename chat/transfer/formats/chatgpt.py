"""Reads ChatGPT's export."""

import re
from collections.abc import Iterator

from django.utils.translation import gettext_noop

from chat.models import Role
from chat.transfer.formats import memory_lists
from chat.transfer.formats.records import Chat, Choices, Item, Line, Note, Place, Record, Unreadable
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

NAME = "ChatGPT"

_ENTITY = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"]*)"[^\ue201]{0,500}\ue201')
_MARKER = re.compile(
    "\ue200[^\ue200\ue201]{0,2000}\ue201|[\ue200-\ue206]| ?【\\d[\\d:]*†[^】]{0,200}】"
)
_IS_A_FACT = re.compile(r"(?!forget\b)\S", re.IGNORECASE)
_FENCED = re.compile(r"```(.*)```", re.DOTALL)


def recognises(item: Item) -> bool:
    return "mapping" in item or "current_node" in item


def read(item: Item) -> Iterator[Record]:
    nodes = {key: node for key, node in mapping(item.get("mapping")).items() if mapping(node)}
    messages = {key: mapping(node.get("message")) for key, node in nodes.items()}
    if not any(messages.values()):
        raise Unreadable(gettext_noop("It holds no messages."))
    times = {key: moment(message.get("create_time")) for key, message in messages.items()}
    path = branch(
        {key: node.get("parent") for key, node in nodes.items()}, times, item.get("current_node")
    )
    began = moment(item.get("create_time"))
    unnamed = (
        item.get("title"),
        began,
        next((_words(messages[key]) for key in path if _whose_turn(messages[key])), ""),
    )
    chat_id = identity(NAME, item.get("conversation_id") or item.get("id") or unnamed)
    project = None
    gizmo = text(item.get("gizmo_id"))
    if gizmo.startswith("g-p-"):
        project = identity(NAME, gizmo)
        # The file has no name for it.
        yield Place(id=project, name=f"ChatGPT project {gizmo[4:][-6:]}")
    lines = [
        Line(
            id=identity(chat_id, key),
            role=role,
            content=words,
            created_at=times[key],
            external_id=key,
        )
        for key in path
        if (role := _whose_turn(messages[key])) and (words := _words(messages[key])).strip()
    ]
    unwanted = item.get("is_do_not_remember") is True
    yield Chat(
        id=chat_id,
        project=project,
        title=text(item.get("title")),
        created_at=began,
        do_not_learn=unwanted,
        messages=lines,
    )
    left_out = (messages[key] for key in path if not speaker(_sender(messages[key])))
    yield from strangers(_sender(message) for message in left_out if _words(message))
    for key in [] if unwanted else path:
        for record in _asides(messages[key]):
            if isinstance(record, Note):
                record.said_at = record.said_at or times[key] or began
                record.project = project
            yield record


def _sender(message: Item) -> object:
    return mapping(message.get("author")).get("role")


def _whose_turn(message: Item) -> Role | None:
    is_shown = (
        mapping(message.get("content")).get("content_type") in ("text", "multimodal_text", None)
        and message.get("recipient") in ("all", None)
        and not mapping(message.get("metadata")).get("is_visually_hidden_from_conversation")
    )
    if not is_shown:
        return None
    return speaker(_sender(message))


def _words(message: Item) -> str:
    content = mapping(message.get("content"))
    parts = items(content.get("parts")) or [content.get("parts") or content.get("text")]
    texts = (text(part) or text(mapping(part).get("text")) for part in parts)
    return _MARKER.sub("", _ENTITY.sub(r"\1", "\n".join(filter(None, texts))))


def _asides(message: Item) -> Iterator[Choices | Note]:
    content = mapping(message.get("content"))
    if content.get("content_type") == "user_editable_context":
        fields = (text(content.get(name)) for name in ("user_profile", "user_instructions"))
        # The user's own words are fenced, inside a preamble for the model.
        own = (found[1] if (found := _FENCED.search(field)) else field for field in fields)
        yield Choices(instructions="\n\n".join(filter(None, map(str.strip, own))))
    elif content.get("content_type") == "model_editable_context":
        for note in memory_lists.read(text(content.get("model_set_context"))):
            yield note.model_copy(update={"for_review": True})
    elif message.get("recipient") == "bio" and _IS_A_FACT.match(words := _words(message).strip()):
        yield Note(content=words, for_review=True)
