"""A search: gather candidates by words, meaning and date, then rank them together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from uuid import UUID

import numpy as np

from memories.models import Source
from memories.search import block_cache, leads, lookups, ranking, situations
from memories.search.embedder import unit
from memories.search.index import PLACE_BITS
from memories.search.lookups import Candidates, Flags, Ids, Scope, Scores, Shelf
from memories.search.query import Query, parse
from memories.search.ranking import Weights
from memories.search.sketches import Scan
from memories.search.traits import Trait
from memories.search.words import WordScores, score_words

FEWEST_CANDIDATES = {  # by each route
    Source.MESSAGE: 20,
    Source.MEMORY: 80,
    Source.SUMMARY: 10,
    Source.FILE: 40,
    Source.TEMPORARY_FILE: 40,
}
MOST_CANDIDATES = 500
SHORTEST_PREFIX = 4
TOLD_WITHIN = timedelta(days=7)  # of when it happened


@dataclass(frozen=True)
class Hit:
    source: Source
    ref: UUID
    score: float
    thread: int  # The hits of one chat share it.
    by_user: bool
    has_every_word: bool
    is_related: bool


class Search:
    """One query over some spaces. It is read and embedded once, however many sources it meets."""

    def __init__(
        self, text: str, spaces: Sequence[int], now: datetime, *, in_files: bool = False
    ) -> None:
        self._shelves = lookups.shelves(spaces)
        if in_files:  # In a document, a date or a name is a word to look for.
            self.query = parse(text, now, reads_dates=False)
            return
        speakers = {name for shelf in self._shelves for name in shelf.speakers}
        latest = max((shelf.latest for shelf in self._shelves), default=None)
        self.query = parse(text, now, speakers, latest)

    def begin(self) -> None:
        """Have the query embedded while the caller does other work."""
        if self._shelves:
            self.query.start_embedding()

    def size(self, scope: Scope) -> int:
        return sum(shelf.entries for shelf in self._shelves_of(scope))

    def _shelves_of(self, scope: Scope) -> list[Shelf]:
        own = (shelf for shelf in self._shelves if shelf.source == scope.source)
        return [shelf for shelf in own if shelf.space in scope.spaces]

    def run(
        self,
        scope: Scope,
        limit: int,
        *,
        only_related: bool = True,
        weights: Weights | None = None,
    ) -> list[Hit]:
        """Return the best entries in the scope, best first."""
        if not self.size(scope):
            return []
        self.begin()
        weights = weights or ranking.weights_for(scope.source, self.query)
        return _Run(self.query, scope, self._shelves_of(scope), weights).hits(limit, only_related)


@dataclass
class _Run:
    """A search of one source."""

    query: Query
    scope: Scope
    shelves: list[Shelf]
    weights: Weights

    def hits(self, limit: int, only_related: bool) -> list[Hit]:
        enough = limit // 2 if self._is_threaded else limit  # A message brings its neighbours.
        found = self._enough(max(enough, FEWEST_CANDIDATES[self.scope.source]))
        if found is None:
            return []
        scores, related = self._judge(found)
        best = np.argsort(-scores)[: leads.FOLLOWED]
        best = best[related[best] & (found.traits[best] & Trait.NAMES_SOMETHING > 0)]
        if named := self._named_in(found.ids[best]):
            if more := self._candidates(np.setdiff1d(named, found.ids)):
                found = found.joined(more)
                scores, related = self._judge(found)
            is_named = np.isin(found.ids, named)
            scores = scores + self.weights.named * is_named
            related = related | is_named
        words = self._words.at(found.ids)
        covered = words.covered
        if self._is_threaded:
            asking = ranking.repeats(self.query, found, words)
            scores = ranking.without_repeats(found, scores, asking)
        scores = ranking.spread(found.ids >> PLACE_BITS, scores, self.weights.same_chat)
        order = np.lexsort((-found.ids, -scores))
        if only_related:
            order = order[related[order]]
        return [
            Hit(
                self.scope.source,
                UUID(bytes=found.refs[n].tobytes()),
                float(scores[n]),
                thread=int(found.ids[n]) >> PLACE_BITS,
                by_user=bool(found.by_user[n]),
                has_every_word=bool(covered[n] > 0.999),
                is_related=bool(related[n]),
            )
            for n in order[:limit]
        ]

    @cached_property
    def _entries(self) -> int:
        return sum(shelf.entries for shelf in self.shelves)

    @property
    def _is_threaded(self) -> bool:
        return self.scope.source == Source.MESSAGE

    @cached_property
    def _besides(self) -> range:
        return (
            lookups.ids_in(self.scope, self.scope.except_thread) if self._is_threaded else range(0)
        )

    @cached_property
    def _within(self) -> range:
        thread = self.scope.only_thread
        return lookups.ids_in(self.scope, thread) if thread else lookups.EVERY_ID

    @cached_property
    def _words(self) -> WordScores:
        query = self.query
        terms = query.terms
        if query.text.strip().isalpha() and len(terms) == 1 and len(terms[0]) >= SHORTEST_PREFIX:
            terms = lookups.completion(self.scope, terms[0])  # a word that is still being typed
        postings = lookups.postings(self.scope, terms, self._besides, within=self._within)
        return score_words(postings, len(query.terms), self._entries, self._is_threaded)

    @cached_property
    def _scan(self) -> Scan | None:
        blocks = block_cache.read(self.scope)
        meaning = self.query.meaning
        scan = Scan.of(blocks, meaning) if meaning else None
        if scan and self.scope.only_thread:
            scan = scan.within(self._within)
        return scan if scan and len(scan.table) else None

    def _enough(self, count: int) -> Candidates | None:
        """Gather candidates, and more of them while repeats of the question take their places."""
        while True:
            found = self._candidates(self._gather(count))
            if found is None or not self._is_threaded or count >= MOST_CANDIDATES:
                return found
            if 4 * ranking.repeats(self.query, found, self._words.at(found.ids)).sum() < count:
                return found
            count *= 3

    def _gather(self, count: int) -> Ids:
        query = self.query
        scope = self.scope
        ids = self._words.best(count)
        if self._scan:
            direction = None
            if self.weights.commonness and query.meaning:
                direction = query.meaning.vector - self._scan.usual
            ids += self._scan.nearest(count, scope.after, scope.before, self._besides, direction)
        if query.period:
            start = query.period.start
            end = query.period.end
            if query.terms:
                end += TOLD_WITHIN
            start = max(start, scope.after or start)
            end = min(end, scope.before or end)
            if self._scan and query.terms:
                ids += self._scan.nearest(count, start, end, self._besides)
            else:
                ids += lookups.newest(replace(scope, after=start, before=end), count)
        offsets = ranking.NEIGHBOURS if self._is_threaded else 0
        return np.unique(np.array(ids, np.int64)[:, None] + offsets)

    def _candidates(self, ids: Ids) -> Candidates | None:
        if not len(ids):
            return None
        return lookups.candidates(self.scope, ids, self.query.speakers, self.query.meaning)

    def _judge(self, found: Candidates) -> tuple[Scores, Flags]:
        """Score the candidates, and tell which of them are related at all."""
        weights = self.weights
        words = self._words.at(found.ids)
        latest = max(shelf.latest for shelf in self.shelves)
        scores = ranking.score(self.query, found, words, weights, latest)
        situation: Scores = np.zeros(len(scores))
        scan = self._scan
        meaning = self.query.meaning
        if scan and meaning and weights.subject:
            if weights.situation:  # It needs whole vectors, where the subject can do with sketches.
                vectors = lookups.first_vectors(found.ids, meaning)
                is_embedded = np.asarray(vectors.any(axis=1))
                departures = (vectors - scan.usual) * is_embedded[:, None]
                # What is like all of a space's texts is like any request, and so says little.
                commonness = scan.certainty * (departures @ scan.usual) / meaning.spread
                situation = np.where(is_embedded, situations.shared(meaning, vectors), 0)
                scores += weights.situation * situation - weights.commonness * commonness
                directions = unit(departures)
            else:
                directions = scan.directions_of(found.ids)
            scores += weights.subject * leads.on_their_subject(directions, scores)
        bars = ranking.Bars.of(self.scope.source, self._entries)
        return scores, ranking.is_related(self.query, found, words, bars, situation)

    def _named_in(self, best: Ids) -> list[int]:
        """Find the entries that bear a name which the best ones bring up."""
        if not (self.weights.named and self.query.is_a_question and len(best)):
            return []
        speakers = [name for shelf in self.shelves for name in shelf.speakers]
        names = leads.names_beside(self.query, lookups.texts(best, leads.LONGEST), speakers)
        if not names:
            return []
        return leads.bearers(
            lookups.postings(self.scope, names, self._besides, leads.MOST_BEARERS + 1)
        )
