"""Gives what must never be missed, whether or not it resembles the request."""

from collections.abc import Sequence

from chat.context import cues
from chat.context.items import Item, within
from chat.context.turn_context import TurnContext
from chat.models import Layer, Message
from chat.store import lookups
from memories.llm import tokens
from memories.models import Essential, Memory
from memories.privacy import tombstones
from memories.reading import recall
from memories.search import lookups as index_lookups
from memories.search import situations
from memories.search.essentials import in_a_message
from memories.search.passages import Span, best_span

MOST_MEMORIES = 100  # of each kind
MOST_MESSAGES = 4  # of each kind
MESSAGE_TOKENS = 70
BYLINE_TOKENS = 30  # with its chat's title


def memories(
    context: TurnContext,
    layer: Layer,
    turn: int | None,
    room: int,
    wanted: Sequence[Essential] = tuple(Essential),
) -> tuple[list[Item], list[Memory]]:
    """Return the items of each kind of essential that fits whole, and the memories of the others.

    Of a kind that does not fit, the request must choose, since the newest may not be what matters.
    """
    kinds = index_lookups.essentials(context.memory_scope, wanted, MOST_MEMORIES)
    rows = recall.current_memories(list(kinds))
    fitting: list[Item] = []
    others: list[Memory] = []
    for kind in wanted:
        own = [rows[ref] for ref in kinds if kinds[ref] == kind and ref in rows]
        own = [memory for memory in own if not memory.pinned]
        items = fitting + context.items(layer, own, turn)
        if len(within(items, room)) == len(items):
            fitting = items
        else:
            others += own
    return fitting, others


def health_that_matters(context: TurnContext) -> list[Essential]:
    query = context.search.query
    kinds = situations.health_that_matters(query.text, query.meaning)
    if not context.reads_slowly:
        return kinds
    # A small model has room for little. Its food and medicine are for `health` to look after.
    wants_advice = not cues.asks_for_a_fact(context.message)
    return [kind for kind in kinds[:1] if kind == Essential.CONDITION and wants_advice]


def messages(context: TurnContext, given: Sequence[Item], room: int) -> dict[Message, Span]:
    """Find the essentials that were said in other chats, for they may never have been saved.

    Health is given only for a request in which it can matter, such as a meal or a remedy.
    """
    if not context.has_history:
        return {}
    kinds = health_that_matters(context)
    if not context.reads_slowly:  # A small model takes nothing in a reference for an instruction.
        kinds.append(Essential.INSTRUCTION)
    if not kinds:
        return {}
    refs = list(index_lookups.essentials(context.history_scope, kinds, MOST_MESSAGES))
    if not refs:
        return {}
    rows = lookups.recallable(refs)
    quotes = " ".join(item.source.quote for item in given if isinstance(item.source, Memory))
    said = {
        rows[ref]: _sentences(rows[ref], Essential(sum(kinds)), quotes)
        for ref in refs
        if ref in rows
    }
    discarded = tombstones.barred(context.space, [one for own in said.values() for one in own])
    spans = {}
    for message, own in said.items():
        start, end = best_span(message.content, " ".join(own), MESSAGE_TOKENS)
        cost = tokens.count(message.content[start:end]) + BYLINE_TOKENS
        if cost <= room and not discarded.issuperset(own):
            spans[message] = start, end
            room -= cost
    return spans


def _sentences(message: Message, kinds: Essential, quotes: str) -> list[str]:
    """List a message's essential sentences, except those that a given memory was learned from."""
    found = in_a_message(message.content)
    return [sentence for sentence, own in found.items() if own & kinds and sentence not in quotes]
