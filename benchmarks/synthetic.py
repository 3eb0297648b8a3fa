"""Fills a space with synthetic messages and vectors, made from a small real sample.

Each message is one of the sample's, and its vectors are that message's real ones plus noise. The
vocabulary therefore stays small while the space grows, which is the hard case for word search.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np
from django.db import transaction
from django.utils import timezone

from accounts.access import Actor
from chat.store import conversations
from chat.store.conversations import Said
from memories.access import get_space
from memories.llm.embedding import Vectors
from memories.models import Entry, Source
from memories.search import sketches
from memories.search.embedder import site_embedder, unit
from memories.search.pieces import pieces_of
from memories.search.vectors import to_vector

CHAT_LENGTH = 100
NOISE = 0.01
SPAN = timedelta(days=4 * 365)


class Generator:
    def __init__(self, sample: Sequence[Said]) -> None:
        self._sample = sample
        self._pieces = {
            said.content: pieces_of(Entry(text=said.content, source=Source.MESSAGE))
            for said in sample
        }
        texts = list({piece.text for pieces in self._pieces.values() for piece in pieces})
        self._vectors = dict(zip(texts, site_embedder().embed(texts), strict=True))
        self._random = np.random.default_rng(0)

    def fill(self, actor: Actor, count: int) -> tuple[list[str], Vectors]:
        """Record the messages, and return their texts, each with its first vector."""
        starts = self._random.integers(len(self._sample) - CHAT_LENGTH, size=count // CHAT_LENGTH)
        for n, start in enumerate(starts):
            when = timezone.now() - SPAN * (1 - n / len(starts))
            turns = self._sample[start : start + CHAT_LENGTH]
            conversations.start(
                actor, messages=[Said(t.role, t.content, when, t.name) for t in turns]
            )
        return self._embed(get_space(actor, None).pk)

    @transaction.atomic
    def _embed(self, space_id: int) -> tuple[list[str], Vectors]:
        embedder = site_embedder()
        entries = Entry.objects.filter(space=space_id, source=Source.MESSAGE).order_by("id")
        pieces = [
            replace(one, entry=entry) for entry in entries for one in self._pieces[entry.text]
        ]
        values = np.stack([self._vectors[piece.text] for piece in pieces])
        values = unit(values + NOISE * self._random.standard_normal(values.shape, np.float32))
        rows = [to_vector(embedder, *pair) for pair in zip(pieces, values, strict=True)]
        sketches.store(rows, space_id, Source.MESSAGE, rows[0].embedder)
        entries.update(embedder=embedder.key)
        firsts = [n for n, piece in enumerate(pieces) if piece.number == 0]
        return [pieces[n].entry.text for n in firsts], values[firsts]
