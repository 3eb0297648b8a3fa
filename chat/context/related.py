"""The parts of earlier chats that bear on a request.

They are mostly the user's own words, from several chats, and each is quoted by its best passage.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from uuid import UUID

import numpy as np

from chat.context import cues, essentials, past, quotes
from chat.context.items import MESSAGE_TOKENS, Item, unseen
from chat.context.turn_context import TurnContext
from chat.models import Layer, Message, Summary
from chat.store import lookups
from memories.language.cues import OBJECTION
from memories.models import Source
from memories.search import lookups as index_lookups
from memories.search import ranking
from memories.search.engine import Hit, Search
from memories.search.lookups import Setting
from memories.search.passages import CHUNK_TOKENS, Span, best_span

TOKENS_OF_A_HIT = 40  # about the mean, with its date and its chat's title
FEWEST_HITS = 10
MOST_HITS = 100
SUMMARIES = 2
LEADING = 3  # messages
FRESH = timedelta(days=14)  # after which a chat's summary goes before its messages

QUOTED_AT_LENGTH = 8  # hits; the others are brief, so that more chats are heard
BRIEF_TOKENS = 45
UNASKED_ANSWER_TOKENS = 45
OWN_WORDS_FOR_AN_ANSWER = 3  # So many of the user's messages are given for each old answer.
# These are in the units of a search's score.
SAME_CHAT_COST = 2.5
UNASKED_ANSWER_COST = 0.5
CLOSE_BEHIND = 5.0
FAR_BEHIND = 6.0  # the best hit, after which a hit is more likely to mislead than to help
FURTHEST = 9.0  # for a long request, or one that takes several chats


def choose(
    context: TurnContext, given: Sequence[Item], room: int, *, only_matches: bool = False
) -> list[Item]:
    """Choose the related history to add to `given`, within `room` tokens.

    What must never be missed is added whether it matches or not, unless `only_matches` is set.
    """
    if not context.switches.reference_chat_history:
        return []
    whole = [item for item in given if not item.is_snippet]
    if context.reads_slowly:
        best = quotes.choose(context, whole, room)
        found = list(best)
        spans = {message.pk: span for message, span in best.items()}
    else:
        limit = min(max(room // TOKENS_OF_A_HIT, FEWEST_HITS), MOST_HITS)
        found, spans = messages_for(context, context.search, limit)
    if cues.resumes(context.message):
        endings = past.endings(context, found)
        found = endings + found
        spans |= {one.pk: best_span(one.content, "", CHUNK_TOKENS) for one in endings}
    if not (context.plain or only_matches):
        essential = essentials.messages(context, given, room // 3)
        found = [*found[:LEADING], *essential, *found[LEADING:]]
        spans = {message.pk: span for message, span in essential.items()} | spans
    messages = past.news_among(context, found, whole)
    # A summary would take the whole of a small model's share.
    summaries = [] if context.reads_slowly else _summaries(context, found)
    items = _in_order(context, messages, summaries, spans)
    told = [item for item in given if isinstance(item.source, Summary)]
    return context.fit(unseen(items, told), room)


def messages_for(
    context: TurnContext, search: Search, limit: int, *, with_answers: bool = False
) -> tuple[list[Message], dict[UUID, Span]]:
    """Find the related messages, best first, and the passage of each to quote.

    Old answers are few and brief, unless the query asks for them or `with_answers` is set.
    """
    query = search.query
    wants_answers = with_answers or query.by_user is False or bool(query.speakers)
    hits = search.run(context.history_scope, 2 * limit, only_related=False)
    best = next((hit.score for hit in hits if hit.is_related), None)
    if best is None:
        return [], {}
    # A long request is like no one message, so those that rank beside a related one count too.
    is_long = len(query.terms) > ranking.MANY_TERMS
    near = CLOSE_BEHIND if is_long else -math.inf
    far = FURTHEST if is_long or context.asked else FAR_BEHIND
    hits = [hit for hit in hits if best - hit.score <= (far if hit.is_related else near)]
    hits = _spread(hits, wants_answers)[:limit]
    settings = index_lookups.settings_of([hit.ref for hit in hits], query.meaning)
    refs = _without_the_rejected(hits, settings, keeps_them=query.by_user is False)
    rows = lookups.recallable(refs)
    messages = [rows[ref] for ref in refs if ref in rows]
    spans = {}
    for rank, message in enumerate(messages):
        if message.by_user:
            size = CHUNK_TOKENS if rank < QUOTED_AT_LENGTH else BRIEF_TOKENS
        else:
            size = MESSAGE_TOKENS if wants_answers else UNASKED_ANSWER_TOKENS
        closest = settings[message.pk].closest_chunk if message.pk in settings else None
        size = min(size, context.budget.item)
        spans[message.pk] = best_span(message.content, query.text, size, closest)
    if not wants_answers:
        messages = _without_padding(messages, spans)
    return messages, spans


def _without_padding(messages: list[Message], spans: dict[UUID, Span]) -> list[Message]:
    """Leave out the answers whose passage is in another answer too, as a stock phrase is."""
    answers = [message for message in messages if not message.by_user]
    padded = set()
    for answer in answers:
        start, end = spans[answer.pk]
        passage = answer.content[start:end]
        if any(passage in other.content != answer.content for other in answers):
            padded.add(answer)
    return [message for message in messages if message not in padded]


def _spread(hits: list[Hit], wants_answers: bool) -> list[Hit]:
    """Reorder the hits so that no chat fills the list, and leave out the surplus of old answers."""
    threads = np.array([hit.thread for hit in hits])
    worth = ranking.spread(threads, np.array([hit.score for hit in hits]), SAME_CHAT_COST)
    if not wants_answers:
        worth -= UNASKED_ANSWER_COST * np.array([not hit.by_user for hit in hits])
    ordered = [hits[n] for n in np.argsort(-worth, kind="stable")]
    if wants_answers:
        return ordered
    kept: list[Hit] = []
    own = 0
    for hit in ordered:
        answers = len(kept) - own
        if hit.by_user or answers * OWN_WORDS_FOR_AN_ANSWER <= own:
            kept.append(hit)
            own += hit.by_user
    return kept


def _without_the_rejected(
    hits: list[Hit], settings: dict[UUID, Setting], *, keeps_them: bool
) -> list[UUID]:
    """Put the user's objection in the place of an answer that they rejected, or else beside it."""
    refs = []
    for hit in hits:
        setting = settings.get(hit.ref)
        objection = None
        if setting and not hit.by_user and OBJECTION.search(setting.reaction_opening or ""):
            objection = setting.reaction
        if objection:
            refs.append(objection)
        if keeps_them or not objection:
            refs.append(hit.ref)
    return list(dict.fromkeys(refs))


def _summaries(context: TurnContext, found: list[Message]) -> list[Summary]:
    """Fetch the summaries of the leading chats, or search for some if few messages were found."""
    if len(found) >= FEWEST_HITS:
        chats = list(dict.fromkeys(message.conversation_id for message in found[:LEADING]))
        return lookups.summaries_of(chats[:SUMMARIES])
    scope = replace(context.history_scope, source=Source.SUMMARY)
    refs = [hit.ref for hit in context.search.run(scope, SUMMARIES)]
    rows = lookups.summaries(refs)
    return [rows[ref] for ref in refs if ref in rows]


def _in_order(
    context: TurnContext, messages: list[Message], summaries: list[Summary], spans: dict[UUID, Span]
) -> list[Item]:
    """Order related history for the prompt, with nothing given twice.

    The summary of an old chat that leads the results comes early. Any other comes last, and only
    if none of its chat's messages is given.
    """
    horizon = context.now - FRESH
    quoted = {message.conversation_id for message in messages}
    leading = {message.conversation_id for message in messages[:LEADING]}
    old = [one for one in summaries if one.conversation.active_at < horizon]
    old = [one for one in old if one.conversation_id in leading]
    others = [one for one in summaries if one.conversation_id not in quoted]
    as_items = partial(context.items, Layer.HISTORY, turn=context.turn, spans=spans)
    summarised = as_items(old)
    shown = " ".join(item.line for item in summarised)
    rest = [message for message in messages if not past.is_in(message, shown)]
    # The best match stays first: the budget may have room for little else.
    return [*as_items(rest[:1]), *summarised, *as_items([*rest[1:], *others])]
