"""The three searches of the on-demand style. A model calls them; or, lacking tools, the app."""

from dataclasses import dataclass
from datetime import datetime

from chat import history
from chat.context import cues, past
from chat.context.items import Item
from chat.context.occasion import Occasion
from chat.models import Layer
from memories import recall
from memories.models import RecallStyle

MEMORIES_FOUND = 10
MESSAGES_FOUND = 5


@dataclass(frozen=True)
class Found:
    name: str
    query: str
    items: list[Item]


def search_memories(occasion: Occasion, query: str) -> Found:
    search = occasion.search_for(query)
    scope = occasion.memory_scope
    memories = recall.relevant(search, scope, MEMORIES_FOUND)
    if not memories and not search.query.terms:  # "What do you know about me?"
        memories = recall.newest(scope, MEMORIES_FOUND)
    items = occasion.items(Layer.MEMORIES, memories, occasion.turn)
    return Found("search_memories", query, occasion.fit(items, occasion.budget.memories))


def conversation_search(occasion: Occasion, query: str, max_results: int = MESSAGES_FOUND) -> Found:
    found = history.related(occasion.search_for(query), occasion.history_scope, max_results * 2)
    messages = past.news_among(occasion, found, [])[:max_results]
    items = occasion.items(Layer.HISTORY, messages, occasion.turn, query)
    return Found("conversation_search", query, occasion.fit(items, occasion.budget.history))


def recent_chats(
    occasion: Occasion,
    n: int = 3,
    sort_order: str = "desc",
    before: datetime | None = None,
    after: datetime | None = None,
) -> Found:
    found = past.snippets(occasion, n, oldest_first=sort_order == "asc", after=after, before=before)
    messages = past.news_among(occasion, found, [])
    items = occasion.items(Layer.RECENT, messages, occasion.turn)
    return Found("recent_chats", "", occasion.fit(items, occasion.budget.history))


def unprompted(occasion: Occasion) -> list[Found]:
    """Make the searches that a model with tools would have made, if the message looks back."""
    switches = occasion.switches
    if switches.recall_style != RecallStyle.ON_DEMAND or not cues.looks_back(occasion.message):
        return []
    if switches.use_saved_memories:
        searches = [search_memories(occasion, occasion.query)]
    else:
        searches = []
    if switches.reference_chat_history:
        query = occasion.search.query
        if query.terms or query.period:
            searches.append(conversation_search(occasion, occasion.query))
        else:  # "Where did we leave off?"
            searches.append(recent_chats(occasion))
    return searches
