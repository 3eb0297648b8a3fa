"""Which layers each recall style gives, before the model has asked for anything."""

from collections.abc import Sequence

from chat.context import cues, past, related, saved, shared, slow_reader
from chat.context.items import Item, cost_of, unseen
from chat.context.occasion import Occasion
from chat.models import Layer
from memories.models import RecallStyle


def gather(occasion: Occasion, given: Sequence[Item], *, opening: bool) -> list[Item]:
    """Choose the items to add to `given`. On `opening`, the system prompt can take some too."""
    return shared.notes(occasion, given) + _personal(occasion, given, opening=opening)


def _personal(occasion: Occasion, given: Sequence[Item], *, opening: bool) -> list[Item]:
    style = occasion.switches.recall_style
    if style == RecallStyle.AUTOMATIC:
        if occasion.switches.reference_chat_history:
            occasion.search.begin()
        # These need no search, so they are read while the query is embedded.
        insights = past.insights(occasion, None) if opening else []
        opened = past.openings(occasion) if opening else []
        items = _recalled(occasion, Layer.MEMORIES, given, None if opening else occasion.turn)
        # After the related ones, so that a message is given whole rather than as a snippet.
        return items + insights + past.recent(occasion, opened, items + insights)
    if style != RecallStyle.WHEN_ASKED:
        return []
    if occasion.is_asked_to_recall and cues.asks_for_everything(occasion.message):
        items = _recalled(occasion, Layer.PROFILE, given, occasion.turn)
        return items + unseen(past.insights(occasion, occasion.turn), given)
    if occasion.is_asked_to_recall:
        memories = saved.bearing(occasion, given)
        room = occasion.budget.history - (cost_of(memories) if occasion.reads_slowly else 0)
        return memories + related.choose(occasion, [*given, *memories], room, only_matches=True)
    if occasion.cites_another_chat:
        return related.choose(occasion, given, occasion.budget.history, only_matches=True)
    return []


def _recalled(
    occasion: Occasion, layer: Layer, given: Sequence[Item], stable_at: int | None
) -> list[Item]:
    """Choose the saved memories and the related history."""
    if occasion.is_quoted_to:
        return slow_reader.choose(occasion, layer, given, stable_at)
    memories = saved.choose(occasion, layer, given, stable_at)
    room = occasion.budget.history_beside(sum(item.tokens for item in memories))
    return memories + related.choose(occasion, [*given, *memories], room)
