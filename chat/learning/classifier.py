"""Tells a sentence that is worth keeping from one that is not, with no language model.

It is fitted on `examples.tsv`, which is model-labelled, when a site first needs it. That takes
seconds, and suits it to whichever embedder the site has; or to words alone, where it has none.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

from chat.learning.classifier_cache import fitted
from memories.language import cues
from memories.models import Kind
from memories.search.embedder import Embedder, has_embedder, site_embedder
from memories.search.terms import UNSPACED, terms

EXAMPLES = Path(__file__).with_name("examples.tsv")
SMALL_TALK = "talk"
EVERYDAY = 6  # examples that hold a word
STEEPNESS = 2.5  # turns a distance from the boundary into a confidence
WORDS_ALONE_MARGIN = 0.25  # words are the weaker evidence, so they must be clearer

Features = Callable[[Sequence[str]], Any]


@dataclass(frozen=True)
class Verdict:
    confidence: float  # that it is worth keeping
    kind: Kind  # if it is
    is_small_talk: bool
    kind_confidence: float = 1


@dataclass(frozen=True)
class _Fitted:
    keeps: SVC | LinearSVC
    labels: LogisticRegression
    margin: float


def judge(sentences: Sequence[str]) -> list[Verdict]:
    if not sentences:
        return []
    embedder = site_embedder() if has_embedder() else None
    rows = features(embedder)(sentences)
    model = fitted(_fit, embedder, rows.shape[1])
    distances = model.keeps.decision_function(rows) - model.margin
    verdicts = []
    for distance, row in zip(distances, model.labels.predict_proba(rows), strict=True):
        chances = dict(zip(model.labels.classes_, row, strict=True))
        kind = max((kind for kind in Kind if kind in chances), key=chances.__getitem__)
        confidence = float(1 / (1 + np.exp(-STEEPNESS * distance)))
        verdicts.append(Verdict(confidence, kind, chances[SMALL_TALK] == row.max(), chances[kind]))
    return verdicts


def features(embedder: Embedder | None) -> Features:
    if embedder:
        return partial(_meanings, embedder)
    return HashingVectorizer(analyzer=_word_pairs, n_features=2**13, binary=True).transform  # type: ignore[no-any-return]


def _meanings(embedder: Embedder, sentences: Sequence[str]) -> Any:
    return embedder.directions(embedder.embed(sentences))


def _word_pairs(sentence: str) -> list[str]:
    words = ["^", *re.findall(rf"[{UNSPACED}?？]|[^\W{UNSPACED}]+", sentence.casefold()), "$"]
    pairs = [f"{a} {b}" for a, b in pairwise(words)]
    return [*words, *pairs, f"first person: {bool(cues.FIRST_PERSON.search(sentence))}"]


def _fit(embedder: Embedder | None) -> _Fitted:
    labels, sentences = zip(*examples(), strict=True)
    rows = features(embedder)(sentences)
    keeps = SVC(C=3, gamma=1) if embedder else LinearSVC(C=0.5, random_state=0)
    return _Fitted(
        keeps.fit(rows, [label in Kind.values for label in labels]),
        LogisticRegression(C=10, max_iter=300, tol=1e-3).fit(rows, labels),
        0 if embedder else WORDS_ALONE_MARGIN,
    )


@cache
def everyday_terms() -> frozenset[str]:
    """Return the words that turn up in requests on any subject, such as "write" and "shorter"."""
    passing = (sentence for label, sentence in examples() if label not in Kind.values)
    counts = Counter(term for sentence in passing for term in set(terms(sentence)))
    return frozenset(term for term, count in counts.items() if count >= EVERYDAY)


@cache
def examples() -> list[list[str]]:
    return [line.split("\t") for line in EXAMPLES.read_text("utf-8").splitlines()]
