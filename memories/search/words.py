"""How well each entry, and the turns around it, match a query's words."""

from dataclasses import dataclass

import numpy as np

from memories.search.index import PLACE_BITS
from memories.search.lookups import MOST_POSTINGS, Flags, Ids, Postings, Scores

SATURATION = 1.2  # BM25's k1
# How much of a word's weight reaches the turns around it. Answers follow questions, so more
# of it carries forward than back.
REACH = {offset: (0.85**offset if offset > 0 else 0.7**-offset) for offset in range(-4, 7)}


@dataclass(frozen=True)
class WordScores:
    """Scores as shares of the whole query's weight, so the best of poor matches is still poor."""

    ids: Ids  # ascending; some are the ids of neighbours that do not exist
    own: Scores  # BM25
    nearby: Scores  # each term's weight, faded by its distance in turns
    covered: Scores  # the weight of the terms that the entry itself holds
    in_thread: Scores  # the weight of the terms that its chat holds anywhere

    def best(self, count: int) -> list[int]:
        if len(self.ids) <= count:
            return list(self.ids.tolist())
        # Among equals, the newest.
        scores = self.own + self.nearby + np.arange(len(self.ids)) * 1e-12
        return list(self.ids[np.argpartition(scores, -count)[-count:]].tolist())

    def at(self, ids: Ids) -> "WordScores":
        own, nearby, covered = (
            values_at(self.ids, values, ids, 0) for values in (self.own, self.nearby, self.covered)
        )
        in_thread = values_at(self.ids >> PLACE_BITS, self.in_thread, ids >> PLACE_BITS, 0)
        return WordScores(ids, own, nearby, covered, in_thread)


def values_at(ids: Ids, values: Scores | Flags, wanted: Ids, missing: float) -> Scores:
    if not len(ids):
        return np.full(len(wanted), float(missing))
    places = np.searchsorted(ids, wanted).clip(max=len(ids) - 1)
    return np.where(ids[places] == wanted, values[places], missing)


def score_words(found: list[Postings], terms: int, entries: int, threaded: bool) -> WordScores:
    """Score against `terms` query terms, of which those in `found` occur among `entries`."""
    if not found:
        return WordScores(np.zeros(0, np.int64), *np.zeros((4, 0)))
    reach = REACH if threaded else {0: 1.0}
    offsets = np.array(list(reach))
    fading = np.array(list(reach.values()))
    ids = _distinct(_distinct(np.concatenate([p.ids for p in found]))[:, None] + offsets)
    own, nearby, held = np.zeros((3, len(ids)))
    threads = np.concatenate([[0], np.cumsum(np.diff(ids >> PLACE_BITS) > 0)])  # numbered from 0
    in_thread = np.zeros(threads[-1] + 1)
    weights = [_rarity(len(postings.ids), entries) for postings in found]
    for postings, weight in zip(found, weights, strict=True):
        places = np.searchsorted(ids, postings.ids)
        frequency = postings.frequencies
        own[places] += weight * frequency * (SATURATION + 1) / (frequency + SATURATION)
        held[places] += weight
        in_thread[threads[places]] += weight  # once, however often it is there
        closest = np.zeros(len(ids))
        # The ids around a posting are consecutive, and so are their places.
        # A long text's length is held against it less here, since one detail of it may be sought.
        presence = np.sqrt(frequency.clip(max=1))
        np.maximum.at(closest, places[:, None] + offsets, presence[:, None] * fading)
        nearby += weight * closest
    # A term that occurs nowhere counts against every entry, as much as the rarest would.
    whole = sum(weights) + (terms - len(found)) * _rarity(1, entries)
    return WordScores(ids, own / whole, nearby / whole, held / whole, in_thread[threads] / whole)


def _rarity(frequency: int, entries: int) -> float:
    if frequency >= MOST_POSTINGS:  # the true count is not known, only that it is large
        frequency = int((frequency * entries) ** 0.5)
    return float(np.log(1 + (max(entries - frequency, 0) + 0.5) / (frequency + 0.5)))


def _distinct(ids: Ids) -> Ids:
    """Sort the ids and drop repeats. `np.unique` is several times slower on nearly sorted ids."""
    ordered = np.sort(ids, axis=None)
    return np.compress(np.concatenate([[True], ordered[1:] != ordered[:-1]]), ordered)
