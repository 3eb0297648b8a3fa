"""The saved memories: all of them while they fit, else the pinned, essential and most relevant."""

from collections.abc import Sequence

from chat.context import cues, essentials
from chat.context.items import Item, unseen, within
from chat.context.turn_context import TurnContext
from chat.models import Layer
from memories.models import Memory
from memories.reading import recall
from memories.search.essentials import health_in

MOST_BEARING = 10
FAR_BEHIND = 5.0  # in the units of a search's score
SMALLEST_ITEM = 5  # tokens; bounds how many pins could possibly fit
USUAL_ITEM = 15  # tokens
MOST_RELEVANT = 20
MOST_FOR_A_STARTER = 3


def choose(
    context: TurnContext, layer: Layer, given: Sequence[Item], stable_at: int | None
) -> list[Item]:
    """Choose the memories to add to `given`.

    Those that do not depend on the message are placed at the turn `stable_at`.
    """
    if not context.switches.use_saved_memories:
        return []
    scope = context.memory_scope
    room = context.budget.memories if context.has_history else context.budget.memories_alone
    # A token is four characters at most, so a store that cannot fit need not be read.
    count, pinned, characters = recall.measure(scope, longest=context.budget.item * 2)
    if not count:
        return []
    stable = []
    if characters // 4 + count * context.phrasing.overhead <= room:
        stable = within(context.items(layer, recall.newest(scope, count), stable_at), room)
    pressing: list[Memory] = []
    if len(stable) < count:
        pins = recall.newest(scope, min(pinned, room // SMALLEST_ITEM))
        # Pins must not crowd out the memory that is asked about.
        stable = within(context.items(layer, pins, stable_at), room * 2 // 3)
        spare = min(room // 2, room * 2 // 3 - sum(item.tokens for item in stable))
        essential, pressing = essentials.memories(context, layer, stable_at, spare)
        stable += essential
    relevant: list[Item] = []
    if context.plain:
        # A small model overlooks what is not right beside the question, so these are repeated.
        relevant = within(context.items(layer, _closest(context, room), context.turn), room)
        stable = stable if stable_at is None else unseen(stable, relevant)
    elif len(stable) < count:
        items = unseen(context.items(layer, _closest(context, room), context.turn), stable)
        first = within([item for item in items if item.source in pressing], room // 4)
        items = first + unseen(items, first)
        relevant = unseen(within(items, room - sum(item.tokens for item in stable)), given)
    chosen = unseen(stable, given) + relevant
    shown = {item.source.pk for item in [*given, *chosen] if isinstance(item.source, Memory)}
    if len(shown) < count:
        context.left_out[layer] = count - len(shown)
    return chosen


def bearing(context: TurnContext, given: Sequence[Item]) -> list[Item]:
    """Choose only the memories that bear on the request, and the matters of health that may."""
    if not context.switches.use_saved_memories:
        return []
    room = context.budget.memories // (2 if context.reads_slowly else 1)
    found = recall.relevant(context.search, context.memory_scope, MOST_BEARING, margin=FAR_BEHIND)
    named = health_in(context.message)
    kinds = list(dict.fromkeys([*named, *essentials.health_that_matters(context)]))
    health, _ = essentials.memories(context, Layer.PROFILE, context.turn, room // 2, kinds)
    items = health + unseen(context.items(Layer.PROFILE, found, context.turn), health)
    return within(unseen(items, given), room)


def _closest(context: TurnContext, room: int) -> list[Memory]:
    # A preference can bear on a request that it does not resemble, so a capable model gets the
    # closest memories however distant. A small one would be led astray by them.
    limit = MOST_RELEVANT
    if context.budget.is_pooled:
        limit = min(max(limit, room // USUAL_ITEM), 2 * MOST_RELEVANT)
    if context.plain:
        limit = MOST_FOR_A_STARTER
    found = recall.relevant(context.search, context.memory_scope, limit, only_related=context.plain)
    if found or (context.plain and not cues.looks_back(context.message)):
        return found
    return recall.newest(context.memory_scope, limit)
