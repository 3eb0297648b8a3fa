"""Reads Grok's export."""

import re
from collections.abc import Iterator
from datetime import datetime

from chat.models import Role
from chat.transfer.formats.left_out import Counts, Left
from chat.transfer.formats.records import Chat, Item, Line, Record
from chat.transfer.formats.values import identity, items, mapping, moment, speaker, text, tree_path

NAME = "Grok"

_CARD = re.compile(r"<(grok:render|xai:tool_usage_card)\b.{0,5000}?</\1>", re.DOTALL)
_MEDIA = ("file_attachments", "image_attachments", "generated_image_urls")


def recognises(item: Item) -> bool:
    return "conversation" in item and "responses" in item


def read(item: Item, left_out: Counts) -> Iterator[Record]:
    chat = mapping(item.get("conversation"))
    messages: dict[str, Item] = {}
    parents = {}
    for number, listed in enumerate(map(mapping, items(item.get("responses")))):
        message = mapping(listed.get("response")) or listed
        key = _id_of(message) or str(number)
        parents[key] = text(message.get("parent_response_id"))
        messages[key] = message
    if not any(parent in messages for parent in parents.values()):  # Then it is a plain list.
        parents = dict(zip(messages, ["", *messages], strict=False))
    times = {key: _time(message.get("create_time")) for key, message in messages.items()}
    began = _time(chat.get("create_time"))
    first = next(iter(times.values()), None)
    chat_id = identity(NAME, _id_of(chat) or (chat.get("title"), began or first))
    lines = [
        Line(
            id=identity(chat_id, key),
            role=speaker(messages[key].get("sender")) or Role.ASSISTANT,  # It may name the model.
            content=words,
            created_at=times[key],
            external_id=key,
        )
        for key in tree_path(parents, times, chat.get("leaf_response_id"), left_out)
        if (words := _words(messages[key], left_out)).strip()
    ]
    yield Chat(id=chat_id, title=text(chat.get("title")), created_at=began, messages=lines)


def _id_of(thing: Item) -> str:
    value = thing.get("_id") or thing.get("id") or thing.get("response_id")
    return text(value) or text(mapping(value).get("$oid"))


def _time(value: object) -> datetime | None:
    date = mapping(value).get("$date", value)
    return moment(mapping(date).get("$numberLong", date))


def _words(message: Item, left_out: Counts) -> str:
    left_out[Left.MEDIA] += sum(len(items(message.get(name))) for name in _MEDIA)
    left_out[Left.REASONING] += bool(message.get("thinking_trace"))
    return _CARD.sub("", text(message.get("message")))
