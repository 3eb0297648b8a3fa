"""The searches that a model calls. In the on-demand style, the app makes them if it cannot."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from chat.context import cues, files, past, related
from chat.context.items import Item, short_id, within
from chat.context.turn_context import TurnContext
from chat.models import Layer, Message, Summary
from chat.store import lookups
from memories.models import RecallStyle
from memories.reading import recall
from memories.rules import in_prompt

MEMORIES_FOUND = 10
MESSAGES_FOUND = 5
REACH = 3  # messages on each side of the one that a chat is opened at


@dataclass(frozen=True)
class Found:
    name: str
    query: str
    items: list[Item]
    remark: str = ""  # for the model, with none of the user's words


def search_memories(context: TurnContext, query: str, *, with_rules: bool = False) -> Found:
    """Search memories and shared notes. A chat has been given the binding rules already."""
    search = context.search_for(query)
    scope = context.memory_scope
    memories = recall.relevant(search, scope, MEMORIES_FOUND)
    if not memories and not search.query.terms:  # "What do you know about me?"
        memories = recall.newest(scope, MEMORIES_FOUND)
    items = context.items(Layer.MEMORIES, memories, context.turn)
    shared = [rule for rule in context.rules if with_rules or not rule.binding]
    notes = context.items(Layer.NOTES, in_prompt.relevant(shared, search.query), context.turn)
    fitting = context.fit(items, context.budget.memories) + within(notes, context.budget.notes)
    return Found("search_memories", query, fitting)


def conversation_search(
    context: TurnContext, query: str, max_results: int = MESSAGES_FOUND
) -> Found:
    search = context.search_for(query)
    found, spans = related.messages_for(context, search, max_results * 2, with_answers=True)
    messages = past.news_among(context, found, [])[:max_results]
    items = context.items(Layer.HISTORY, messages, context.turn, query, spans)
    return Found("conversation_search", query, context.fit(items, context.budget.history))


def search_files(context: TurnContext, query: str) -> Found:
    return Found("search_files", query, files.search(context, query))


def recent_chats(
    context: TurnContext,
    n: int = 3,
    sort_order: str = "desc",
    before: datetime | None = None,
    after: datetime | None = None,
) -> Found:
    found = past.snippets(context, n, oldest_first=sort_order == "asc", after=after, before=before)
    messages = past.news_among(context, found, [])
    items = context.items(Layer.RECENT, messages, context.turn)
    return Found("recent_chats", "", context.fit(items, context.budget.history))


def open_chat(context: TurnContext, given: Sequence[Item], chat: str, shift: int) -> Found | None:
    """Read around the best hit in a chat. Only one that is among the `given` can be opened."""
    sources = [
        item.source
        for item in sorted(given, key=lambda item: (item.layer != Layer.HISTORY, -(item.turn or 0)))
        if isinstance(item.source, Message | Summary)
        and short_id(item.source.conversation_id) == chat.strip().lower()
    ]
    if not sources:
        return None
    position = next((one.position for one in sources if isinstance(one, Message)), REACH)
    centre = max(position + shift, 1)
    found = lookups.around(context.history_scope, sources[0].conversation_id, centre, REACH)
    found.sort(key=lambda message: abs(message.position - centre))
    messages = past.news_among(context, found, [])
    items = context.items(Layer.HISTORY, messages, context.turn)
    return Found("open_chat", "", context.fit(items, context.budget.history))


def unprompted(context: TurnContext) -> list[Found]:
    """Make the searches that a model with tools would have made, if the message looks back."""
    switches = context.switches
    if switches.recall_style != RecallStyle.ON_DEMAND:
        return []
    if not (cues.looks_back(context.message) or context.cites_another_chat):
        return []
    if switches.use_saved_memories and cues.looks_back(context.message):
        searches = [search_memories(context, context.query)]
    else:
        searches = []
    if switches.reference_chat_history:
        query = context.search.query
        if (query.terms or query.period) and not cues.resumes(context.message):
            searches.append(conversation_search(context, context.query))
        else:  # "Where did we leave off?"
            searches.append(recent_chats(context))
    return searches
