"""Reads OpenMemory's backup."""

from collections.abc import Iterator

from accounts.common.phrases import Phrase
from chat.transfer.formats.left_out import Counts, Left
from chat.transfer.formats.records import Item, Note, Record, Unreadable
from chat.transfer.formats.values import moment, text

NAME = "OpenMemory"


def recognises(item: Item) -> bool:
    return "content" in item and item.get("state") in ("active", "paused", "archived", "deleted")


def read(item: Item, left_out: Counts) -> Iterator[Record]:
    if item.get("state") == "deleted":
        left_out[Left.DELETED] += 1
        return
    if not text(item.get("content")).strip():
        raise Unreadable(Phrase("import.no_text", "It has no text."))
    yield Note(
        content=item["content"],
        said_at=moment(item.get("updated_at")) or moment(item.get("created_at")),
        for_review=item.get("state") in ("paused", "archived"),
    )
