"""Reads Claude's export."""

from collections.abc import Iterator
from uuid import UUID

from django.utils.translation import gettext_noop

from chat.transfer.formats import memory_lists
from chat.transfer.formats.records import Chat, File, Item, Line, Note, Place, Record, Unreadable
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

NAME = "Claude"

_MEMORY = {"conversations_memory", "project_memories", "memory_files"}


def recognises(item: Item) -> bool:
    return not item.keys().isdisjoint({"chat_messages", "prompt_template", *_MEMORY})


def read(item: Item) -> Iterator[Record]:
    if item.keys() & _MEMORY:
        yield from _memories(item)
    elif "prompt_template" in item:
        yield Place(
            id=identity(NAME, item.get("uuid") or item.get("name")),
            name=text(item.get("name")).strip() or "Claude project",
            instructions=text(item["prompt_template"]) or None,
        )
    else:
        yield _chat(item)
        yield from strangers(m.get("sender") for m in item["chat_messages"] if mapping(m))


def _chat(item: Item) -> Chat:
    listed = item.get("chat_messages")
    if not isinstance(listed, list) or (listed and not any(map(mapping, listed))):
        raise Unreadable(gettext_noop("It holds no list of messages."))
    messages = {text(m.get("uuid")) or str(n): m for n, m in enumerate(listed) if mapping(m)}
    times = {key: moment(message.get("created_at")) for key, message in messages.items()}
    # One that names no parent follows the message before it.
    parents = {
        key: text(message.get("parent_message_uuid")) or before
        for (key, message), before in zip(messages.items(), [None, *messages], strict=False)
    }
    chat_id = identity(NAME, item.get("uuid") or (item.get("name"), item.get("created_at")))
    lines = [
        Line(
            id=identity(chat_id, key),
            role=role,
            content=_words(messages[key]),
            created_at=times[key],
            external_id=key,
            attachments=_files(messages[key]),
        )
        for key in branch(parents, times, None)
        if (role := speaker(messages[key].get("sender")))
    ]
    return Chat(
        id=chat_id,
        title=text(item.get("name")),
        created_at=moment(item.get("created_at")),
        messages=[line for line in lines if line.content.strip() or line.attachments],
    )


def _words(message: Item) -> str:
    blocks = [mapping(block) for block in items(message.get("content"))]
    words = "\n\n".join(
        text(b.get("text")) for b in blocks if b.get("type") == "text" and b.get("text")
    )
    # Beside blocks of other kinds, the flat text may be those blocks again.
    only_asides = (
        blocks
        and message.get("sender") == "assistant"
        and not any(b.get("type") == "text" for b in blocks)
    )
    flat = text(message.get("text"))
    repeats = any(text(b.get("thinking")) and text(b.get("thinking")) in flat for b in blocks)
    return words or ("" if only_asides and (repeats or "not supported on your" in flat) else flat)


def _files(message: Item) -> list[File]:
    return [
        File(name=text(file.get("file_name")) or "Pasted text", text=content)
        for file in map(mapping, items(message.get("attachments")))
        if (content := text(file.get("extracted_content")))
    ]


def _memories(item: Item) -> Iterator[Record]:
    yield from _notes(item.get("conversations_memory"), None)
    for key, prose in mapping(item.get("project_memories")).items():
        yield Place(id=identity(NAME, key), name=f"Claude project {key[-6:]}")
        yield from _notes(prose, identity(NAME, key))
    for file in items(item.get("memory_files")):
        yield from _notes(mapping(file).get("content"), None)


def _notes(prose: object, project: UUID | None) -> Iterator[Note]:
    for note in memory_lists.read(text(prose), by_sentence=True):
        yield note.model_copy(update={"project": project, "for_review": True})
