"""Which rules and notes a model is given, and what they cost."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from memories.connections import selection
from memories.llm import tokens
from memories.llm.connection import Connection, ModelError
from memories.llm.embedding import Vectors
from memories.models import Space
from memories.rules import paths
from memories.rules.access import Book
from memories.rules.models import Rule
from memories.search.embedder import QUERY_SECONDS, Embedder, site_embedder
from memories.search.query import Query
from memories.search.ranking import WORDS_WORTH
from memories.search.terms import terms

MOST_NOTES = 5
RELATED = 2.0  # deviations above unrelated text, or what shared words are worth in those
EMBEDDED_TOKENS = 200


def in_force(space: Space, path: str = "") -> list[Rule]:
    """List the rules and notes for a space and a file.

    With no `path`, a rule that is limited to some is given too, and names them.
    """
    if space.project is None:
        return []
    rules = Book(space.project.team, space.project).in_force
    return [rule for rule in rules if not (path and rule.globs) or paths.match(rule.globs, path)]


def line(rule: Rule) -> str:
    where = f"(For {', '.join(rule.globs)}) " if rule.globs else ""
    return f"- {where}{rule.content}".replace("\n", "\n  ")


def room_for(connection: Connection) -> int:
    return (connection.window - connection.reply_tokens) // 4


def meter_of(book: Book) -> "Meter":
    """Measure the rules against the model that a new chat there would get."""
    try:
        connection = selection.choose(local_only=bool(book.project and book.project.local_only))
    except selection.Unavailable:
        connection = selection.default()
    return measure(list(book.in_force), room_for(connection))


@dataclass(frozen=True)
class Meter:
    fitting: list[Rule]
    left_out: list[Rule]
    cost: int  # of them all
    room: int


def measure(rules: Sequence[Rule], room: int) -> Meter:
    """Fit the binding rules into the room, in order. A large one does not shut out smaller ones."""
    fitting = []
    left_out = []
    cost = 0
    spare = room
    for rule in (rule for rule in rules if rule.binding):
        size = tokens.count(line(rule))
        cost += size
        if size <= spare:
            fitting.append(rule)
            spare -= size
        else:
            left_out.append(rule)
    return Meter(fitting, left_out, cost, room)


def relevant(notes: Sequence[Rule], query: Query) -> list[Rule]:
    """Pick the notes that bear on a query.

    They are not indexed, since the index is by space. They are few enough to read.
    """
    wanted = set(query.terms)
    shared = np.array([len(wanted.intersection(terms(note.content))) for note in notes])
    evidence = WORDS_WORTH * shared / max(min(len(wanted), 4), 1)
    if meaning := query.meaning:
        with suppress(ModelError):  # words cover the gap
            vectors = _vectors(site_embedder(), tuple(note.content for note in notes))
            if vectors.shape[1] == len(meaning.vector):
                evidence += meaning.closeness(vectors).clip(min=0)
    best = np.argsort(-evidence, kind="stable")[:MOST_NOTES].tolist()
    return [notes[n] for n in best if evidence[n] >= RELATED]


@lru_cache(maxsize=64)
def _vectors(embedder: Embedder, texts: tuple[str, ...]) -> Vectors:
    return embedder.embed([tokens.clip(text, EMBEDDED_TOKENS) for text in texts], QUERY_SECONDS)
