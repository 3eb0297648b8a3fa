"""Gathers every sentence of the user's that may bear on a total or a list.

A search finds the best few. A total needs them all, also those that share no word with it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from uuid import UUID

from django.db.models import QuerySet

from chat.context import cues
from chat.context.items import Item
from chat.context.turn_context import TurnContext
from chat.events.figures import figures_in
from chat.events.questions import Asked
from chat.events.totals import WEEK, Days
from chat.learning import own_words
from chat.models import Layer, Message, Role
from chat.store import lookups
from memories.search.engine import TOLD_WITHIN
from memories.search.passages import Span, is_question, whole_sentences

MOST_HITS = 200
MOST_READ = 2000  # messages, the newest
LEADING = 20  # hits, which are related enough to need no word or figure of the question's


@dataclass(frozen=True)
class Sentence:
    message: Message
    span: Span

    @property
    def text(self) -> str:
        return self.message.content[slice(*self.span)]


def own_messages(context: TurnContext, days: Days | None) -> QuerySet[Message]:
    """Return what the user wrote that may tell of these days."""
    messages = Message.objects.readable().filter(
        context.audience.filter("conversation__"),
        space=context.space,
        role=Role.USER,
        copy_of=None,
        conversation__temporary=False,
    )
    if context.chat_id:
        messages = messages.exclude(conversation=context.chat_id, position__gte=context.turn)
    after, before = _bounds(context, days)
    if after:
        messages = messages.filter(created_at__gte=after)
    return messages.filter(created_at__lt=before) if before else messages


def _bounds(context: TurnContext, days: Days | None) -> tuple[datetime | None, datetime | None]:
    if days is None:
        return None, None
    today = context.now.date()
    first = today - timedelta(WEEK) if days.is_this_week(today) else days.first

    def start_of(day: date) -> datetime:
        return datetime.combine(day, time(), context.now.tzinfo)

    after = start_of(first) if first > date.min + timedelta(1) else None
    return after, start_of(days.last + timedelta(1)) + TOLD_WITHIN if days.last < today else None


def for_a_total(context: TurnContext, asked: Asked, query: str) -> list[Sentence]:
    """List the sentences that name the subject or hold a fitting amount, the likeliest first."""
    after, before = _bounds(context, asked.days)
    scope = replace(context.history_scope, after=after, before=before)
    search = context.search if query == context.query else context.search_for(query)
    hits = [hit.ref for hit in search.run(scope, MOST_HITS) if hit.by_user]
    leading = set(hits[:LEADING])
    with_figures = own_messages(context, asked.days).filter(content__regex=r"\d")
    found = []
    for message in _loaded([*hits, *_newest(with_figures)]):
        said = sentences_of(message)
        fitting = [one for one in said if _bears_on(asked, one.text)]
        if message.pk in leading and not fitting:
            fitting = [one for one in said if figures_in(one.text) or cues.is_personal(one.text)]
        found += fitting
    return sorted(found, key=lambda one: not _has_a_fitting_amount(asked, one.text))


def with_words(messages: QuerySet[Message], words: re.Pattern[str]) -> list[Sentence]:
    """List the sentences that have any of some words, the newest first."""
    # PostgreSQL spells a word's boundary in its own way.
    having = messages.filter(content__iregex=words.pattern.replace(r"\b", r"\y"))
    said = (one for message in _loaded(_newest(having)) for one in sentences_of(message))
    return [one for one in said if words.search(one.text)]


def _newest(messages: QuerySet[Message]) -> list[UUID]:
    return list(messages.order_by("-created_at").values_list("pk", flat=True)[:MOST_READ])


def _loaded(ids: Sequence[UUID]) -> list[Message]:
    rows = lookups.recallable(list(dict.fromkeys(ids)))
    return [rows[pk] for pk in dict.fromkeys(ids) if pk in rows and not rows[pk].corrected]


def sentences_of(message: Message) -> list[Sentence]:
    """List a message's sentences, without those that only ask or were pasted."""
    own = own_words.of(message.content)
    said = (Sentence(message, span) for span in whole_sentences(message.content))
    return [
        one
        for one in said
        if own_words.of(one.text).strip("… ") in own
        if not is_question(one.text) or own_words.statements(one.text)
    ]


def _bears_on(asked: Asked, sentence: str) -> bool:
    return asked.is_named_in(sentence) or _has_a_fitting_amount(asked, sentence)


def _has_a_fitting_amount(asked: Asked, sentence: str) -> bool:
    return any(asked.names_unit(figure.unit) for figure in figures_in(sentence))


def as_items(context: TurnContext, sentences: Sequence[Sentence], room: int) -> list[Item]:
    """Word as many of the sentences as fit. Those of this chat are in its window already."""
    items = [
        item
        for one in sentences
        if one.message.conversation_id != context.chat_id
        if context.switches.use_saved_memories or not one.message.saved_as
        for item in context.items(
            Layer.MATCHES, [one.message], context.turn, spans={one.message.pk: one.span}
        )
    ]
    return context.fit(items, room)
