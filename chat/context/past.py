"""What earlier chats contribute: insights, and how the recent ones began and ended."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby

from chat.context.items import Item
from chat.context.turn_context import TurnContext
from chat.models import Layer, Message, Summary
from chat.store import lookups
from memories.reading import recall
from memories.search.passages import sentences

RECENT_CHATS = 15
ENDING_OF_THE_LAST_DAY = 4  # messages; an older chat is given by its first and its last
CHATS_RESUMED = 3


def insights(context: TurnContext, turn: int | None) -> list[Item]:
    if not (context.switches.reference_chat_history and context.budget.insights):
        return []
    items = context.items(Layer.INSIGHTS, recall.insights(context.history_scope), turn)
    return context.fit(items, context.budget.insights)


def openings(context: TurnContext) -> list[Message]:
    wanted = context.switches.reference_chat_history and context.budget.recent
    if not wanted:
        return []
    return snippets(context, RECENT_CHATS)


def recent(context: TurnContext, opened: list[Message], given: Sequence[Item]) -> list[Item]:
    messages = news_among(context, opened, given)
    room = context.budget.recent - sum(i.tokens for i in given if i.layer == Layer.INSIGHTS)
    return context.fit(context.items(Layer.RECENT, messages, None), room)


def snippets(
    context: TurnContext,
    chats: int,
    *,
    oldest_first: bool = False,
    after: datetime | None = None,
    before: datetime | None = None,
) -> list[Message]:
    """Fetch the user's first and last words in other chats. All the first ones come first."""
    found = lookups.openings_and_endings(
        replace(context.history_scope, after=after, before=before),
        chats,
        oldest_first=oldest_first,
        last_of_the_last_day=ENDING_OF_THE_LAST_DAY,
    )
    by_chat = groupby(found, lambda message: message.conversation_id)
    placed = [pair for _, messages in by_chat for pair in enumerate(messages)]
    return [message for _, message in sorted(placed, key=lambda pair: pair[0])]


def endings(context: TurnContext, related: Sequence[Message]) -> list[Message]:
    """Fetch the last exchange of the chats that the user may want to take up again.

    Those are the chats of the `related` messages, and then the latest ones that went anywhere.
    """
    named = list(dict.fromkeys(message.conversation_id for message in related))
    return lookups.last_exchanges(context.history_scope, named[:1], RECENT_CHATS, CHATS_RESUMED)


def is_in(message: Message, summaries: str) -> bool:
    """Tell whether the summaries hold a message whole, but for the numbers of a list."""
    said = (sentence.strip() for sentence in sentences(message.content))
    return bool(summaries) and all(one in summaries or one[:-1].isdigit() for one in said)


def news_among(
    context: TurnContext, messages: list[Message], given: Sequence[Item]
) -> list[Message]:
    """Leave out repeats, and a "remember …" whose memory is given, corrected or switched off."""
    shown = {item.source.pk for item in given}
    texts = {context.message, *(item.source.content for item in given)}
    told = " ".join(item.line for item in given if isinstance(item.source, Summary))
    kept = []
    for message in messages:
        switched_off = message.saved_as and not context.switches.use_saved_memories
        spoken_for = message.corrected or switched_off or not shown.isdisjoint(message.saved_as)
        if not (spoken_for or message.content in texts or is_in(message, told)):
            kept.append(message)
            texts.add(message.content)
    return kept
