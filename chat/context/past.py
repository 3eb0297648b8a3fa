"""What earlier chats contribute: insights, the recent ones, and what is related to this turn."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby

from chat import history, lookups
from chat.context.items import Item, unseen
from chat.context.occasion import Occasion
from chat.models import Layer, Message, Summary
from memories import recall
from memories.search.models import Source
from memories.search.passages import is_question, sentences

RECENT_CHATS = 15
SNIPPETS = 2
SNIPPETS_OF_THE_LAST_DAY = 5
RELATED_MESSAGES = 10
RELATED_SUMMARIES = 2
FRESH = timedelta(days=14)  # after which a chat's summary goes before its messages
MOST_FOR_A_SMALL_MODEL = 2

_ABOUT_ONESELF = re.compile(r"\b(?:i|my|we|our)\b|我|\b(?:is|are|was|were)\b", re.IGNORECASE)


def insights(occasion: Occasion, turn: int | None) -> list[Item]:
    if not (occasion.switches.reference_chat_history and occasion.budget.insights):
        return []
    items = occasion.items(Layer.INSIGHTS, recall.insights(occasion.history_scope), turn)
    return occasion.fit(items, occasion.budget.insights)


def openings(occasion: Occasion) -> list[Message]:
    wanted = occasion.switches.reference_chat_history and occasion.budget.recent
    if not wanted:
        return []
    return snippets(occasion, RECENT_CHATS)


def recent(occasion: Occasion, opened: list[Message], given: Sequence[Item]) -> list[Item]:
    messages = news_among(occasion, opened, given)
    room = occasion.budget.recent - sum(i.tokens for i in given if i.layer == Layer.INSIGHTS)
    return occasion.fit(occasion.items(Layer.RECENT, messages, None), room)


def snippets(
    occasion: Occasion,
    chats: int,
    *,
    oldest_first: bool = False,
    after: datetime | None = None,
    before: datetime | None = None,
) -> list[Message]:
    """Fetch the user's opening words in other chats, every chat's first before any's second."""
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
    if occasion.reads_slowly:
        messages = [m for m in messages if _helps_a_small_model(occasion, m)]
        messages = messages[:MOST_FOR_A_SMALL_MODEL]
    summaries = [] if occasion.plain else _summaries(occasion)
    items = _in_order(occasion, messages, summaries)
    told = [item for item in given if isinstance(item.source, Summary)]
    return occasion.fit(unseen(items, told), occasion.budget.history)


def _summaries(occasion: Occasion) -> list[Summary]:
    scope = replace(occasion.history_scope, source=Source.SUMMARY)
    refs = [hit.ref for hit in occasion.search.run(scope, RELATED_SUMMARIES)]
    found = lookups.summaries(refs)
    return [found[ref] for ref in refs if ref in found]


def _in_order(occasion: Occasion, messages: list[Message], summaries: list[Summary]) -> list[Item]:
    """Order related history for the prompt, with nothing given twice.

    A fresh chat is given by its messages, and an old one by its summary.
    """
    horizon = occasion.now - FRESH
    quoted = {message.conversation_id for message in messages}
    old = [one for one in summaries if one.conversation.active_at < horizon]
    fresh = [one for one in summaries if one not in old and one.conversation_id not in quoted]
    as_items = partial(occasion.items, Layer.HISTORY, turn=occasion.turn)
    summarised = as_items(old)
    shown = " ".join(item.line for item in summarised)
    rest = [message for message in messages if not _is_in(message, shown)]
    # The best match stays first, whatever its age: the budget may have room for little else.
    later = sorted(rest[1:], key=lambda message: message.created_at < horizon)
    newer = sum(message.created_at >= horizon for message in later)
    return [*as_items(rest[:1] + later[:newer]), *summarised, *as_items([*later[newer:], *fresh])]


def _is_in(message: Message, summaries: str) -> bool:
    return bool(summaries) and all(s.strip() in summaries for s in sentences(message.content))


def _helps_a_small_model(occasion: Occasion, message: Message) -> bool:
    """Tell whether a small model can be shown an old message without being misled.

    It would answer an old request in place of the new one, or copy its own old answer.
    """
    if not message.by_user:
        return occasion.search.query.by_user is False
    return any(_ABOUT_ONESELF.search(s) and not is_question(s) for s in sentences(message.content))


def news_among(occasion: Occasion, messages: list[Message], given: Sequence[Item]) -> list[Message]:
    """Leave out repeats, and a "remember …" whose memory is given, corrected or switched off."""
    shown = {item.source.pk for item in given}
    texts = {occasion.message, *(item.source.content for item in given)}
    told = " ".join(item.line for item in given if isinstance(item.source, Summary))
    kept = []
    for message in messages:
        switched_off = message.saved_as and not occasion.switches.use_saved_memories
        spoken_for = message.corrected or switched_off or not shown.isdisjoint(message.saved_as)
        if not (spoken_for or message.content in texts or _is_in(message, told)):
            kept.append(message)
            texts.add(message.content)
    return kept
