"""Turns the signals into one score, and decides what is related at all."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memories.search.index import FIRST_PLACE, PLACE_BITS
from memories.search.lookups import Candidates, Scores
from memories.search.models import Source
from memories.search.query import Query
from memories.search.words import WordScores, values_at

DAY = 86_400
NEIGHBOURS = np.arange(-2, 3)

# An entry is related if its meaning stands this many deviations above unrelated text,
# less what it earns by holding the query's words.
RELATED = 3.0
WORDS_WORTH = 6.0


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
        words=1,
        nearby_words=4,
        meaning=0.4,
        nearby_meaning=0.6,
        period=4.5,
        speaker=2.5,
        role=1,
        sought_trait=1.5,
        any_trait=0.3,
        opening=0.8,
        recency=0.3,
    ),
    Source.MEMORY: Weights(words=1, meaning=1, period=2, recency=0.1),
    Source.SUMMARY: Weights(words=2, meaning=1, period=4.5, recency=0.1),
}


def score(query: Query, found: Candidates, words: WordScores, weights: Weights) -> Scores:
    closeness = _closeness(query, found)
    # An entry whose vector is yet to come is taken to be as close as its words suggest.
    closeness = np.where(np.isnan(closeness), words.covered * WORDS_WORTH, closeness)
    around = [values_at(found.ids, closeness, found.ids + n, 0) for n in NEIGHBOURS]
    place = found.ids % (1 << PLACE_BITS) - FIRST_PLACE
    age = (query.now.timestamp() - found.seconds).clip(min=0) / DAY
    signals = {
        "words": _share_of_best(words.own),
        "nearby_words": _share_of_best(words.nearby),
        "meaning": closeness,
        "nearby_meaning": np.max(around, axis=0),
        "period": _nearness_to_period(query, found),
        "speaker": np.array([speaker in query.speakers for speaker in found.speakers]),
        "role": found.by_user == query.by_user,
        "sought_trait": (found.traits & query.traits) > 0,
        "any_trait": np.bitwise_count(found.traits),
        "opening": 3 / (3 + place),  # a chat's subject is set out at its start
        "recency": 0.5 ** (age / 14),
    }
    return np.asarray(sum(getattr(weights, name) * signal for name, signal in signals.items()))


def is_related(query: Query, found: Candidates, words: WordScores) -> NDArray[np.bool_]:
    closeness = np.nan_to_num(_closeness(query, found)).clip(min=0)
    related = closeness + words.covered * WORDS_WORTH >= RELATED
    related |= np.isnan(found.cosines) & (words.own > 0)
    if query.period and not query.terms:  # "What did we talk about last week?"
        related = _nearness_to_period(query, found) == 1
    # The turn that answers a matching one need share nothing with the query.
    return np.isin(found.ids, found.ids[related][:, None] + NEIGHBOURS)


def _closeness(query: Query, found: Candidates) -> Scores:
    if np.isnan(found.cosines).all() or query.meaning is None:
        return found.cosines
    return found.cosines / query.meaning.spread


def _share_of_best(scores: Scores) -> Scores:
    return scores / max(float(scores.max()), 1e-9)


def _nearness_to_period(query: Query, found: Candidates) -> Scores:
    if query.period is None:
        return np.zeros(len(found.ids))
    early = (query.period.start.timestamp() - found.seconds) / DAY
    late = (found.seconds - query.period.end.timestamp()) / DAY
    # People tell of things in the days after they happen more than in the days before.
    nearness: Scores = np.exp(-np.maximum(early / 3, late / 10).clip(min=0))
    return nearness
