"""What a built-in model is given: the few memories and sentences that bear on the message.

It heeds what stands beside the question, and takes a minute over a long list. So its system prompt
holds only pins and standing instructions, and the rest is chosen for each turn.
"""

from collections.abc import Sequence
from contextlib import suppress

from django.conf import settings

from chat.context import cues, essentials, related
from chat.context.items import Item, cost_of, unseen, within
from chat.context.saved import FAR_BEHIND, SMALLEST_ITEM
from chat.context.turn_context import TurnContext
from chat.models import Layer
from memories.audience import confined
from memories.llm import reranking, tokens
from memories.llm.connection import ModelError
from memories.models import Essential, Memory
from memories.reading import recall
from memories.search.embedder import QUERY_SECONDS, site_embedder
from memories.search.passages import sentences
from memories.search.terms import terms

CANDIDATES = 16
MOST_MEMORIES = 6
MOST_PARTS = 8
RANK_COST = 0.005  # in cosine, for each place in the search's own order
FAR_LESS_LIKELY = 3.5  # to answer, in the reranker's log odds


def choose(
    context: TurnContext, layer: Layer, given: Sequence[Item], stable_at: int | None
) -> list[Item]:
    """Choose the memories and the history to add to `given`. Each gets half, or what is left."""
    room = context.budget.matches if context.asked else context.budget.history
    count, pinned = 0, 0
    if context.switches.use_saved_memories:
        count, pinned, _ = recall.measure(context.memory_scope, longest=0)
    stable = unseen(_stable(context, layer, stable_at, pinned), given) if count else []
    if context.is_answered:
        return stable
    given = [*given, *stable]
    memories = within(unseen(_relevant(context, layer), given), room) if count else []
    history = related.choose(
        context, [*given, *memories], room - cost_of(within(memories, room // 2))
    )
    memories = within(memories, room - cost_of(history))
    shown = {item.source.pk for item in [*given, *memories] if isinstance(item.source, Memory)}
    if len(shown) < count:
        context.left_out[layer] = count - len(shown)
    return stable + memories + history


def _stable(context: TurnContext, layer: Layer, turn: int | None, pinned: int) -> list[Item]:
    room = context.budget.total // 8
    newest = recall.newest(context.memory_scope, min(pinned, room // SMALLEST_ITEM))
    pins = within(context.items(layer, newest, turn), room)
    spare = room - cost_of(pins)
    return pins + essentials.memories(context, layer, turn, spare, [Essential.INSTRUCTION])[0]


def _relevant(context: TurnContext, layer: Layer) -> list[Item]:
    query = context.search.query
    scope = context.memory_scope
    # A memory can bear on these without resembling them. Elsewhere it invites a personal remark.
    is_personal = cues.wants_suggestions(context.message) or (
        cues.is_personal(context.message) and cues.asks_for_a_fact(context.message)
    )
    found = recall.relevant(
        context.search, scope, CANDIDATES, only_related=not is_personal, margin=FAR_BEHIND
    )
    found = _nearest_to_every_part(context, found)[:MOST_MEMORIES]
    if cues.asks_for_a_fact(context.message) and not cues.looks_back(context.message):
        found = _answering(context, found)
    if cues.looks_back(context.message) and not (found and query.terms):
        found = recall.newest(scope, context.budget.memories // SMALLEST_ITEM)
    items = context.items(layer, found, context.turn)
    kinds = essentials.health_that_matters(context)
    health, _ = essentials.memories(
        context, layer, context.turn, context.budget.memories // 3, kinds
    )
    return items[:1] + unseen(health, items[:1]) + unseen(items[1:], health)


def _answering(context: TurnContext, memories: list[Memory]) -> list[Memory]:
    """Keep the search's best memory, and those that answer about as well as any does."""
    if len(memories) < 2:
        return memories
    odds = reranking.scores(settings.EMBEDDER, context.query, [one.content for one in memories])
    if not odds:
        return memories
    floor = max(odds) - FAR_LESS_LIKELY
    return [one for n, one in enumerate(memories) if n == 0 or odds[n] >= floor]


def _nearest_to_every_part(context: TurnContext, memories: list[Memory]) -> list[Memory]:
    """Reorder memories for a message of several parts, such as a question with its options.

    One vector of the whole has its subject, but not the details that a preference is about.
    """
    parts = [part for part in sentences(context.message) if len(terms(part)) > 1][:MOST_PARTS]
    if len(parts) < 3 or len(memories) < 2:
        return memories
    is_private = context.is_confined or context.space.local_only
    with confined(is_private or any(one.local_only for one in memories)), suppress(ModelError):
        embedder = site_embedder()
        texts = [tokens.clip(text, 100) for text in [*parts, *(one.content for one in memories)]]
        vectors = embedder.directions(embedder.embed(texts, QUERY_SECONDS))
        nearness = vectors[len(parts) :] @ vectors[: len(parts)].mean(axis=0)
        order = sorted(range(len(memories)), key=lambda n: RANK_COST * n - nearness[n])
        return [memories[n] for n in order]
    return memories
