"""Turns the signals into one score, and decides what is related at all."""

import math
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memories.models import Source
from memories.search.index import FIRST_PLACE, PLACE_BITS
from memories.search.lookups import Candidates, Flags, Ids, Scores
from memories.search.query import Query
from memories.search.traits import Trait
from memories.search.words import WordScores, values_at

DAY = 86_400
MANY_TERMS = 8
NEIGHBOURS = np.arange(-2, 3)

# Evidence is counted in deviations above unrelated text. These add to an entry's meaning.
WORDS_WORTH = 4.0
PERIOD_WORTH = 1.5
SPEAKER_WORTH = 1.0
SITUATION_WORTH = 2.75
SAME_QUESTION = 0.7  # of the way from unrelated text to the query itself
PLAIN_MATCH = 0.6  # a share of the query's words that needs no other evidence


@dataclass(frozen=True)
class Bars:
    any_result: float  # the best entry must reach this, or nothing is related
    related: float
    nearby: float  # enough within two turns of a related entry

    @classmethod
    def of(cls, source: Source, entries: int) -> "Bars":
        if source == Source.MEMORY:  # a preference can bear on a request it hardly resembles
            return cls(2.75, 2.0, math.inf)
        if source == Source.SUMMARY:
            return cls(3.0, 2.5, math.inf)
        # The best of n unrelated vectors reaches about this by chance, and a message has several.
        return cls(max(3.0, math.sqrt(2 * math.log(2 * entries)) + 0.25), 2.5, 1.5)


@dataclass(frozen=True)
class Weights:
    words: float = 0
    nearby_words: float = 0
    chat_words: float = 0
    meaning: float = 0
    nearby_meaning: float = 0
    period: float = 0
    speaker: float = 0
    role: float = 0
    sought_trait: float = 0
    opening: float = 0
    recency: float = 0
    answering: float = 0
    asking: float = 0
    # The engine applies the rest, since they need more than each candidate's own row.
    subject: float = 0
    named: float = 0
    situation: float = 0
    commonness: float = 0
    same_chat: float = 0


# A message is a fragment of an exchange, so its surroundings count for more than it does.
_OF_A_MESSAGE = Weights(
    nearby_words=1.9,
    chat_words=0.6,
    meaning=0.55,
    nearby_meaning=0.9,
    period=5.5,
    speaker=1.5,
    role=1,
    sought_trait=1.75,
    opening=1,
    recency=0.4,
    answering=0.5,
    asking=-0.4,
    named=0.4,
)
# Each of several messages must stand by itself, and they are seldom all in one chat.
_OF_SEVERAL_MESSAGES = replace(
    _OF_A_MESSAGE,
    nearby_words=1.5,
    meaning=0.7,
    nearby_meaning=0.65,
    same_chat=0.5,
)
# A memory or a summary stands alone, and is usually asked for in other words than its own.
LIKENESS = Weights(words=2, meaning=1, period=2)  # `recall.score_bonus` adds a memory's age
_OF_A_FILE = Weights(words=4, meaning=1)
WEIGHTS = {
    Source.MESSAGE: _OF_A_MESSAGE,
    Source.MEMORY: replace(LIKENESS, situation=2, commonness=1.5, subject=1.5, named=1),
    Source.SUMMARY: Weights(words=3, meaning=1, period=4.5, recency=0.1),
    Source.FILE: _OF_A_FILE,
    Source.TEMPORARY_FILE: _OF_A_FILE,
}


def weights_for(source: Source, query: Query) -> Weights:
    if source == Source.MESSAGE and query.wants_several:
        return _OF_SEVERAL_MESSAGES
    return WEIGHTS[source]


def score(
    query: Query, found: Candidates, words: WordScores, weights: Weights, latest: datetime
) -> Scores:
    """Score the candidates. Their ages are counted back from the `latest` entry in their scope."""
    signals = _signals(query, found, words, latest)
    return np.asarray(sum(getattr(weights, name) * signal for name, signal in signals.items()))


def spread(threads: Ids, scores: Scores, cost: float) -> Scores:
    """Lower each score by `cost` for every better one in its thread."""
    if not cost:
        return scores
    order = np.lexsort((-scores, threads))
    better = np.empty(len(order))
    better[order] = np.arange(len(order)) - np.searchsorted(threads[order], threads[order])
    return scores - cost * better


def repeats(query: Query, found: Candidates, words: WordScores) -> Flags:
    """Flag the messages that only ask what the query asks, if there are several."""
    is_alike = words.covered > 0.999
    if query.meaning:
        nearness = (found.cosines - query.meaning.baseline) / (1 - query.meaning.baseline)
        is_alike = np.where(np.isnan(nearness), is_alike, nearness >= SAME_QUESTION)
    flags = found.only_asks & is_alike
    return np.asarray(flags & (query.is_a_question and flags.sum() > 1))


def without_repeats(found: Candidates, scores: Scores, asking: Flags) -> Scores:
    """Put a question's repeats last, with all replies to them but the best, which may answer it."""
    if not asking.any():
        return scores
    replies = ~found.by_user & (values_at(found.ids, asking, found.ids - 1, 0) > 0)
    others = scores[~(asking | replies)]
    lowered = scores - (asking | replies) * (np.ptp(scores) + 1)
    if replies.any():  # Its score is mostly the question's, so it may not lead by that.
        best = np.argmax(np.where(replies, scores, -np.inf))
        lowered[best] = min(scores[best], others.max() if len(others) else np.inf)
    return np.asarray(lowered)


def _signals(
    query: Query, found: Candidates, words: WordScores, latest: datetime
) -> dict[str, NDArray[Any]]:
    closeness = _closeness(query, found)
    # An entry whose vector is yet to come is taken to be as close as its words suggest.
    closeness = np.where(np.isnan(closeness), words.covered * WORDS_WORTH, closeness)
    around = values_at(found.ids, closeness, found.ids[:, None] + NEIGHBOURS, 0)
    place = found.ids % (1 << PLACE_BITS) - FIRST_PLACE
    age = (min(latest, query.now).timestamp() - found.seconds).clip(min=0) / DAY
    asks = found.traits & Trait.ASKS > 0
    return {
        "words": words.own,
        # To hold all of six words says more than to hold all of two.
        "nearby_words": words.nearby * min(len(query.terms), MANY_TERMS) ** 0.5,
        "chat_words": words.in_thread * min(len(query.terms), MANY_TERMS) ** 0.5,
        "meaning": closeness,
        "nearby_meaning": around.max(axis=1),
        "period": _nearness_to_period(query, found),
        "speaker": found.by_named_speaker,
        "role": found.by_user == query.by_user,
        "sought_trait": (found.traits & query.traits) > 0,
        "opening": 3 / (3 + place),  # a chat's subject is set out at its start
        "recency": 0.5 ** (age / 14),
        "answering": values_at(found.ids, asks, found.ids - 1, 0),
        "asking": asks,
    }


def is_related(
    query: Query, found: Candidates, words: WordScores, bars: Bars, situation: Scores
) -> NDArray[np.bool_]:
    in_period = _nearness_to_period(query, found)
    if query.period and not query.terms:  # "What did we talk about last week?"
        return np.asarray(in_period == 1)
    evidence = (
        np.nan_to_num(_closeness(query, found)).clip(min=0)
        + WORDS_WORTH * words.covered
        + PERIOD_WORTH * in_period
        + SPEAKER_WORTH * found.by_named_speaker
        + SITUATION_WORTH * situation
    )
    by_words = (words.covered >= PLAIN_MATCH) | (np.isnan(found.cosines) & (words.own > 0))
    related = by_words
    if by_words.any() or evidence.max() >= bars.any_result:
        related = by_words | (evidence >= bars.related)
    # The turn that answers a related one need share nothing with the query.
    awaits_answer = found.by_user | (found.traits & Trait.ASKS > 0)
    answers = values_at(found.ids, related & awaits_answer, found.ids - 1, 0) > 0
    nearby = values_at(found.ids, related, found.ids[:, None] + NEIGHBOURS, 0).any(axis=1)
    return np.asarray(related | answers | (nearby & (evidence >= bars.nearby)))


def _closeness(query: Query, found: Candidates) -> Scores:
    if np.isnan(found.cosines).all() or query.meaning is None:
        return found.cosines
    return (found.cosines - query.meaning.baseline) / query.meaning.spread


def _nearness_to_period(query: Query, found: Candidates) -> Scores:
    if query.period is None:
        return np.zeros(len(found.ids))
    early = (query.period.start.timestamp() - found.seconds) / DAY
    late = (found.seconds - query.period.end.timestamp()) / DAY
    # People tell of things in the days after they happen more than in the days before.
    nearness: Scores = np.exp(-np.maximum(early / 3, late / 10).clip(min=0))
    return nearness
