"""Gives what must never be missed, whether or not it resembles the request."""

from collections.abc import Sequence

from chat import lookups
from chat.context.items import Item, within
from chat.context.occasion import Occasion
from chat.models import Layer, Message
from memories import recall, tombstones
from memories.models import Memory
from memories.search import essentials, situations
from memories.search import lookups as index_lookups
from memories.search.essentials import Essential
from memories.search.passages import CHUNK_TOKENS, Span, best_span

MOST_MEMORIES = 100  # of each kind
MOST_MESSAGES = 4  # of each kind


def memories(
    occasion: Occasion, layer: Layer, turn: int | None, room: int
) -> tuple[list[Item], list[Memory]]:
    """Return the items of each kind of essential that fits whole, and the memories of the others.

    Of a kind that does not fit, the request must choose, since the newest may not be what matters.
    """
    kinds = index_lookups.essentials(occasion.memory_scope, ~Essential(0), MOST_MEMORIES)
    rows = recall.current_memories(list(kinds))
    fitting: list[Item] = []
    others: list[Memory] = []
    for kind in Essential:
        own = [rows[ref] for ref in kinds if kinds[ref] == kind and ref in rows]
        own = [memory for memory in own if not memory.pinned]
        items = fitting + occasion.items(layer, own, turn)
        if len(within(items, room)) == len(items):
            fitting = items
        else:
            others += own
    return fitting, others


def messages(occasion: Occasion, given: Sequence[Item]) -> dict[Message, Span]:
    """Find the essentials that were said in other chats, for they may never have been saved.

    Health is given only for a request in which it can matter, such as a meal or a remedy.
    """
    kinds = Essential(0) if occasion.reads_slowly else Essential.INSTRUCTION
    query = occasion.search.query
    if occasion.has_history and situations.bears_on_health(query.text, query.meaning):
        kinds |= Essential.HEALTH
    if not kinds:
        return {}
    refs = list(index_lookups.essentials(occasion.history_scope, kinds, MOST_MESSAGES))
    rows = lookups.recallable(refs)
    quotes = " ".join(item.source.quote for item in given if isinstance(item.source, Memory))
    said = {
        message: [
            sentence
            for sentence, kind in essentials.in_a_message(message.content).items()
            if kind in kinds and sentence not in quotes
        ]
        for message in (rows[ref] for ref in refs if ref in rows)
    }
    sentences = [sentence for own in said.values() for sentence in own]
    discarded = tombstones.barred(occasion.space, sentences) if sentences else set()
    return {
        message: best_span(message.content, " ".join(own), CHUNK_TOKENS)
        for message, own in said.items()
        if not discarded.issuperset(own)
    }


def tells_of_health(message: Message) -> bool:
    return Essential.HEALTH in essentials.in_a_message(message.content).values()
