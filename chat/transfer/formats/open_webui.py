"""Reads Open WebUI's export."""

import re
from collections.abc import Iterator

from accounts.common.phrases import Phrase
from chat.transfer.formats.left_out import Counts, Left, kind_of_part
from chat.transfer.formats.records import Chat, File, Item, Line, Record, Unreadable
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

NAME = "Open WebUI"

_ASIDE = re.compile(r'<details type="(reasoning|tool_calls)".*?(?:</details>|\Z)\s*', re.DOTALL)


def recognises(item: Item) -> bool:
    chat = mapping(item.get("chat"))
    return "history" in chat or "messages" in chat or "messages" in mapping(item.get("history"))


def read(item: Item, left_out: Counts) -> Iterator[Record]:
    chat = mapping(item.get("chat")) or item
    history = mapping(chat.get("history"))
    messages = {key: m for key, m in mapping(history.get("messages")).items() if mapping(m)}
    times = {key: moment(message.get("timestamp")) for key, message in messages.items()}
    parents = {key: message.get("parentId") for key, message in messages.items()}
    path = tree_path(parents, times, history.get("currentId"), left_out)
    if not messages:  # the oldest files have a flat list alone
        messages = {str(n): m for n, m in enumerate(items(chat.get("messages"))) if mapping(m)}
        path = list(messages)
    if not path:
        raise Unreadable(Phrase("import.no_messages", "It holds no messages."))
    chat_id = identity(NAME, item.get("id") or chat.get("id") or (chat.get("title"), path[0]))
    lines = [
        Line(
            id=identity(chat_id, key),
            role=role,
            content=_words(messages[key], left_out),
            attachments=_files(messages[key], left_out),
            created_at=moment(messages[key].get("timestamp")),
            external_id=key,
        )
        for key in path
        if (role := counted_speaker(messages[key].get("role"), left_out))
    ]
    yield Chat(
        id=chat_id,
        title=text(chat.get("title")) or text(item.get("title")),
        created_at=moment(item.get("created_at") or chat.get("timestamp")),
        pinned=item.get("pinned") is True,
        archived=item.get("archived") is True,
        messages=[line for line in lines if line.content.strip() or line.attachments],
    )


def _words(message: Item, left_out: Counts) -> str:
    content = words_of(message.get("content"), left_out)
    left_out.update(map(kind_of_part, _ASIDE.findall(content)))
    if (content := _ASIDE.sub("", content)).strip():
        return content
    said = []
    for part in map(mapping, items(message.get("content_list"))):  # as Qwen has it
        if text(part.get("phase")) in {"answer", ""}:
            said.append(text(part.get("content")))
        else:
            left_out[kind_of_part(part.get("phase"))] += 1
    for output in map(mapping, items(message.get("output"))):
        if output.get("type") == "message":
            said.append(words_of(output.get("content"), left_out))
        else:
            left_out[kind_of_part(output.get("type"))] += 1
    return "\n\n".join(filter(None, said))


def _files(message: Item, left_out: Counts) -> list[File]:
    files = []
    for listed in map(mapping, items(message.get("files"))):
        content = text(mapping(mapping(listed.get("file")).get("data")).get("content"))
        if content.strip():
            files.append(File(name=text(listed.get("name")) or "Pasted text", text=content))
        else:
            left_out[Left.MEDIA] += 1
    return files
