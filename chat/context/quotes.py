"""Picks the sentences of earlier chats that answer a request, for a model that reads slowly."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings

from chat.context import cues, past
from chat.context.items import Item
from chat.context.turn_context import TurnContext
from chat.models import Message
from chat.privacy import local_only
from chat.store import lookups
from memories.audience import confined
from memories.llm import reranking, tokens
from memories.llm.connection import ModelError
from memories.search import lookups as index_lookups
from memories.search import passages
from memories.search.embedder import QUERY_SECONDS, site_embedder
from memories.search.passages import Span
from memories.search.ranking import WORDS_WORTH
from memories.search.terms import terms

MESSAGES_READ = 16
FEW_MESSAGES = 3
MOST_RERANKED = 30  # sentences
BYLINE_TOKENS = 12
# A sentence is scored as a search scores meaning, in deviations above unrelated text.
OF_ITS_MESSAGE = 0.5  # the share of its message's score that it gets
OF_THE_ONE_BEFORE = 0.4  # "He named her Pickle" leans on the sentence about the kitten.
OF_THE_RERANKER = 1.0
FAR_BEHIND = 9.0  # the best one, after which a sentence is more likely to mislead than to help

_ORDER = re.compile(
    r"\s*(?:please|suggest|recommend|write|draft|explain|list|give|make|translate)\b|请|推荐",
    re.IGNORECASE,
)


@dataclass
class _Sentence:
    message: Message
    span: Span
    score: float

    @property
    def text(self) -> str:
        return self.message.content[slice(*self.span)]


def choose(context: TurnContext, given: Sequence[Item], room: int) -> dict[Message, Span]:
    """Return the part of each message to quote, best first, within about `room` tokens."""
    sentences = _candidates(context, given)
    _add(sentences, _nearness(context, sentences))
    ranked = _best_first([one for one in sentences if _can_help(context, one)])[:MOST_RERANKED]
    # The reranker knows what answers a question, but not what bears on a request for advice.
    if ranked and cues.wants_recall(context.message):
        texts = [sentence.text for sentence in ranked]
        answering = reranking.scores(settings.EMBEDDER, context.query, texts) or []
        for sentence, odds in zip(ranked, answering, strict=False):
            sentence.score += OF_THE_RERANKER * odds
    return _fitted(_best_first(ranked), room, wants_all=bool(context.asked))


def _add(sentences: Sequence[_Sentence], nearness: Sequence[float]) -> None:
    for number, sentence in enumerate(sentences):
        sentence.score += nearness[number]
        if number and sentences[number - 1].message == sentence.message:
            sentence.score += OF_THE_ONE_BEFORE * max(nearness[number - 1] - nearness[number], 0)


def _best_first(sentences: Sequence[_Sentence]) -> list[_Sentence]:
    return sorted(sentences, key=lambda sentence: -sentence.score)


def _candidates(context: TurnContext, given: Sequence[Item]) -> list[_Sentence]:
    query = context.search.query
    hits = context.search.run(
        context.history_scope, 2 * MESSAGES_READ, only_related=not context.asked
    )
    if not hits and cues.is_personal(context.message) and cues.wants_recall(context.message):
        # "The guy doing our fence" shares little with "our contractor". The reranker can tell.
        hits = context.search.run(context.history_scope, FEW_MESSAGES, only_related=False)
    # It would copy its own old answer, so it sees one only when the user asks for it.
    if not (query.by_user is False or query.speakers or cues.looks_back(context.message)):
        hits = [hit for hit in hits if hit.by_user]
    scores = {hit.ref: hit.score for hit in hits[:MESSAGES_READ]}
    rows = lookups.recallable(list(scores))
    places = index_lookups.settings_of(list(rows), query.meaning)
    found = []
    for message in past.news_among(context, [rows[ref] for ref in scores if ref in rows], given):
        closest = places[message.pk].closest_chunk if message.pk in places else None
        start, end = passages.best_span(message.content, query.text, passages.CHUNK_TOKENS, closest)
        found += [
            _Sentence(message, (start + first, start + last), OF_ITS_MESSAGE * scores[message.pk])
            for first, last in passages.whole_sentences(message.content[start:end])
        ]
    return found


def _nearness(context: TurnContext, sentences: Sequence[_Sentence]) -> list[float]:
    """Score each sentence by its meaning, or by its words where it cannot be embedded."""
    query = context.search.query
    texts = [sentence.text for sentence in sentences]
    if texts and query.meaning:
        is_private = local_only.any_withheld([sentence.message for sentence in sentences])
        with confined(is_private), suppress(ModelError):
            vectors = site_embedder().embed(texts, QUERY_SECONDS)
            return [float(closeness) for closeness in query.meaning.closeness(vectors)]
    wanted = set(query.terms)
    shares = (len(wanted.intersection(terms(text))) / max(len(wanted), 1) for text in texts)
    return [2 * WORDS_WORTH * share for share in shares]


def _can_help(context: TurnContext, sentence: _Sentence) -> bool:
    """Rule out a bare old request, which a small model would answer in place of the new one."""
    if cues.looks_back(context.message) or cues.is_personal(sentence.text):
        return True
    is_a_request = passages.is_question(sentence.text) or _ORDER.match(sentence.text)
    return context.search.query.is_a_question and not is_a_request


def _fitted(ranked: Sequence[_Sentence], room: int, *, wants_all: bool) -> dict[Message, Span]:
    """Take the best sentences that fit. Two of one message bring what lies between them."""
    spans: dict[Message, Span] = {}
    said = {frozenset[str]()}
    # Among so few, one that is far behind is more likely a change in other words than a stray.
    # And each of the things to count may be told in other words.
    are_few = wants_all or len({sentence.message for sentence in ranked}) <= FEW_MESSAGES
    for sentence in ranked:
        is_its_best = are_few and sentence.message not in spans
        if sentence.score < ranked[0].score - FAR_BEHIND and not is_its_best:
            continue
        words = frozenset(terms(sentence.text))
        start, end = spans.get(sentence.message, sentence.span)
        wider = spans | {
            sentence.message: (min(start, sentence.span[0]), max(end, sentence.span[1]))
        }
        quoted = (message.content[slice(*span)] for message, span in wider.items())
        if words not in said and sum(tokens.count(q) + BYLINE_TOKENS for q in quoted) <= room:
            spans = wider
            said.add(words)
    return spans
