"""The site's embedder, calibrated so that its scores mean the same as any other's."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from django.conf import settings

from accounts.common.phrases import Phrase
from memories.audience import OWNER, Audience, audience_of, may_embed_with
from memories.llm.connection import Endpoint, ModelError, ModelNotReady
from memories.llm.embedding import Vectors, embed
from memories.search.baseline import FRAGMENTS, SENTENCES

QUERY_SECONDS = 5  # after which a search goes ahead on words alone


@dataclass(frozen=True)
class Meaning:
    """A query's vector, and how it scores against unrelated text."""

    model: "Embedder"
    embedder: int
    vector: Vectors
    direction: Vectors
    baseline: float
    spread: float

    def closeness(self, vectors: Vectors) -> Vectors:
        """Measure how close the vectors are to the query, in deviations above unrelated text."""
        return np.asarray((vectors @ self.vector - self.baseline) / self.spread)


@dataclass(frozen=True)
class Embedder:
    endpoint: Endpoint

    @cached_property
    def key(self) -> int:
        """Return the number that marks the entries that this embedder has seen."""
        identity = repr((self.endpoint.base_url, self.endpoint.model, SENTENCES))
        return int.from_bytes(hashlib.sha256(identity.encode()).digest()[:7]) + 1

    def vector_key(self, vector: Vectors) -> int:
        """Return the number that keeps its vectors apart from another model's or width's."""
        return self.key + len(vector)

    def embed(self, texts: Sequence[str], timeout: float = 120) -> Vectors:
        return embed(self.endpoint, texts, timeout)

    def direction(self, vector: Vectors) -> Vectors:
        """Subtract what all texts share from a vector, so that each sign tells something."""
        return np.asarray(vector - _centre(self, len(vector)))

    def meaning(self, query: str) -> Meaning:
        vector = self.embed([query], QUERY_SECONDS)[0]
        # Or "Thanks!" would be the best match for every one-word search.
        brevity = _brevity(self, len(vector))
        vector = vector - max(0, float(self.direction(vector) @ brevity)) * brevity
        unrelated = _background(self, len(vector)) @ vector
        spread = max(float(unrelated.std()), 1e-3)
        key = self.vector_key(vector)
        direction = self.direction(vector)
        baseline = float(unrelated.mean())
        return Meaning(self, key, vector, direction, baseline, spread)

    def directions(self, vectors: Vectors, *, of_fragments: bool = False) -> Vectors:
        """Centre and normalise vectors, so that unrelated texts have a product near zero."""
        centred = vectors - _centre(self, vectors.shape[1])
        if of_fragments:  # which are all alike in being no sentence
            brevity = _brevity(self, vectors.shape[1])
            centred -= np.outer(centred @ brevity, brevity)
        return unit(centred)

    def restored(self, mean_signs: Vectors) -> Vectors:
        """Estimate the mean of some vectors from the mean of their directions' signs."""
        background = _background(self, len(mean_signs))
        # A normal variable's mean sign, near zero, is 0.8 times its mean in deviations.
        deviation = np.sqrt(background.var(axis=0).mean())
        return np.asarray(background.mean(axis=0) + mean_signs * deviation / 0.8, np.float32)


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-6))


def has_embedder() -> bool:
    return settings.EMBEDDER is not None and may_embed_with(settings.EMBEDDER)


def embedder_audience() -> Audience:
    if settings.EMBEDDER:
        return audience_of(settings.EMBEDDER)
    return OWNER


def site_embedder() -> Embedder:
    if not (settings.EMBEDDER and has_embedder()):
        raise ModelNotReady(Phrase("embedder.none", "No embedder is set."))
    return Embedder(settings.EMBEDDER)


def meaning_of(query: str) -> Meaning | None:
    """Embed a query, or return None while the embedder is away. Words then cover the gap."""
    try:
        if query.strip():
            return site_embedder().meaning(query)
        return None
    except ModelError:
        return None


@lru_cache(maxsize=4)
def _background(embedder: Embedder, width: int) -> Vectors:
    """Embed the baseline sentences, once for each width: a server may swap its model."""
    return embedder.embed(SENTENCES, timeout=30)


@lru_cache(maxsize=4)
def _centre(embedder: Embedder, width: int) -> Vectors:
    return np.asarray(_background(embedder, width).mean(axis=0))


@lru_cache(maxsize=4)
def _brevity(embedder: Embedder, width: int) -> Vectors:
    direction = embedder.direction(embedder.embed(FRAGMENTS, timeout=30).mean(axis=0))
    return np.asarray(direction / max(float(np.linalg.norm(direction)), 1e-6))
