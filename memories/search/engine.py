"""A search: gather candidates by words, meaning and date, then rank them together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from uuid import UUID

import numpy as np

from memories.search import lookups, ranking
from memories.search.lookups import Ids, Scope
from memories.search.models import Source, Statistics
from memories.search.query import Query, parse
from memories.search.words import WordScores, score_words

FEWEST_CANDIDATES = 30  # by each route


@dataclass(frozen=True)
class Hit:
    source: Source
    ref: UUID
    score: float


class Search:
    """One query over some spaces. It is read and embedded once, however many sources it meets."""

    def __init__(self, text: str, spaces: Sequence[int], now: datetime) -> None:
        self._statistics = list(Statistics.objects.filter(space__in=spaces, entries__gt=0))
        speakers = {name for row in self._statistics for name in row.speakers}
        self.query = parse(text, now, speakers)

    def run(
        self,
        scope: Scope,
        limit: int,
        *,
        only_related: bool = True,
        weights: ranking.Weights | None = None,
    ) -> list[Hit]:
        """The best entries in the scope, best first."""
        query, threaded = self.query, scope.source == Source.MESSAGE
        entries = sum(
            row.entries
            for row in self._statistics
            if row.source == scope.source and row.space_id in scope.spaces
        )
        if not entries:
            return []
        words = score_words(
            lookups.postings(scope, query.terms), len(query.terms), entries, threaded
        )
        ids = _gather(query, scope, words, max(limit, FEWEST_CANDIDATES))
        found = lookups.candidates(scope, ids, query.meaning)
        if found is None:
            return []
        words = words.at(found.ids)
        scores = ranking.score(query, found, words, weights or ranking.WEIGHTS[scope.source])
        order = np.lexsort((-found.ids, -scores))
        if only_related:
            order = order[ranking.is_related(query, found, words)[order]]
        return [Hit(scope.source, found.refs[n], float(scores[n])) for n in order[:limit]]


def _gather(query: Query, scope: Scope, words: WordScores, count: int) -> Ids:
    ids = words.ids[np.argsort(-(words.own + words.nearby), kind="stable")[:count]].tolist()
    if query.meaning:
        ids += lookups.nearest(scope, query.meaning, count)
    if query.period:
        start, end = query.period.start, query.period.end
        if query.terms:
            end += timedelta(days=7)
        during = replace(
            scope, after=max(start, scope.after or start), before=min(end, scope.before or end)
        )
        if query.meaning and query.terms:
            ids += lookups.nearest(during, query.meaning, count)
        else:
            ids += lookups.newest(during, count)
    offsets = ranking.NEIGHBOURS if scope.source == Source.MESSAGE else 0
    return np.unique(np.array(ids, np.int64)[:, None] + offsets)
