"""Tells how likely a whole message is to hold something worth remembering.

A sentence from the middle of a task, a puzzle or a story looks like a fact. Only the message
around it shows that it is none. This is fitted on `messages.tsv`, which is model-written and
model-labelled, and on some of the sentences in `examples.tsv`.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from chat.learning import classifier, own_words
from chat.learning.classifier_cache import fitted
from memories.language import cues
from memories.llm import tokens
from memories.llm.embedding import Vectors
from memories.models import Kind
from memories.search.embedder import Embedder, has_embedder, site_embedder

EXAMPLES = Path(__file__).with_name("messages.tsv")
LONGEST = 200  # tokens
SENTENCE_STEP = 5  # Only every so many of the sentences are used.
MESSAGE_WEIGHT = 3  # against a sentence's
CUE_WEIGHT = 0.3
MOST_SENTENCES = 20  # of one message


def chances(messages: Sequence[str]) -> list[float]:
    if not messages:
        return []
    embedder = site_embedder() if has_embedder() else None
    rows = _features(embedder, messages)
    model = fitted(_fit, embedder, rows.shape[1])
    return [float(chance) for chance in model.predict_proba(rows)[:, 1]]


def as_statements(sentences: Sequence[str]) -> list[float]:
    """Rate sentences that stand alone. The two classifiers err differently, so both are asked."""
    pairs = zip(chances(sentences), classifier.judge(sentences), strict=True)
    return [(chance + verdict.confidence) / 2 for chance, verdict in pairs]


def aside(message: str) -> tuple[float, str]:
    """Find and rate the best of what a message says of its writer, which a request can drown."""
    said = [one for one in own_words.statements(message) if cues.FIRST_PERSON.search(one)]
    said = said[:MOST_SENTENCES]
    return max(zip(as_statements(said), said, strict=True), default=(0, ""))


def _features(embedder: Embedder | None, messages: Sequence[str]) -> Vectors:
    texts = [tokens.clip(message, LONGEST) for message in messages]
    rows = classifier.features(embedder)(texts)
    if not embedder:
        rows = rows.toarray()
    speaks_of_oneself = [bool(cues.FIRST_PERSON.search(text)) for text in texts]
    return np.asarray(np.c_[rows, CUE_WEIGHT * np.array(speaks_of_oneself)], np.float32)


def _fit(embedder: Embedder | None) -> LogisticRegression:
    messages = [line.split("\t") for line in EXAMPLES.read_text("utf-8").splitlines()]
    sentences = classifier.examples()[::SENTENCE_STEP]
    labels, texts = zip(*messages, *sentences, strict=True)
    holds_something = [label == "something" or label in Kind.values for label in labels]
    weights = [MESSAGE_WEIGHT] * len(messages) + [1] * len(sentences)
    model = LogisticRegression(C=10, max_iter=300)
    return model.fit(_features(embedder, texts), holds_something, weights)
