"""Finds the nearest vectors of a space without reading them.

A vector's sketch is its entry's id, its time, and one bit for each dimension. Sketches are packed
into blocks, so a space of 10,000 messages is 80 rows to PostgreSQL and one array to numpy.
Unlike an approximate index, this misses nothing for being filtered, and meets no other space.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np
from django.db import connection
from django.db.models.functions import Length
from numpy.typing import NDArray
from pgvector import HalfVector

from memories.llm.embedding import Vectors
from memories.models import Entry, SketchBlock, Vector
from memories.search.embedder import Meaning

BLOCK_BYTES = 7800  # fits one page, so a block is never stored apart or compressed
SHORTLIST = 10  # times as many as are wanted get a closer look
SAMPLE = 256  # sketches, which stand for all of a scope's
FEW = 30  # The mean of so many sketches is half trusted.


def sketch(entry: Entry, direction: Vectors) -> bytes:
    head = np.array([entry.id, entry.said_at.timestamp()], "<i8").tobytes()
    return head + _bits(direction).tobytes()


def _bits(direction: Vectors) -> NDArray[np.uint64]:
    return np.packbits(np.pad(direction > 0, (0, -len(direction) % 64))).view("<u8")


def store(vectors: Sequence[Vector], space_id: int, source: int, embedder: int) -> None:
    """Save the vectors, filling the space's last block first.

    The caller has locked `Statistics`.
    """
    blocks = SketchBlock.objects.filter(space=space_id, source=source, embedder=embedder)
    last = blocks.annotate(size=Length("packed")).values_list("pk", "size").order_by("pk").last()
    block, size = last or (0, BLOCK_BYTES)
    for vector in vectors:
        size += len(vector.sketch)
        if size > BLOCK_BYTES:
            block = blocks.create(space_id=space_id, source=source, embedder=embedder).pk
            size = len(vector.sketch)
        vector.block_id = block
    _copy(vectors)
    _repack({vector.block_id for vector in vectors})


def _copy(vectors: Sequence[Vector]) -> None:
    """Insert the vectors in binary. Spelling out their numbers took a sixth of embedding's time."""
    columns = "entry_id, chunk, space_id, embedder, block_id, sketch, value"
    statement = f"COPY {Vector._meta.db_table} ({columns}) FROM STDIN (FORMAT BINARY)"
    with connection.cursor() as cursor, cursor.copy(statement) as copy:
        copy.set_types(["int8", "int2", "int8", "int8", "int8", "bytea", "bytea"])
        for one in vectors:
            keys = one.entry_id, one.chunk, one.space_id, one.embedder, one.block_id
            copy.write_row((*keys, one.sketch, HalfVector(one.value).to_binary()))


def discard(entry_ids: Collection[int]) -> None:
    """Delete the entries' vectors and sketches. The caller has locked `Statistics`."""
    vectors = Vector.objects.filter(entry__in=entry_ids)
    if blocks := set(vectors.values_list("block", flat=True)):
        vectors.delete()
        _repack(blocks)
        SketchBlock.objects.filter(pk__in=blocks, packed=b"").delete()


def _repack(block_ids: Collection[int]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            """
            UPDATE memories_sketchblock b SET packed = coalesce(
                (SELECT string_agg(sketch, '') FROM memories_vector WHERE block_id = b.id), ''
            ) WHERE id = ANY(%s)
            """,
            [list(block_ids)],
        )


@dataclass(frozen=True)
class Scan:
    """Every sketch in a scope, measured against one query."""

    meaning: Meaning
    table: NDArray[np.uint64]
    distances: NDArray[np.uint16]

    @classmethod
    def of(cls, blocks: Sequence[tuple[int, bytes]], meaning: Meaning) -> "Scan":
        packed = b"".join(block for embedder, block in blocks if embedder == meaning.embedder)
        bits = _bits(meaning.direction)
        table = np.frombuffer(packed, "<u8").reshape(-1, 2 + len(bits))
        distances = np.zeros(len(table), np.uint16)
        for column, word in enumerate(bits, start=2):
            distances += np.bitwise_count(table[:, column] ^ word)
        return cls(meaning, table, distances)

    def within(self, ids: range) -> "Scan":
        own = self.table[:, 0].view("<i8")
        rows = (own >= ids.start) & (own < ids.stop)
        return Scan(self.meaning, self.table[rows], self.distances[rows])

    @property
    def direction(self) -> Vectors:
        return self.meaning.direction

    def nearest(
        self,
        limit: int,
        after: datetime | None,
        before: datetime | None,
        besides: range,
        direction: Vectors | None = None,
    ) -> list[int]:
        """Find the entries nearest to the query. A `direction` picks among its shortlist."""
        direction = self.direction if direction is None else direction
        ids = self.table[:, 0].view("<i8")
        seconds = self.table[:, 1].view("<i8")
        allowed = (ids < besides.start) | (ids >= besides.stop)
        if after:
            allowed &= seconds >= int(after.timestamp())
        if before:
            allowed &= seconds <= int(before.timestamp())
        rows = np.flatnonzero(allowed)
        if len(rows) > (most := limit * SHORTLIST):
            rows = rows[np.argpartition(self.distances[rows], most)[:most]]
        # The query's own values against the bits tell far more than bits against bits.
        bits = self._bits_at(rows)
        closest = rows[np.argsort(-np.einsum("nd,d->n", bits, direction), kind="stable")]
        return list(dict.fromkeys(ids[closest].tolist()))[:limit]

    @cached_property
    def mean_signs(self) -> Vectors:
        rows = np.arange(0, len(self.table), 1 + len(self.table) // SAMPLE)
        return np.asarray(2 * self._bits_at(rows).mean(axis=0, dtype=np.float32) - 1)

    @cached_property
    def usual(self) -> Vectors:
        """Estimate the mean of the scope's vectors."""
        return self.meaning.model.restored(self.certainty * self.mean_signs)

    @property
    def certainty(self) -> float:
        """Return how far `mean_signs` tells what is usual in the scope, from 0 to 1."""
        return len(self.table) / (len(self.table) + FEW)

    def directions_of(self, ids: NDArray[np.int64]) -> Vectors:
        """Estimate how each entry departs from the usual, at about length 1. The ids ascend."""
        own = self.table[:, 0].view("<i8")
        places = np.searchsorted(ids, own).clip(max=len(ids) - 1)
        rows = np.flatnonzero(ids[places] == own)
        rows = rows[np.argsort(self.distances[rows])]
        # Of an entry's chunks, this keeps the closest to the query.
        places, closest = np.unique(places[rows], return_index=True)
        signs = 2 * self._bits_at(rows[closest]).astype(np.float32) - 1
        directions = np.zeros((len(ids), len(self.direction)), np.float32)
        directions[places] = signs - self.certainty * self.mean_signs
        return np.asarray(directions / len(self.direction) ** 0.5)

    def _bits_at(self, rows: NDArray[np.int64]) -> NDArray[np.uint8]:
        return np.unpackbits(self.table[rows, 2:].view(np.uint8), axis=1)[:, : len(self.direction)]
