"""What earlier chats contribute: the recent ones, and the messages related to this turn."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import groupby

from chat import history
from chat.context.items import Item
from chat.context.occasion import Occasion
from chat.models import Citation, Conversation, Layer, Message
from memories.models import Origin, Status
from memories.search.passages import is_question, sentences

RECENT_CHATS = 15
SNIPPETS, SNIPPETS_OF_THE_LAST_DAY = 2, 5
RELATED_MESSAGES = 10
MOST_FOR_A_SMALL_MODEL = 2


def recent(occasion: Occasion, given: Sequence[Item]) -> list[Item]:
    if not (occasion.switches.reference_chat_history and occasion.budget.recent):
        return []
    chats = history.other_chats(occasion.space, occasion.chat_id)[:RECENT_CHATS]
    messages = news_among(occasion, snippets(occasion, list(chats)), given)
    return occasion.fit(occasion.items(Layer.RECENT, messages, None), occasion.budget.recent)


def snippets(occasion: Occasion, chats: Sequence[Conversation]) -> list[Message]:
    """The user's opening words in each chat. Every chat's first come before any chat's second."""
    yesterday = occasion.now - timedelta(days=1)
    each = [SNIPPETS_OF_THE_LAST_DAY if chat.active_at > yesterday else SNIPPETS for chat in chats]
    by_chat = groupby(history.openings(chats, each), lambda message: message.conversation_id)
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
    """It would answer an old question in place of the new one, or copy its own old answer."""
    if not message.by_user:
        return occasion.search.query.by_user is False
    return not all(map(is_question, sentences(message.content)))


def news_among(occasion: Occasion, messages: list[Message], given: Sequence[Item]) -> list[Message]:
    """Leave out repeats, and a "remember …" whose memory is given or has been corrected."""
    if not messages:
        return []
    requests = Citation.objects.filter(
        message__conversation__in={message.conversation_id for message in messages},
        memory__origin=Origin.EXPLICIT,
    ).values_list("memory", "memory__status", "message__conversation", "message__position")
    shown = {item.source.pk for item in given}
    covered = {
        (chat, position + offset)
        for memory, status, chat, position in requests
        if memory in shown or status != Status.ACTIVE
        for offset in (0, 1)  # the reply repeats it
    }
    texts = {occasion.message, *(item.source.content for item in given)}
    kept = []
    for message in messages:
        place = (message.conversation_id, message.position)
        if place not in covered and message.content not in texts:
            kept.append(message)
            texts.add(message.content)
    return kept
