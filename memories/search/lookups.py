"""The engine's SQL. Each statement reads a bounded amount, or one narrow index."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

import numpy as np
from django.db import connection
from numpy.typing import NDArray
from pgvector import HalfVector

from memories.search.embedder import Meaning, signs
from memories.search.models import Source

Ids = NDArray[np.int64]
Scores = NDArray[np.float64]

# A term in more entries than this says little, so only its newest ones are read.
MOST_POSTINGS = 2000


@dataclass(frozen=True)
class Scope:
    """What may be searched. Callers take the spaces from the access checks."""

    spaces: Sequence[int]
    source: Source
    after: datetime | None = None
    before: datetime | None = None
    except_thread: UUID | None = None


@dataclass(frozen=True)
class Postings:
    ids: Ids
    frequencies: Scores


@dataclass(frozen=True)
class Candidates:
    """Columns, in the order of `ids`, which ascend."""

    ids: Ids
    refs: list[UUID]
    speakers: list[str]
    by_user: NDArray[np.bool_]
    traits: Ids
    seconds: Scores
    cosines: Scores  # NaN where there is no vector


def _rows(sql: str, scope: Scope, **values: Any) -> list[tuple[Any, ...]]:
    values |= vars(scope) | {"spaces": list(scope.spaces), "source": int(scope.source)}
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall())


def _entry_filter(scope: Scope) -> str:
    conditions = ["e.space_id = ANY(%(spaces)s)", "e.source = %(source)s"]
    if scope.after:
        conditions.append("e.said_at >= %(after)s")
    if scope.before:
        conditions.append("e.said_at < %(before)s")
    return " AND ".join(conditions)


def _narrowing(scope: Scope) -> str:
    """Further conditions on `entry_id`, for the tables that hold no time or thread."""
    sql = ""
    if scope.after or scope.before:
        sql += f" AND entry_id IN (SELECT id FROM memories_entry e WHERE {_entry_filter(scope)})"
    if scope.except_thread:
        sql += """ AND entry_id NOT BETWEEN
            (SELECT coalesce(min(id), 0) FROM memories_entry
             WHERE thread = %(except_thread)s AND source = %(source)s) AND
            (SELECT coalesce(max(id), 0) FROM memories_entry
             WHERE thread = %(except_thread)s AND source = %(source)s)"""
    return sql


def postings(scope: Scope, terms: Sequence[str]) -> list[Postings]:
    """For each term that occurs at all, where and how often."""
    # Packed bytes: parsing thousands of numbers from text would cost more than finding them.
    sql = f"""
        SELECT string_agg(int8send(entry_id) || float8send(frequency), '')
        FROM unnest(%(terms)s::text[]) AS terms (word), unnest(%(spaces)s::bigint[]) AS spaces (id),
        LATERAL (
            SELECT entry_id, frequency FROM memories_posting
            WHERE space_id = spaces.id AND source = %(source)s AND term = word {_narrowing(scope)}
            ORDER BY entry_id DESC LIMIT {MOST_POSTINGS}
        ) AS found
        GROUP BY word
    """
    packed = [np.frombuffer(row[0], ">i8,>f8") for row in _rows(sql, scope, terms=list(terms))]
    return [Postings(p["f0"].astype(np.int64), p["f1"].astype(np.float64)) for p in packed]


def nearest(scope: Scope, meaning: Meaning, limit: int) -> list[int]:
    """The entries closest in meaning: a shortlist by signs, put in order by the full vectors."""
    sql = f"""
        SELECT v.entry_id FROM (
            SELECT entry_id FROM memories_vector
            WHERE space_id = ANY(%(spaces)s) AND source = %(source)s AND embedder = %(embedder)s
                AND length(signs) = %(width)s {_narrowing(scope)}
            ORDER BY signs::"bit" <~> %(signs)s::"bit" LIMIT %(limit)s * 5
        ) AS shortlist JOIN memories_vector v USING (entry_id)
        GROUP BY v.entry_id ORDER BY min(v.value <#> %(vector)s::halfvec) LIMIT %(limit)s
    """
    rows = _rows(sql, scope, limit=limit, signs=signs(meaning.vector), **_about(meaning))
    return [row[0] for row in rows]


def newest(scope: Scope, limit: int) -> list[int]:
    sql = f"""
        SELECT entry_id FROM (
            SELECT id AS entry_id, said_at FROM memories_entry e WHERE {_entry_filter(scope)}
        ) AS entries WHERE true {_narrowing(scope)} ORDER BY said_at DESC LIMIT %(limit)s
    """
    return [row[0] for row in _rows(sql, scope, limit=limit)]


def candidates(scope: Scope, ids: Ids, meaning: Meaning | None) -> Candidates | None:
    """What ranking needs of those entries that exist, and lie in the scope."""
    cosine = """(
        SELECT -min(value <#> %(vector)s::halfvec) FROM memories_vector
        WHERE entry_id = e.id AND embedder = %(embedder)s AND length(signs) = %(width)s
    )"""
    sql = f"""
        SELECT e.id, ref, speaker, by_user, traits, date_part('epoch', said_at),
            {cosine if meaning else "NULL"}
        FROM unnest(%(ids)s::bigint[]) AS wanted (id),
            LATERAL (SELECT * FROM memories_entry WHERE id = wanted.id LIMIT 1) AS e
        WHERE {_entry_filter(scope)} ORDER BY e.id
    """
    rows = _rows(sql, scope, ids=f"{{{','.join(map(str, ids.tolist()))}}}", **_about(meaning))
    if not rows:
        return None
    found, refs, speakers, by_user, traits, seconds, cosines = map(list, zip(*rows, strict=True))
    return Candidates(
        np.array(found),
        refs,
        speakers,
        np.array(by_user),
        np.array(traits),
        np.array(seconds),
        np.array(cosines, float),
    )


def _about(meaning: Meaning | None) -> dict[str, Any]:
    if meaning is None:
        return {}
    vector = HalfVector(meaning.vector).to_text()
    return {"embedder": meaning.embedder, "width": len(meaning.vector), "vector": vector}
