"""The engine's reads. Rows come back packed as bytes, which numpy takes without parsing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from pgvector import HalfVector

from memories import sql
from memories.audience import Audience
from memories.llm.embedding import Vectors
from memories.models import Essential, Source
from memories.search.embedder import Meaning
from memories.search.traits import Trait

Ids = NDArray[np.int64]
Scores = NDArray[np.float64]
Flags = NDArray[np.bool_]

# A term in more entries than this says little, so only its newest ones are read.
MOST_POSTINGS = 2000
ONE_CHUNK = 180  # bytes; a text this short is never cut
EVERY_ID = range(2**63 - 1)
_POSTING = np.dtype(">i8,>f8")
_CANDIDATE_AS_SENT = np.dtype(">i8,V16,?,?,?,>i2,>f8,>f8")
_CANDIDATE = np.dtype("i8,V16,?,?,?,i8,f8,f8")
_ONLY_ASKS = f"""CASE WHEN by_user AND traits & {Trait.ASKS:d} > 0 AND octet_length(text) < 200
    THEN text !~ '[.!。！]\\s*\\S' ELSE false END"""


@dataclass(frozen=True)
class Scope:
    """What may be searched. Callers take the spaces from the access checks."""

    spaces: Sequence[int]
    source: Source
    audience: Audience
    after: datetime | None = None
    before: datetime | None = None
    except_thread: UUID | None = None
    only_thread: UUID | None = None


class Shelf(NamedTuple):
    """The statistics of one source in one space."""

    space: int
    source: int
    entries: int
    latest: datetime
    speakers: list[str]


@dataclass(frozen=True)
class Postings:
    ids: Ids
    frequencies: Scores


@dataclass(frozen=True)
class Candidates:
    """The entries that a search will rank, as columns in the ascending order of `ids`."""

    ids: Ids
    refs: NDArray[np.void]  # the bytes of UUIDs
    by_named_speaker: Flags
    by_user: Flags
    only_asks: Flags  # It is the user's, and one short question.
    traits: Ids
    seconds: Scores
    cosines: Scores  # NaN where there is no vector

    def joined(self, others: "Candidates") -> "Candidates":
        pairs = zip(vars(self).values(), vars(others).values(), strict=True)
        columns = [np.concatenate(pair) for pair in pairs]
        order = np.argsort(columns[0])
        return Candidates(*(column[order] for column in columns))


def _fetch(statement: str, scope: Scope, **values: Any) -> list[tuple[Any, ...]]:
    given = vars(scope) | {"spaces": list(scope.spaces), "source": int(scope.source)}
    return sql.fetch(statement, given | values)


def _in_scope(scope: Scope) -> str:
    """Return the scope as an SQL condition on an entry `e`."""
    conditions = ["e.space_id = ANY(%(spaces)s::bigint[])", "e.source = %(source)s"]
    if scope.after:
        conditions.append("e.said_at >= %(after)s")
    if scope.before:
        conditions.append("e.said_at < %(before)s")
    if scope.except_thread:
        conditions.append("e.thread <> %(except_thread)s")
    if scope.only_thread:
        conditions.append("e.thread = %(only_thread)s")
    conditions.append(scope.audience.sql)
    return " AND ".join(conditions)


def shelves(spaces: Sequence[int]) -> list[Shelf]:
    statement = """
        SELECT space_id, source, entries, latest, array(SELECT jsonb_array_elements_text(speakers))
        FROM memories_statistics WHERE space_id = ANY(%(spaces)s::bigint[]) AND entries > 0
    """
    return [Shelf(*row) for row in sql.fetch(statement, {"spaces": list(spaces)})]


def ids_in(scope: Scope, thread: UUID | None) -> range:
    if not thread:
        return range(0)
    statement = """
        SELECT coalesce(min(id), 0), coalesce(max(id) + 1, 0) FROM memories_entry
        WHERE thread = %(thread)s AND source = %(source)s
    """
    return range(*_fetch(statement, scope, thread=thread)[0])


def postings(
    scope: Scope,
    terms: Sequence[str],
    besides: range,
    most: int = MOST_POSTINGS,
    within: range = EVERY_ID,
) -> list[Postings]:
    """Fetch where and how often each term occurs, for those that occur at all."""
    in_dates = f"AND entry_id IN (SELECT id FROM memories_entry e WHERE {_in_scope(scope)})"
    statement = f"""
        SELECT string_agg(int8send(entry_id) || float8send(frequency), '')
        FROM unnest(%(terms)s::text[]) AS terms (word), unnest(%(spaces)s::bigint[]) AS spaces (id),
        LATERAL (
            SELECT entry_id, frequency FROM memories_posting
            WHERE space_id = spaces.id AND source = %(source)s AND term = word
                AND NOT (entry_id >= %(start)s::bigint AND entry_id < %(stop)s::bigint)
                AND entry_id >= %(first)s::bigint AND entry_id < %(end)s::bigint
                {in_dates if scope.after or scope.before else ""}
            ORDER BY entry_id DESC LIMIT {most:d}
        ) AS found
        GROUP BY word
    """
    ids = {"start": besides.start, "stop": besides.stop, "first": within.start, "end": within.stop}
    rows = _fetch(statement, scope, terms=list(terms), **ids)
    tables = [np.frombuffer(packed, _POSTING) for (packed,) in rows]
    return [Postings(t["f0"].astype(np.int64), t["f1"].astype(np.float64)) for t in tables]


def completion(scope: Scope, prefix: str) -> list[str]:
    """Find the first term that starts with `prefix`, which may be the prefix itself."""
    statement = """
        SELECT (
            SELECT term FROM memories_posting WHERE space_id = spaces.id AND source = %(source)s
                AND term >= %(prefix)s ORDER BY term LIMIT 1
        ) FROM unnest(%(spaces)s::bigint[]) AS spaces (id)
    """
    found = _fetch(statement, scope, prefix=prefix)
    return sorted(term for (term,) in found if term and term.startswith(prefix))[:1]


def newest(scope: Scope, limit: int) -> list[int]:
    statement = f"""
        SELECT id FROM memories_entry e WHERE {_in_scope(scope)}
        ORDER BY said_at DESC LIMIT %(limit)s
    """
    return [entry_id for (entry_id,) in _fetch(statement, scope, limit=limit)]


def essentials(scope: Scope, kinds: Iterable[Essential], limit: int) -> dict[UUID, Essential]:
    """Find the scope's newest essentials, up to `limit` of each kind, in the order of the kinds."""
    # The first condition on the traits is the one that the index is built on.
    statement = f"""
        SELECT ref, kind FROM unnest(%(kinds)s::int[]) WITH ORDINALITY AS k (kind, place), LATERAL (
            SELECT id, ref, said_at FROM memories_entry e
            WHERE {_in_scope(scope)} AND traits >= {Essential.ALLERGY:d} AND traits & kind > 0
            ORDER BY said_at DESC, id DESC LIMIT %(limit)s
        ) AS found
        ORDER BY place, said_at DESC, id DESC
    """
    found: dict[UUID, Essential] = {}
    for ref, kind in _fetch(statement, scope, kinds=[kind.value for kind in kinds], limit=limit):
        found.setdefault(ref, Essential(kind))
    return found


def newest_by_user(scope: Scope, terms: Sequence[str], limit: int) -> list[UUID]:
    """Find the user's newest entries that hold a term, up to `limit` for each."""
    statement = f"""
        SELECT DISTINCT ref
        FROM unnest(%(terms)s::text[]) AS terms (word), unnest(%(spaces)s::bigint[]) AS spaces (id),
        LATERAL (
            SELECT e.ref FROM memories_posting p JOIN memories_entry e ON e.id = p.entry_id
            WHERE p.space_id = spaces.id AND p.source = %(source)s AND p.term = word
                AND e.by_user AND {_in_scope(scope)}
            ORDER BY p.entry_id DESC LIMIT %(limit)s
        ) AS found
    """
    return [ref for (ref,) in _fetch(statement, scope, terms=list(terms), limit=limit)]


class Setting(NamedTuple):
    """Which part of a message is closest to a query, and how the user took the message."""

    closest_chunk: int | None
    reaction: UUID | None  # the user's next turn
    reaction_opening: str | None


def settings_of(refs: Sequence[UUID], meaning: Meaning | None) -> dict[UUID, Setting]:
    closest_chunk = f"""CASE WHEN octet_length(e.text) > {ONE_CHUNK:d} THEN (
        SELECT chunk FROM memories_vector WHERE entry_id = e.id AND embedder = %(embedder)s
        ORDER BY value <#> %(vector)s::halfvec LIMIT 1
    ) END"""
    statement = f"""
        SELECT e.ref, {closest_chunk if meaning else "NULL"}, next.ref, left(next.text, 200)
        FROM unnest(%(refs)s::uuid[]) AS wanted (ref),
            LATERAL (SELECT id, ref, text FROM memories_entry WHERE ref = wanted.ref LIMIT 1) AS e
            LEFT JOIN LATERAL (
                SELECT ref, text FROM memories_entry WHERE id = e.id + 1 AND by_user LIMIT 1
            ) AS next ON true
    """
    about = _as_values(meaning)
    rows = sql.fetch(statement, {"refs": list(refs), **about}) if refs else []
    return {ref: Setting(*values) for ref, *values in rows}


def texts(ids: Ids, longest: int) -> list[str]:
    statement = """
        SELECT text FROM unnest(%(ids)s::text::bigint[]) AS wanted (id),
            LATERAL (SELECT text FROM memories_entry WHERE id = wanted.id LIMIT 1) AS e
        WHERE octet_length(text) <= %(longest)s
    """
    return [text for (text,) in sql.fetch(statement, {"ids": _literal(ids), "longest": longest})]


def first_vectors(ids: Ids, meaning: Meaning) -> Vectors:
    """Fetch the vector of each entry's first chunk, or zeros where there is none."""
    statement = """
        SELECT string_agg(int8send(entry_id) || halfvec_send(value), '')
        FROM unnest(%(ids)s::text::bigint[]) AS wanted (id), LATERAL (
            SELECT * FROM memories_vector
            WHERE entry_id = wanted.id AND chunk = 0 AND embedder = %(embedder)s LIMIT 1
        ) AS found
    """
    ((packed,),) = sql.fetch(statement, {"ids": _literal(ids), "embedder": meaning.embedder})
    width = len(meaning.vector)
    table = np.frombuffer(packed or b"", f">i8,V4,({width},)>f2")
    vectors = np.zeros((len(ids), width), np.float32)
    vectors[np.searchsorted(ids, table["f0"])] = table["f2"]
    return vectors


def _as_values(meaning: Meaning | None) -> dict[str, object]:
    return {"embedder": meaning.embedder, "vector": HalfVector(meaning.vector)} if meaning else {}


def _literal(ids: Ids) -> str:
    return f"{{{','.join(map(str, ids.tolist()))}}}"


def candidates(
    scope: Scope, ids: Ids, speakers: Sequence[str], meaning: Meaning | None
) -> Candidates | None:
    """Fetch what ranking needs of those entries that exist and lie in the scope."""
    best_chunk = """(
        SELECT -min(value <#> %(vector)s::halfvec) FROM memories_vector
        WHERE entry_id = e.id AND embedder = %(embedder)s
    )"""
    # The LIMIT keeps the planner to one lookup for each id, whatever it makes of the space's size.
    statement = f"""
        SELECT string_agg(
            int8send(e.id) || uuid_send(ref) || boolsend(speaker = ANY(%(speakers)s::text[]))
            || boolsend(by_user) || boolsend({_ONLY_ASKS})
            || int2send(traits) || float8send(date_part('epoch', said_at))
            || float8send(coalesce({best_chunk if meaning else "NULL"}, 'NaN'::float8)), ''
            ORDER BY e.id
        )
        FROM unnest(%(ids)s::text::bigint[]) AS wanted (id),
            LATERAL (SELECT * FROM memories_entry WHERE id = wanted.id LIMIT 1) AS e
        WHERE {_in_scope(scope)}
    """
    about = _as_values(meaning)
    ((packed,),) = _fetch(statement, scope, ids=_literal(ids), speakers=list(speakers), **about)
    if packed is None:
        return None
    table = np.frombuffer(packed, _CANDIDATE_AS_SENT).astype(_CANDIDATE)
    return Candidates(*(table[f"f{n}"].copy() for n in range(8)))
