"""Links a request to the facts that matter in its situation, where the two are nothing alike.

A packed lunch is far from an allergy in meaning, but both are nearer to one row of
`situations.tsv` than to the others. The rows are model-written.
"""

import csv
import re
from functools import lru_cache
from pathlib import Path

import numpy as np

from memories.llm.connection import ModelError
from memories.llm.embedding import Vectors
from memories.models import Essential
from memories.search.embedder import Embedder, Meaning, unit

SHARPNESS = 25  # A row that is nearer by 0.04 in cosine is nearly three times as likely.
LIKELY = 0.5

with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as _file:
    _ROWS = list(csv.DictReader(_file, delimiter="\t"))

_ASKS_IF_SAFE = re.compile(
    r"\b(?:ok(?:ay)?|safe|alright|fine|bad|good) (?:for (?:me|us|my)|to (?:take|eat|drink))\b"
    r"|\b(?:can|could|should) (?:i|we|he|she) (?:take|eat|drink)\b|[能以](?:不能)?[吃喝]",
    re.IGNORECASE,
)


def shared(meaning: Meaning, vectors: Vectors) -> Vectors:
    """Return the chance, for each of the vectors, that it belongs to the query's situation."""
    chances = _chances(meaning, np.vstack([meaning.vector, vectors]))
    return np.asarray(chances[1:] @ chances[0])


def health_that_matters(text: str, meaning: Meaning | None) -> list[Essential]:
    """List the kinds of fact about health that could change an answer, the likeliest first."""
    chances = dict.fromkeys(Essential.HEALTH, 0.0)
    if _ASKS_IF_SAFE.search(text):
        chances[Essential.MEDICINE] = LIKELY
    if meaning:
        for row, chance in zip(_ROWS, _chances(meaning, meaning.vector[None])[0], strict=True):
            if row["health_first"] != "none":
                chances[Essential[row["health_first"].upper()]] += float(chance)
    if sum(chances.values()) < LIKELY:
        return []
    return sorted(chances, key=lambda kind: -chances[kind])


def _chances(meaning: Meaning, vectors: Vectors) -> Vectors:
    try:
        rows = _directions(meaning.model, len(meaning.vector))
    except ModelError:  # The embedder has gone since it read the query.
        return np.zeros((len(vectors), len(_ROWS)), np.float32)
    odds = np.exp(SHARPNESS * meaning.model.directions(vectors) @ rows.T)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@lru_cache(maxsize=4)
def _directions(embedder: Embedder, width: int) -> Vectors:
    """Embed the rows, once for each width. Each column is centred, to take its manner out."""
    total = np.zeros((len(_ROWS), width), np.float32)
    for column in ("facts", "requests"):
        vectors = embedder.embed([row[column] for row in _ROWS], timeout=30)
        total += unit(vectors - vectors.mean(axis=0))
    return unit(total)
