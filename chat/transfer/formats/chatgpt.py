"""Reads ChatGPT's export."""

import json
import re
from collections.abc import Iterator

from accounts.common.phrases import Phrase
from chat.models import Role
from chat.transfer.formats import memory_lists
from chat.transfer.formats.chatgpt_markup import without_citations, without_layout
from chat.transfer.formats.left_out import Counts, Left, kind_of_part
from chat.transfer.formats.records import Chat, Choices, Item, Line, Note, Place, Record, Unreadable
from chat.transfer.formats.values import (
    counted_speaker,
    identity,
    items,
    mapping,
    moment,
    text,
    tree_path,
    words_of,
)
from chat.transfer.formats.written_documents import Document

NAME = "ChatGPT"

_IS_A_FACT = re.compile(r"(?!forget\b)\S", re.IGNORECASE)
_FENCED = re.compile(r"```(.*)```", re.DOTALL)


def recognises(item: Item) -> bool:
    return "mapping" in item or "current_node" in item


def read(item: Item, left_out: Counts) -> Iterator[Record]:
    nodes = {key: node for key, node in mapping(item.get("mapping")).items() if mapping(node)}
    messages = {key: mapping(node.get("message")) for key, node in nodes.items()}
    if not any(messages.values()):
        raise Unreadable(Phrase("import.no_messages", "It holds no messages."))
    times = {key: moment(message.get("create_time")) for key, message in messages.items()}
    parents = {key: node.get("parent") for key, node in nodes.items()}
    path = tree_path(parents, times, item.get("current_node"), left_out)
    turns = {key: turn for key in path if (turn := _turn(messages[key], left_out))}
    began = moment(item.get("create_time"))
    unnamed = (item.get("title"), began, next((words for _, words in turns.values()), ""))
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
        for key, (role, words) in turns.items()
        if words.strip()
    ]
    unwanted = item.get("is_do_not_remember") is True
    yield Chat(
        id=chat_id,
        project=project,
        title=text(item.get("title")),
        created_at=began,
        do_not_learn=unwanted,
        archived=item.get("is_archived") is True,
        messages=lines,
    )
    for key in [] if unwanted else path:
        for record in _asides(messages[key]):
            if isinstance(record, Note):
                record.said_at = record.said_at or times[key] or began
                record.project = project
            yield record


def _turn(message: Item, left_out: Counts) -> tuple[Role, str] | None:
    """Return who spoke in a message and what they said, or count it as left out."""
    kind = text(mapping(message.get("content")).get("content_type")) or "text"
    details = mapping(message.get("metadata"))
    recipient = text(message.get("recipient")) or "all"
    if not message or kind.endswith("editable_context") or recipient == "bio":
        return None  # `_asides` reads these.
    role = counted_speaker(mapping(message.get("author")).get("role"), left_out)
    if role is None:
        return None
    if recipient.startswith("canmore.") and (document := _canvas(_words(message, Counts()))):
        return role, document
    if recipient != "all":
        left_out[Left.TOOLS] += 1
    elif details.get("is_visually_hidden_from_conversation"):
        left_out[Left.HIDDEN] += 1
    elif kind not in {"text", "multimodal_text"}:
        left_out[kind_of_part(kind)] += 1
    else:
        # A picture is both a part and an attachment, and is counted as a part.
        files = (text(mapping(file).get("mime_type")) for file in items(details.get("attachments")))
        left_out[Left.MEDIA] += sum(not media_type.startswith("image/") for media_type in files)
        words = _words(message, left_out)
        return role, words if role == Role.USER else without_layout(words)
    return None


def _words(message: Item, left_out: Counts) -> str:
    content = mapping(message.get("content"))
    return without_citations(words_of(content.get("parts") or content.get("text"), left_out))


def _canvas(call: str) -> str:
    """Return the text that a call wrote into a canvas."""
    try:
        given = mapping(json.loads(call, strict=False))
    except (ValueError, RecursionError):
        return call
    changes = (text(mapping(one).get("replacement")) for one in items(given.get("updates")))
    content = text(given.get("content")) or "\n\n".join(filter(None, changes))
    if not (content and text(given.get("name"))):
        return content
    is_prose = not text(given.get("type")).startswith("code")
    return Document(given["name"], is_prose, content).as_markdown()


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
    elif message.get("recipient") == "bio" and _IS_A_FACT.match(
        words := _words(message, Counts()).strip()
    ):
        yield Note(content=words, for_review=True)
