"""Reads Claude's export."""

from collections.abc import Iterator
from uuid import UUID

from accounts.common.phrases import Phrase
from chat.transfer.formats import memory_lists, written_documents
from chat.transfer.formats.left_out import Counts, Left, kind_of_part
from chat.transfer.formats.records import (
    Chat,
    Document,
    File,
    Gist,
    Item,
    Line,
    Note,
    Place,
    Record,
    Unreadable,
)
from chat.transfer.formats.values import (
    counted_speaker,
    identity,
    items,
    mapping,
    moment,
    text,
    tree_path,
)
from chat.transfer.formats.written_documents import Documents

NAME = "Claude"

_MEMORY = {"conversations_memory", "project_memories", "memory_files"}


def recognises(item: Item) -> bool:
    return not item.keys().isdisjoint({"chat_messages", "prompt_template", *_MEMORY})


def read(item: Item, left_out: Counts) -> Iterator[Record]:
    if item.keys() & _MEMORY:
        yield from _memories(item)
    elif "prompt_template" in item:
        yield from _project(item)
    else:
        yield _chat(item, left_out)


def _project(item: Item) -> Iterator[Record]:
    project = identity(NAME, item.get("uuid") or item.get("name"))
    yield Place(
        id=project,
        name=text(item.get("name")).strip() or "Claude project",
        instructions=text(item["prompt_template"]) or None,
    )
    description = {"filename": "Description", "content": item.get("description")}
    for file in map(mapping, [description, *items(item.get("docs"))]):
        name = text(file.get("filename")) or "Pasted text"
        if (content := text(file.get("content"))).strip():
            file_id = identity(project, file.get("uuid") or name)
            yield Document(
                id=file_id, project=project, is_project_file=True, name=name, text=content
            )


def _chat(item: Item, left_out: Counts) -> Chat:
    listed = item.get("chat_messages")
    if not isinstance(listed, list) or (listed and not any(map(mapping, listed))):
        raise Unreadable(Phrase("import.no_message_list", "It holds no list of messages."))
    messages = {text(m.get("uuid")) or str(n): m for n, m in enumerate(listed) if mapping(m)}
    times = {key: moment(message.get("created_at")) for key, message in messages.items()}
    # One that names no parent follows the message before it.
    parents = {
        key: text(message.get("parent_message_uuid")) or before
        for (key, message), before in zip(messages.items(), [None, *messages], strict=False)
    }
    chat_id = identity(NAME, item.get("uuid") or (item.get("name"), item.get("created_at")))
    documents = Documents()
    lines = [
        Line(
            id=identity(chat_id, key),
            role=role,
            content=_words(messages[key], documents, left_out),
            created_at=times[key],
            external_id=key,
            attachments=_files(messages[key], left_out),
        )
        for key in tree_path(parents, times, None, left_out)
        if (role := counted_speaker(messages[key].get("sender"), left_out))
    ]
    summary = text(item.get("summary")).strip()
    return Chat(
        id=chat_id,
        title=text(item.get("name")),
        created_at=moment(item.get("created_at")),
        summary=Gist(content=summary) if summary else None,
        messages=[line for line in lines if line.content.strip() or line.attachments],
    )


def _words(message: Item, documents: Documents, left_out: Counts) -> str:
    blocks = [mapping(block) for block in items(message.get("content"))]
    parts: list[str | written_documents.Document] = []
    for block in blocks:
        if block.get("type") in ("text", "voice_note"):
            parts.append(text(block.get("text")))
        elif block.get("type") == "tool_use" and (document := documents.written_by(block)):
            # It is shown once, as it stood at the end of the message.
            parts += [] if any(part is document for part in parts) else [document]
        else:
            left_out[kind_of_part(block.get("type"))] += 1
    if not any(isinstance(part, str) and part for part in parts):
        parts.insert(0, _flat_text(message, blocks))
    texts = (part if isinstance(part, str) else part.as_markdown() for part in parts)
    return "\n\n".join(filter(None, texts))


def _flat_text(message: Item, blocks: list[Item]) -> str:
    """Return the text of a message with no text block, unless it only repeats the other blocks."""
    flat = text(message.get("text"))
    only_asides = (
        blocks
        and message.get("sender") == "assistant"
        and not any(b.get("type") == "text" for b in blocks)
    )
    repeats = any(text(b.get("thinking")) and text(b.get("thinking")) in flat for b in blocks)
    return "" if only_asides and (repeats or "not supported on your" in flat) else flat


def _files(message: Item, left_out: Counts) -> list[File]:
    attached = [mapping(file) for file in items(message.get("attachments"))]
    files = [
        File(name=text(file.get("file_name")) or "Pasted text", text=content)
        for file in attached
        if (content := text(file.get("extracted_content")))
    ]
    listed = [*attached, *map(mapping, items(message.get("files")))]
    names = {text(file.get("file_name")) or "Pasted text" for file in listed}
    left_out[Left.MEDIA] += len(names - {file.name for file in files})
    return files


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
