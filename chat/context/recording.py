"""Records what a reply was given: by reference, so that forgetting leaves no copy."""

from collections import Counter
from collections.abc import Sequence

from chat.context.items import Item
from chat.context.outdated import Label
from chat.models import Attachment, ContextItem, FilePassage, Layer, Message, Summary, ToolCall
from memories.models import Memory, Rule


def store(reply: Message, items: Sequence[Item], call: ToolCall | None = None) -> None:
    ContextItem.objects.bulk_create(
        ContextItem(
            space_id=reply.space_id,
            reply=reply,
            layer=item.layer,
            memory=item.source if isinstance(item.source, Memory) else None,
            message=item.source if isinstance(item.source, Message) else None,
            summary=item.source if isinstance(item.source, Summary) else None,
            rule=item.source if isinstance(item.source, Rule) else None,
            file_id=item.source.file_id if isinstance(item.source, FilePassage) else None,
            file_passage=item.source if isinstance(item.source, FilePassage) else None,
            turn=item.turn,
            tool_call=call,
            start=item.span[0] if item.span else None,
            end=item.span[1] if item.span else None,
        )
        for item in items
    )
    store_quoted(reply, [item.outdated for item in items])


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
    given = set(reply.context_items.values_list("memory", flat=True))
    ContextItem.objects.bulk_create(
        ContextItem(space_id=reply.space_id, reply=reply, layer=Layer.CORRECTIONS, memory=memory)
        for memory in quoted
        if memory.pk not in given
    )


def still_there(items: Sequence[Item]) -> list[Item]:
    """Return the items whose sources have not been forgotten or deleted since they were read."""
    ids = [item.source.pk for item in items]
    personal = Memory.objects.unforgotten(), Message.objects.readable(), Summary.objects
    tables = *personal, Rule.objects, FilePassage.objects
    found = {pk for rows in tables for pk in rows.filter(pk__in=ids).values_list("pk", flat=True)}
    return [item for item in items if item.source.pk in found]


def spent_by_layer(items: Sequence[Item]) -> dict[str, int]:
    spent: Counter[str] = Counter()
    for item in items:
        spent[item.layer.value] += item.tokens
    return dict(spent)
