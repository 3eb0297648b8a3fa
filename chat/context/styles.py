"""Which layers each recall style gives, before the model has asked for anything."""

from collections.abc import Sequence

from chat.context import comparing, counting, cues, lists, past, related, saved, shared, slow_reader
from chat.context.items import Item, cost_of, unseen
from chat.context.turn_context import TurnContext
from chat.models import Layer
from memories.models import RecallStyle


def gather(context: TurnContext, given: Sequence[Item], *, opening: bool) -> list[Item]:
    """Choose the items to add to `given`. On `opening`, the system prompt can take some too."""
    return shared.notes(context, given) + _personal(context, given, opening=opening)


def _personal(context: TurnContext, given: Sequence[Item], *, opening: bool) -> list[Item]:
    style = context.switches.recall_style
    if style == RecallStyle.AUTOMATIC:
        if context.switches.reference_chat_history:
            context.search.begin()
        # These need no search, so they are read while the query is embedded.
        insights = past.insights(context, None) if opening else []
        opened = past.openings(context) if opening else []
        items = _recalled(context, Layer.MEMORIES, given, None if opening else context.turn)
        # After the related ones, so that a message is given whole rather than as a snippet.
        return items + insights + past.recent(context, opened, items + insights)
    if style != RecallStyle.WHEN_ASKED:
        return []
    if context.is_asked_to_recall and cues.asks_for_everything(context.message):
        items = _recalled(context, Layer.PROFILE, given, context.turn)
        return items + unseen(past.insights(context, context.turn), given)
    if context.is_asked_to_recall:
        whole = _whole(context)
        memories = whole + saved.bearing(context, [*given, *whole])
        room = context.budget.history - (cost_of(memories) if context.reads_slowly else 0)
        return memories + related.choose(context, [*given, *memories], room, only_matches=True)
    if context.cites_another_chat:
        return related.choose(context, given, context.budget.history, only_matches=True)
    return []


def _recalled(
    context: TurnContext, layer: Layer, given: Sequence[Item], stable_at: int | None
) -> list[Item]:
    """Choose the saved memories and the related history."""
    whole = _whole(context)
    if context.is_quoted_to:
        return whole + slow_reader.choose(context, layer, [*given, *whole], stable_at)
    memories = saved.choose(context, layer, given, stable_at)
    room = context.budget.history_beside(sum(item.tokens for item in [*memories, *whole]))
    return memories + whole + related.choose(context, [*given, *memories, *whole], room)


def _whole(context: TurnContext) -> list[Item]:
    """Choose all that a total, a list or a span of time takes. Other requests get nothing here."""
    context.worked_out = ""
    if context.plain:
        return []
    if items := lists.choose(context):
        return items
    if not context.switches.reference_chat_history:
        return []
    if context.is_quoted_to and (items := comparing.choose(context)):
        return items
    return counting.choose(context, context.asked) if context.asked else []
