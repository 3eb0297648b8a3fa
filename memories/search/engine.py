"""A search: gather candidates by words, meaning and date, then rank them together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from uuid import UUID

import numpy as np

from memories.search import lookups, ranking
from memories.search.lookups import Ids, Scope
from memories.search.models import Source
from memories.search.query import Query, parse
from memories.search.sketches import Scan
from memories.search.words import WordScores, score_words

FEWEST_CANDIDATES = {Source.MESSAGE: 30, Source.MEMORY: 30, Source.SUMMARY: 10}  # by each route
SHORTEST_PREFIX = 4
TOLD_WITHIN = timedelta(days=7)  # of when it happened


@dataclass(frozen=True)
class Hit:
    source: Source
    ref: UUID
    score: float


class Search:
    """One query over some spaces. It is read and embedded once, however many sources it meets."""

    def __init__(self, text: str, spaces: Sequence[int], now: datetime) -> None:
        self._shelves = lookups.shelves(spaces)
        speakers = {name for shelf in self._shelves for name in shelf.speakers}
        latest = max((shelf.latest for shelf in self._shelves), default=None)
        self.query = parse(text, now, speakers, latest)

    def begin(self) -> None:
        """Have the query embedded while the caller does other work."""
        if self._shelves:
            self.query.start_embedding()

    def run(
        self,
        scope: Scope,
        limit: int,
        *,
        only_related: bool = True,
        weights: ranking.Weights | None = None,
    ) -> list[Hit]:
        """Return the best entries in the scope, best first."""
        query = self.query
        threaded = scope.source == Source.MESSAGE
        entries = sum(
            shelf.entries
            for shelf in self._shelves
            if shelf.source == scope.source and shelf.space in scope.spaces
        )
        if not entries:
            return []
        self.begin()
        besides = lookups.excluded_ids(scope) if threaded else range(0)
        terms = query.terms
        if query.text.strip().isalpha() and len(terms) == 1 and len(terms[0]) >= SHORTEST_PREFIX:
            terms = lookups.completion(scope, terms[0])  # a word that is still being typed
        postings = lookups.postings(scope, terms, besides)
        words = score_words(postings, len(query.terms), entries, threaded)
        ids = _gather(query, scope, words, max(limit, FEWEST_CANDIDATES[scope.source]), besides)
        found = lookups.candidates(scope, ids, query.speakers, query.meaning)
        if found is None:
            return []
        words = words.at(found.ids)
        scores = ranking.score(query, found, words, weights or ranking.WEIGHTS[scope.source])
        order = np.lexsort((-found.ids, -scores))
        if only_related:
            bars = ranking.Bars.of(scope.source, entries)
            order = order[ranking.is_related(query, found, words, bars)[order]]
        return [
            Hit(scope.source, UUID(bytes=found.refs[n].tobytes()), float(scores[n]))
            for n in order[:limit]
        ]


def _gather(query: Query, scope: Scope, words: WordScores, count: int, besides: range) -> Ids:
    ids = words.best(count)
    blocks = lookups.sketch_blocks(scope)
    scan = Scan.of(blocks, query.meaning) if query.meaning else None
    if scan:
        ids += scan.nearest(count, scope.after, scope.before, besides)
    if query.period:
        start = query.period.start
        end = query.period.end
        if query.terms:
            end += TOLD_WITHIN
        start = max(start, scope.after or start)
        end = min(end, scope.before or end)
        if scan and query.terms:
            ids += scan.nearest(count, start, end, besides)
        else:
            ids += lookups.newest(replace(scope, after=start, before=end), count)
    offsets = ranking.NEIGHBOURS if scope.source == Source.MESSAGE else 0
    return np.unique(np.array(ids, np.int64)[:, None] + offsets)
