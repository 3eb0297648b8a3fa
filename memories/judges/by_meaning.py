"""Judges a pair with no language model: a classifier over both embeddings and their cue words.

It is fitted on `pairs.tsv`, which is model-labelled. It only ever asks the user:
however high its threshold, it would retire some facts that are true.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.svm import SVC

from memories.classifier_cache import fitted
from memories.llm.embedding import Vectors
from memories.search.embedder import Embedder, site_embedder
from memories.statements import changes, frames, relations, rivals
from memories.statements.claims import NOWADAYS, Claim, Relation, is_number, people, read
from memories.statements.cues import FIRST_PERSON

EXAMPLES = Path(__file__).with_name("pairs.tsv")
ASKS = 0.25  # a distance from the classifier's boundary
CLOSE_ENOUGH = 0.35  # below this cosine the examples have nothing to say
CUES_WEIGHT = 0.4
STRANGER = 15  # the nearest few are often the same fact, told by another example

Pair = tuple[str, str]  # the older statement, and the newer


def judge(pairs: Sequence[Pair]) -> list[Relation]:
    embedder = site_embedder()
    old, new = _embedded(embedder, pairs)
    close = np.flatnonzero((old * new).sum(axis=1) >= CLOSE_ENOUGH).tolist()
    verdicts = [Relation.COEXISTS] * len(pairs)
    if close:
        rows = _features([pairs[n] for n in close], old[close], new[close])
        distances = fitted(_fit, EXAMPLES, embedder, old.shape[1]).decision_function(rows)
        for n, distance in zip(close, distances, strict=True):
            verdicts[n] = _verdict(pairs[n], distance)
    return verdicts


def _verdict(pair: Pair, distance: float) -> Relation:
    old, new = map(read, pair)
    if distance < ASKS or old.is_history or new.is_hedged or relations.ADDS.search(new.text):
        return Relation.COEXISTS
    return Relation.UNSURE


def _embedded(embedder: Embedder, pairs: Sequence[Pair]) -> tuple[Vectors, Vectors]:
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    vectors = dict(zip(texts, embedder.directions(embedder.embed(texts)), strict=True))
    old, new = (np.stack([vectors[pair[side]] for pair in pairs]) for side in (0, 1))
    return old, new


def _features(pairs: Sequence[Pair], old: Vectors, new: Vectors) -> Vectors:
    by_words = np.eye(len(Relation))[[relations.relate(*pair) for pair in pairs]]
    cues = np.c_[[_cues(*map(read, pair)) for pair in pairs], by_words, 2 * (old * new).sum(axis=1)]
    return np.asarray(np.c_[CUES_WEIGHT * cues, new - old, new], np.float32)


def _cues(old: Claim, new: Claim) -> list[float]:
    parts = changes.clauses(new)
    frame = frames.Frame.of(old, new)
    shared = old.keys & new.keys
    return [
        *(old.is_negative, new.is_negative, old.is_negative != new.is_negative),
        *(old.is_history, new.is_history, new.is_hedged, new.text.endswith("了")),
        *(bool(cue.search(new.text)) for cue in (relations.ADDS, NOWADAYS)),
        *(any(map(reader, parts)) for reader in (changes.endings, changes.new_values)),
        *(len(shared) / max(len(claim.keys), 1) for claim in (old, new)),
        *(bool(frame), bool(frame and frame.before), bool(frame and frame.after)),
        *(old.words[:2] == new.words[:2], old.words[-1:] == new.words[-1:]),
        people(old.text) == people(new.text),
        bool(rivals.named_in(old.text).keys() & rivals.named_in(new.text).keys()),
        all(any(map(is_number, claim.words)) for claim in (old, new)),
        bool(FIRST_PERSON.search(old.text)) == bool(FIRST_PERSON.search(new.text)),
    ]


def _fit(embedder: Embedder) -> SVC:
    rows = [line.split("\t") for line in EXAMPLES.read_text("utf-8").splitlines()]
    pairs = [(a, b) for _, a, b in rows]
    labels = [label != "coexists" for label, _, _ in rows]
    old, new = _embedded(embedder, pairs)
    # Most neighbours in a real space are merely alike. Mismatched examples stand for those.
    strangers = np.argsort(-(new @ old.T), axis=1)[:, STRANGER].tolist()
    mixed = [
        (o, n) for n, o in enumerate(strangers) if not relations.relate(pairs[o][0], pairs[n][1])
    ]
    pairs += [(pairs[o][0], pairs[n][1]) for o, n in mixed]
    old = np.r_[old, old[[o for o, _ in mixed]]]
    new = np.r_[new, new[[n for _, n in mixed]]]
    return SVC(C=3, gamma=0.15).fit(_features(pairs, old, new), labels + [False] * len(mixed))
