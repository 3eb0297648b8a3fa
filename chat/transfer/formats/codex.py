"""Reads the transcripts that Codex keeps, one line of JSON for each event."""

from collections.abc import Iterable, Iterator

from chat.transfer.formats.left_out import Counts, Left, kind_of_part
from chat.transfer.formats.records import Chat, Item, Record
from chat.transfer.formats.transcripts import line_of
from chat.transfer.formats.values import identity, mapping, text

NAME = "Codex"


def recognises(item: Item) -> bool:
    return "payload" in item and item.get("type") in ("session_meta", "response_item")


def read_all(events: Iterable[Item], left_out: Counts, user: str) -> Iterator[Record]:
    chat = None
    for number, event in enumerate(events):
        payload = mapping(event.get("payload"))
        time = event.get("timestamp")
        if event.get("type") == "session_meta":
            session = identity(NAME, payload.get("id") or payload)
            # A session that was forked repeats the heading of its source before it says anything.
            if chat is None or (chat.messages and chat.id != session):
                yield from [chat] if chat else []
                chat = Chat(id=session, messages=[])
        elif event.get("type") != "response_item":  # Most of these repeat a response item.
            left_out[Left.BOOKKEEPING] += 1
        elif payload.get("type") != "message":
            left_out[kind_of_part(payload.get("type"))] += 1
        else:
            chat = chat or Chat(id=identity(NAME, time, payload), messages=[])
            role = text(payload.get("role"))
            said = line_of(identity(chat.id, number), role, payload.get("content"), time, left_out)
            chat.messages += [said] if said else []
    if chat:
        yield chat
