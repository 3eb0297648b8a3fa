"""What earlier chats contribute: the recent ones, and the messages related to this turn."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby

from chat import history, lookups
from chat.context.items import Item
from chat.context.occasion import Occasion
from chat.models import Layer, Message
from memories.search.passages import is_question, sentences

RECENT_CHATS = 15
SNIPPETS, SNIPPETS_OF_THE_LAST_DAY = 2, 5
RELATED_MESSAGES = 10
MOST_FOR_A_SMALL_MODEL = 2

_ABOUT_ONESELF = re.compile(r"\b(?:i|my|we|our)\b|我|\b(?:is|are|was|were)\b", re.IGNORECASE)


def recent(occasion: Occasion, given: Sequence[Item]) -> list[Item]:
    if not (occasion.switches.reference_chat_history and occasion.budget.recent):
        return []
    messages = news_among(occasion, snippets(occasion, RECENT_CHATS), given)
    return occasion.fit(occasion.items(Layer.RECENT, messages, None), occasion.budget.recent)


def snippets(
    occasion: Occasion,
    chats: int,
    *,
    oldest_first: bool = False,
    after: datetime | None = None,
    before: datetime | None = None,
) -> list[Message]:
    """The user's opening words in other chats. Every chat's first come before any chat's second."""
    openings = lookups.openings(
        replace(occasion.history_scope, after=after, before=before),
        chats,
        oldest_first=oldest_first,
        each=SNIPPETS,
        each_of_the_last_day=SNIPPETS_OF_THE_LAST_DAY,
    )
    by_chat = groupby(openings, lambda message: message.conversation_id)
    placed = [pair for _, messages in by_chat for pair in enumerate(messages)]
    return [message for _, message in sorted(placed, key=lambda pair: pair[0])]


def related(occasion: Occasion, given: Sequence[Item]) -> list[Item]:
    if not occasion.switches.reference_chat_history:
        return []
    found = history.related(occasion.search, occasion.history_scope, RELATED_MESSAGES)
    messages = news_among(occasion, found, [item for item in given if not item.is_snippet])
    if occasion.plain:
        messages = [m for m in messages if _helps_a_small_model(occasion, m)]
        messages = messages[:MOST_FOR_A_SMALL_MODEL]
    items = occasion.items(Layer.HISTORY, messages, occasion.turn)
    return occasion.fit(items, occasion.budget.history)


def _helps_a_small_model(occasion: Occasion, message: Message) -> bool:
    """It would answer an old request in place of the new one, or copy its own old answer."""
    if not message.by_user:
        return occasion.search.query.by_user is False
    return any(_ABOUT_ONESELF.search(s) and not is_question(s) for s in sentences(message.content))


def news_among(occasion: Occasion, messages: list[Message], given: Sequence[Item]) -> list[Message]:
    """Leave out repeats, and a "remember …" whose memory is given, corrected or switched off."""
    shown = {item.source.pk for item in given}
    texts = {occasion.message, *(item.source.content for item in given)}
    kept = []
    for message in messages:
        switched_off = message.saved_as and not occasion.switches.use_saved_memories
        spoken_for = message.corrected or switched_off or not shown.isdisjoint(message.saved_as)
        if not spoken_for and message.content not in texts:
            kept.append(message)
            texts.add(message.content)
    return kept
