"""Finds the user's messages that are most like some examples, among all that they wrote.

Messages that resemble each other only in their form crowd a plain search for the nearest. So each
direction counts for less, the more the user's messages vary along it: a linear discriminant.
"""

from collections.abc import Collection, Sequence
from uuid import UUID

import numpy as np
from django.db.models import F, Func, Min, QuerySet
from pgvector import HalfVector
from pgvector.django import MaxInnerProduct

from memories.llm import tokens
from memories.llm.embedding import Vectors
from memories.models import Entry, Source, Vector
from memories.search.embedder import site_embedder, unit
from memories.search.pieces import LONGEST_PIECE

SAMPLE = 1000  # vectors, which stand for all of the user's
SHRINKAGE = 3  # times the mean variance, added in every direction


def most_like(
    examples: Sequence[str], spaces: Sequence[int], limit: int, besides: Collection[UUID]
) -> list[Entry]:
    """Return the likest first. This raises `ModelError` while the embedder is away."""
    embedder = site_embedder()
    target = embedder.embed([tokens.clip(text, LONGEST_PIECE) for text in examples]).mean(axis=0)
    vectors = Vector.objects.filter(
        entry__space__in=spaces,
        entry__source=Source.MESSAGE,
        entry__by_user=True,
        embedder=embedder.vector_key(target),
    )
    sample = _sample(vectors)
    if not len(sample):
        return []
    distance = Min(MaxInnerProduct("value", HalfVector(_discriminant(target, sample))))
    ranked = vectors.exclude(entry__ref__in=besides).values("entry").annotate(distance=distance)
    ids = [row["entry"] for row in ranked.order_by("distance", "entry")[:limit]]
    entries = Entry.objects.in_bulk(ids)
    return [entries[pk] for pk in ids if pk in entries]


def _sample(vectors: QuerySet[Vector]) -> Vectors:
    shuffled = vectors.order_by(Func(F("entry"), function="hashint8"), "chunk")
    return np.array(list(shuffled.values_list("value", flat=True)[:SAMPLE]), np.float32)


def _discriminant(target: Vectors, sample: Vectors) -> Vectors:
    mean = sample.mean(axis=0)
    covariance = (sample - mean).T @ (sample - mean) / len(sample)
    # A small sample seems to vary along its own few directions alone, so it is trusted less.
    ridge = (SHRINKAGE + len(mean) / len(sample)) * max(float(covariance.diagonal().mean()), 1e-6)
    return unit(np.linalg.solve(covariance + ridge * np.eye(len(mean)), target - mean))
