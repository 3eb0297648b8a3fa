"""Turns the signals into one score, and decides what is related at all."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memories.search.index import FIRST_PLACE, PLACE_BITS
from memories.search.lookups import Candidates, Scores
from memories.search.models import Source
from memories.search.query import Query
from memories.search.traits import Trait
from memories.search.words import WordScores, values_at

DAY = 86_400
NEIGHBOURS = np.arange(-2, 3)

# Evidence is counted in deviations above unrelated text. These add to an entry's meaning.
WORDS_WORTH = 4.0
PERIOD_WORTH = 1.5
SPEAKER_WORTH = 1.0
PLAIN_MATCH = 0.6  # a share of the query's words that needs no other evidence


@dataclass(frozen=True)
class Bars:
    any_result: float  # the best entry must reach this, or nothing is related
    related: float
    nearby: float  # enough within two turns of a related entry

    @classmethod
    def of(cls, source: Source, entries: int) -> "Bars":
        if source != Source.MESSAGE:  # a preference can bear on a request it hardly resembles
            return cls(2.75, 2.0, math.inf)
        # The best of n unrelated texts reaches about this by chance.
        return cls(max(3.0, math.sqrt(2 * math.log(entries)) + 0.25), 2.5, 1.5)


@dataclass(frozen=True)
class Weights:
    words: float = 0
    nearby_words: float = 0
    meaning: float = 0
    nearby_meaning: float = 0
    period: float = 0
    speaker: float = 0
    role: float = 0
    sought_trait: float = 0
    any_trait: float = 0
    opening: float = 0
    recency: float = 0


# A message is a fragment of an exchange, so its surroundings count for more than it does.
# A memory or a summary stands alone, and is usually asked for in other words than its own.
WEIGHTS = {
    Source.MESSAGE: Weights(
        words=0.5,
        nearby_words=6,
        meaning=0.5,
        nearby_meaning=0.7,
        period=4.5,
        speaker=2.5,
        role=1,
        sought_trait=1.5,
        any_trait=0.5,
        opening=1,
        recency=0.3,
    ),
    Source.MEMORY: Weights(words=2, meaning=1, period=2),  # `recall.score_bonus` adds its age
    Source.SUMMARY: Weights(words=3, meaning=1, period=4.5, recency=0.1),
}


def score(query: Query, found: Candidates, words: WordScores, weights: Weights) -> Scores:
    signals = _signals(query, found, words)
    return np.asarray(sum(getattr(weights, name) * signal for name, signal in signals.items()))


def _signals(query: Query, found: Candidates, words: WordScores) -> dict[str, NDArray[Any]]:
    closeness = _closeness(query, found)
    # An entry whose vector is yet to come is taken to be as close as its words suggest.
    closeness = np.where(np.isnan(closeness), words.covered * WORDS_WORTH, closeness)
    around = values_at(found.ids, closeness, found.ids[:, None] + NEIGHBOURS, 0)
    place = found.ids % (1 << PLACE_BITS) - FIRST_PLACE
    age = (query.now.timestamp() - found.seconds).clip(min=0) / DAY
    return {
        "words": words.own,
        "nearby_words": words.nearby,
        "meaning": closeness,
        "nearby_meaning": around.max(axis=1),
        "period": _nearness_to_period(query, found),
        "speaker": found.by_named_speaker,
        "role": found.by_user == query.by_user,
        "sought_trait": (found.traits & query.traits) > 0,
        "any_trait": np.bitwise_count(found.traits & ~Trait.ASKS),
        "opening": 3 / (3 + place),  # a chat's subject is set out at its start
        "recency": 0.5 ** (age / 14),
    }


def is_related(query: Query, found: Candidates, words: WordScores, bars: Bars) -> NDArray[np.bool_]:
    in_period = _nearness_to_period(query, found)
    if query.period and not query.terms:  # "What did we talk about last week?"
        return np.asarray(in_period == 1)
    evidence = (
        np.nan_to_num(_closeness(query, found)).clip(min=0)
        + WORDS_WORTH * words.covered
        + PERIOD_WORTH * in_period
        + SPEAKER_WORTH * found.by_named_speaker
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
