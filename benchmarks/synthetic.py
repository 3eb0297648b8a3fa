"""Fills a space with synthetic messages and vectors, made from a small real sample.

Each message is one of the sample's, and its vector is that message's real one plus noise. The
vocabulary therefore stays small while the space grows, which is the hard case for word search.
"""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
from django.db import transaction
from django.utils import timezone

from accounts.access import Actor
from chat import conversations
from chat.conversations import Said
from memories.access import get_space
from memories.llm.embedding import Vectors
from memories.models import Entry
from memories.search import sketches
from memories.search.embedder import site_embedder
from memories.search.models import Source
from memories.search.vectors import to_vector

CHAT_LENGTH = 100
NOISE = 0.01
SPAN = timedelta(days=4 * 365)


class Generator:
    def __init__(self, sample: Sequence[Said], vectors: Vectors) -> None:
        self._sample = sample
        self._vectors = vectors
        self._random = np.random.default_rng(0)

    def fill(self, actor: Actor, count: int) -> tuple[list[str], Vectors]:
        starts = self._random.integers(len(self._sample) - CHAT_LENGTH, size=count // CHAT_LENGTH)
        picks = (starts[:, None] + np.arange(CHAT_LENGTH)).ravel()
        for n, start in enumerate(starts):
            when = timezone.now() - SPAN * (1 - n / len(starts))
            turns = self._sample[start : start + CHAT_LENGTH]
            conversations.start(
                actor, messages=[Said(t.role, t.content, when, t.name) for t in turns]
            )
        vectors = self._vectors[picks]
        vectors += NOISE * self._random.standard_normal(vectors.shape, np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        _store(get_space(actor, None).pk, vectors)
        return [self._sample[pick].content for pick in picks], vectors


@transaction.atomic
def _store(space_id: int, vectors: Vectors) -> None:
    embedder = site_embedder()
    entries = Entry.objects.filter(space=space_id, source=Source.MESSAGE).order_by("id")
    rows = [
        to_vector(embedder, entry, 0, value) for entry, value in zip(entries, vectors, strict=True)
    ]
    sketches.store(rows, space_id, Source.MESSAGE, rows[0].embedder)
    entries.update(embedder=embedder.key)
