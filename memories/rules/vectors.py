"""The embeddings of rules and notes. They are few, so each process keeps them in memory."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from memories.llm import tokens
from memories.llm.embedding import Vectors
from memories.search.embedder import QUERY_SECONDS, Embedder, site_embedder

EMBEDDED_TOKENS = 200
MOST_FOR_A_QUERY = 32  # A search waits for these. The rest are embedded by the searches after it.


@lru_cache(maxsize=8192)
def _slot(embedder: Embedder, text: str) -> list[Vectors]:
    """Return the place for a text's vector, which is empty until a batch fills it."""
    return []


def at_hand(texts: Sequence[str]) -> dict[str, Vectors]:
    embedder = site_embedder()
    slots = {text: _slot(embedder, text) for text in texts}
    missing = [text for text, slot in slots.items() if not slot][-MOST_FOR_A_QUERY:]
    if missing:
        made = embedder.embed([tokens.clip(one, EMBEDDED_TOKENS) for one in missing], QUERY_SECONDS)
        for text, vector in zip(missing, made, strict=True):
            slots[text].append(vector)
    return {text: slot[0] for text, slot in slots.items() if slot}


def of_all(texts: Sequence[str]) -> Vectors:
    while len(known := at_hand(texts)) < len(set(texts)):
        pass
    return np.stack([known[text] for text in texts])
