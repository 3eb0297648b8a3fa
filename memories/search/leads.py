"""Follows the first hits of a search: to what is on their subject, and to the names in them.

"Where does my sister live?" finds "My sister is called Petra", and through it "Petra is in Porto".
"""

import numpy as np

from memories.llm.embedding import Vectors
from memories.search import passages
from memories.search.embedder import unit
from memories.search.lookups import Postings, Scores
from memories.search.query import Query
from memories.search.terms import terms
from memories.search.traits import names_in

FOLLOWED = 3  # hits
MOST_NAMES = 6
MOST_BEARERS = 20  # A name that is in more entries than this leads nowhere in particular.
LONGEST = 1000  # characters; a longer text names too much
# A hit is as like itself as can be, which must not count for more than being on its subject does.
MOST_ALIKE = 0.35


def on_their_subject(directions: Vectors, scores: Scores) -> Scores:
    """Rate from about 0 to 1 how like the best-scoring of some directions each of them is."""
    best = np.argsort(-scores)[:FOLLOWED]
    subject = unit(directions[best].mean(axis=0))
    return np.asarray((directions @ subject).clip(max=MOST_ALIKE) / MOST_ALIKE)


def names_beside(query: Query, texts: list[str], speakers: list[str]) -> list[str]:
    """List the terms of the names that share a sentence with a word of the query."""
    wanted = set(query.terms)
    found = [
        term
        for text in texts
        for sentence in passages.sentences(text)
        if (names := names_in(sentence, speakers)) and wanted.intersection(terms(sentence))
        for name in names
        for term in terms(name)
        if term not in wanted and not (len(term) == 1 < len(name))
    ]
    return list(dict.fromkeys(found))[:MOST_NAMES]


def bearers(found: list[Postings]) -> list[int]:
    rare = [postings for postings in found if 1 < len(postings.ids) <= MOST_BEARERS]
    return [entry_id for postings in rare for entry_id in postings.ids.tolist()]
