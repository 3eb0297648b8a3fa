"""Records what a reply was given: by reference, so that forgetting leaves no copy."""

from collections import Counter
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from accounts.access import ids_of
from chat.context.items import Item
from chat.context.outdated import Label
from chat.models import (
    Attachment,
    ContextItem,
    FilePassage,
    Layer,
    LifeEvent,
    Message,
    Summary,
    ToolCall,
)
from memories.models import Memory, Rule

_TABLES: dict[str, QuerySet[Any]] = {
    "memory_id": Memory.objects.unforgotten(),
    "message_id": Message.objects.readable(),
    "summary_id": Summary.objects.all(),
    "event_id": LifeEvent.objects.exclude(content=""),
    "rule_id": Rule.objects.all(),
    "file_passage_id": FilePassage.objects.all(),
}


def store(reply: Message, items: Sequence[Item], call: ToolCall | None = None) -> None:
    _store(reply, [_reference(item) for item in items], call)
    store_quoted(reply, [item.outdated for item in items])


def _store(reply: Message, rows: list[dict[str, Any]], call: ToolCall | None = None) -> None:
    ContextItem.objects.bulk_create(
        ContextItem(space_id=reply.space_id, reply=reply, tool_call=call, **row) for row in rows
    )


def _reference(item: Item) -> dict[str, Any]:
    source = item.source
    field = next(name for name, rows in _TABLES.items() if isinstance(source, rows.model))
    row = {"layer": str(item.layer), "turn": item.turn, field: source.pk}
    if isinstance(source, FilePassage):
        row["file_id"] = source.file_id
    if isinstance(source, LifeEvent):
        row["message_id"] = source.message_id
    if item.span:
        row["start"], row["end"] = item.span
    return row


def references(items: Sequence[Item]) -> list[dict[str, Any]]:
    """Note what was given for a reply that is yet to come. It holds ids, and no text."""
    quoted = {memory.pk for item in items for memory in item.outdated.memories}
    rows = [{"layer": str(Layer.CORRECTIONS), "memory_id": pk} for pk in quoted]
    return [*map(_reference, items), *rows]


def store_references(reply: Message, rows: list[dict[str, Any]]) -> bool:
    """Record what `references` noted. Return whether all of it is still there."""
    found = _existing([row[field] for row in rows for field in _TABLES if field in row])
    kept = [row for row in rows if all(row[field] in found for field in _TABLES if field in row)]
    _store(reply, kept)
    return len(kept) == len(rows)


def _existing(ids: list[UUID]) -> set[UUID]:
    return {pk for rows in _TABLES.values() for pk in ids_of(rows.filter(pk__in=ids))}


def store_files(reply: Message, files: Sequence[Attachment]) -> None:
    """Record the files and pictures that a reply was given whole."""
    ContextItem.objects.bulk_create(
        ContextItem(space_id=reply.space_id, reply=reply, layer=Layer.FILES, file=file)
        for file in files
    )


def store_quoted(reply: Message, labels: Sequence[Label]) -> None:
    """Record the memories that labels quote, unless the reply was given them anyway."""
    quoted = {memory for label in labels for memory in label.memories}
    if not quoted:
        return
    given = set(reply.given().values_list("memory", flat=True))
    ContextItem.objects.bulk_create(
        ContextItem(space_id=reply.space_id, reply=reply, layer=Layer.CORRECTIONS, memory=memory)
        for memory in quoted
        if memory.pk not in given
    )


def still_there(items: Sequence[Item]) -> list[Item]:
    """Return the items whose sources have not been forgotten or deleted since they were read."""
    found = _existing([item.source.pk for item in items])
    return [item for item in items if item.source.pk in found]


def spent_by_layer(items: Sequence[Item]) -> dict[str, int]:
    spent: Counter[str] = Counter()
    for item in items:
        spent[item.layer.value] += item.tokens
    return dict(spent)
