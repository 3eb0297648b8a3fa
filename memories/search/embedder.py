"""The site's embedder, calibrated so that its scores mean the same as any other's."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.conf import settings

from memories.llm.connection import Endpoint, ModelError, ModelNotReady
from memories.llm.embedding import Vectors, embed
from memories.search.background import SENTENCES

QUERY_SECONDS = 5  # after which a search goes ahead on words alone
BATCH = 32


@dataclass(frozen=True)
class Meaning:
    """A query's vector, and how it scores against unrelated text."""

    embedder: int
    vector: Vectors
    spread: float


@dataclass(frozen=True)
class Embedder:
    endpoint: Endpoint

    @property
    def key(self) -> int:
        """Marks its vectors, so that they are never compared with another model's."""
        identity = repr((self.endpoint.base_url, self.endpoint.model, SENTENCES))
        return int.from_bytes(hashlib.sha256(identity.encode()).digest()[:7]) + 1

    def embed(self, texts: Sequence[str], timeout: float = 120) -> Vectors:
        raw = _embed_in_batches(self.endpoint, texts, timeout)
        background = _background(self.endpoint, raw.shape[1])
        return _centred(raw, background)

    def meaning(self, query: str) -> Meaning:
        vector = self.embed([query], QUERY_SECONDS)[0]
        background = _background(self.endpoint, len(vector))
        spread = float((_centred(background, background) @ vector).std())
        return Meaning(self.key, vector, max(spread, 1e-3))


def site_embedder() -> Embedder:
    if settings.EMBEDDER is None:
        raise ModelNotReady("No embedder is set.")
    return Embedder(settings.EMBEDDER)


def meaning_of(query: str) -> Meaning | None:
    """None while the embedder is away: words cover the gap."""
    try:
        return site_embedder().meaning(query)
    except ModelError:
        return None


def signs(vector: Vectors) -> str:
    return ((vector > 0).astype(np.uint8) + ord("0")).tobytes().decode()


def _embed_in_batches(endpoint: Endpoint, texts: Sequence[str], timeout: float) -> Vectors:
    starts = range(0, len(texts), BATCH)
    return np.concatenate([embed(endpoint, texts[n : n + BATCH], timeout) for n in starts])


@lru_cache(maxsize=4)
def _background(endpoint: Endpoint, width: int) -> Vectors:
    return _embed_in_batches(endpoint, SENTENCES, timeout=30)


def _centred(vectors: Vectors, background: Vectors) -> Vectors:
    """Take away what all texts share. That also makes each sign tell something."""
    centred = vectors - background.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    return np.asarray(centred / np.maximum(lengths, 1e-6), np.float32)
