"""Finds the subjects that a user comes back to, by clustering their messages or by area."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.text import TfidfVectorizer

from chat.learning import areas, classifier
from chat.models import Citation, Message, Summary
from memories.audience import Audience
from memories.llm.embedding import Vectors
from memories.models import LIVE, Origin
from memories.search.embedder import has_embedder, site_embedder
from memories.search.terms import UNSPACED, terms

EVIDENCE = 6  # messages, each from another chat
FEWEST_CHATS = 3
KEYWORDS = 3
OPENING = 3  # messages, which show what a chat is about
WORDS_SHARE = 0.25  # of the likeness of two messages; their meaning gives the rest
# Clusters merge while their messages are this alike on average, which settles how many there are.
ALIKE = 0.25
ALIKE_BY_WORDS = 0.08
SAME_THEME = 0.6  # between two clusters' centres

_WORD = re.compile(rf"[{UNSPACED}]+|[^\W{UNSPACED}][^\s,;:!?()\"“”{UNSPACED}，。？！]*(?<![.'’])")


@dataclass(frozen=True)
class Remark:
    message: Message
    text: str

    @cached_property
    def words(self) -> dict[str, str]:
        """Map each term that could name a subject to the word as it was written."""
        found = {}
        for word in _WORD.findall(self.text):
            unspaced = re.match(f"[{UNSPACED}]", word)
            for term in [t for t in terms(word) if len(t) == 2] if unspaced else terms(word)[:1]:
                if len(term) > 1 and not term.isdigit() and term not in classifier.everyday_terms():
                    found[term] = term if unspaced else word
        return found


@dataclass(frozen=True)
class Theme:
    remarks: list[Remark]  # the most typical first
    keywords: list[str]
    cohesion: float
    centre: Vectors

    @property
    def chats(self) -> int:
        return _chats(self.remarks)

    @property
    def evidence(self) -> list[Remark]:
        by_chat: dict[UUID, Remark] = {}
        for remark in self.remarks:
            by_chat.setdefault(remark.message.conversation_id, remark)
        return list(by_chat.values())[:EVIDENCE]

    @property
    def confidence(self) -> float:
        """Rate the theme from 0 to 1. More chats, and a tighter cluster, leave less to chance."""
        return round((1 - 0.75**self.chats) * min(1, 0.55 + self.cohesion), 2)


def find(remarks: Sequence[Remark], unwanted: Sequence[Sequence[Remark]] = ()) -> list[Theme]:
    """Find distinct themes, strongest first, except any that is like an `unwanted` group.

    A message that joins no cluster of several chats is an outlier, and is dropped.
    """
    remarks = [remark for remark in remarks if remark.words]
    if _chats(remarks) < FEWEST_CHATS:
        return []
    groups = [kept for group in unwanted if (kept := [one for one in group if one.words])]
    vectors = _vectors([*remarks, *(remark for group in groups for remark in group)])
    own, *others = np.split(vectors, np.cumsum([len(remarks), *map(len, groups)])[:-1])
    alike = ALIKE if has_embedder() else ALIKE_BY_WORDS
    clustering = AgglomerativeClustering(
        None, metric="precomputed", linkage="average", distance_threshold=1 - alike
    )
    labels = clustering.fit_predict((1 - own @ own.T).clip(min=0))
    clusters = (np.flatnonzero(labels == label) for label in np.unique(labels))
    found = [theme for rows in clusters if (theme := _theme([remarks[n] for n in rows], own[rows]))]
    if has_embedder():
        for area, rows in _by_area(remarks, found, groups).items():
            if theme := _theme([remarks[n] for n in rows], own[rows], area):
                found.append(theme)
    themes: list[Theme] = []
    taken = [_centre(group) for group in others]
    for theme in sorted(found, key=lambda theme: (-theme.confidence, theme.keywords)):
        is_new = all(theme.centre @ centre < SAME_THEME for centre in taken)
        if is_new and all(theme.keywords[0] != other.keywords[0] for other in themes):
            themes.append(theme)
            taken.append(theme.centre)
    return themes


def _by_area(
    remarks: Sequence[Remark], themes: list[Theme], unwanted: list[list[Remark]]
) -> dict[str, list[int]]:
    """Sort the chats that are in no theme into areas. Return the indices of each area's remarks."""
    chats = defaultdict(list)
    for index, remark in enumerate(remarks):
        chats[remark.message.conversation_id].append(index)
    hints = _hints(list(chats))
    texts = [
        " ".join([*hints[chat], *(remarks[index].text for index in rows[-OPENING:])])
        for chat, rows in chats.items()
    ]
    area_of = dict(zip(chats, areas.of(texts), strict=True))
    dismissed = {area_of.get(one.message.conversation_id) for group in unwanted for one in group}
    taken = {remark.message.conversation_id for theme in themes for remark in theme.remarks}
    found: dict[str, list[int]] = defaultdict(list)
    for chat, area in area_of.items():
        if area and area not in dismissed and chat not in taken:
            found[area] += chats[chat]
    return found


def _hints(chats: list[UUID]) -> dict[UUID, list[str]]:
    """Return each chat's title and what was learned from it, which say more than a terse remark."""
    titles = Summary.objects.filter(conversation__in=chats).values_list("conversation", "title")
    citations = Citation.objects.filter(
        message__conversation__in=chats, memory__origin=Origin.EXTRACTED, memory__status__in=LIVE
    )
    learned = citations.filter(Audience(sees_local_only=False).filter("memory__")).order_by("id")
    hints = defaultdict(list)
    for chat, text in [*titles, *learned.values_list("message__conversation", "memory__content")]:
        hints[chat].append(text)
    return hints


def _vectors(remarks: Sequence[Remark]) -> Vectors:
    """Embed each remark's subject words. Whole sentences would cluster by their form."""
    counted = TfidfVectorizer(analyzer=lambda remark: list(remark.words), max_features=4000)
    by_words = counted.fit_transform(remarks).astype(np.float32).toarray()
    if not has_embedder():
        return np.asarray(by_words)
    embedder = site_embedder()
    texts = [" ".join(r.words.values()) if r.text.isascii() else r.text for r in remarks]
    by_meaning = embedder.directions(embedder.embed(texts), of_fragments=True)
    return np.asarray(np.c_[WORDS_SHARE**0.5 * by_words, (1 - WORDS_SHARE) ** 0.5 * by_meaning])


def _centre(vectors: Vectors) -> Vectors:
    mean = vectors.mean(axis=0)
    return np.asarray(mean / max(float(np.linalg.norm(mean)), 1e-6))


def _chats(remarks: Sequence[Remark]) -> int:
    return len({remark.message.conversation_id for remark in remarks})


def _theme(remarks: list[Remark], vectors: Vectors, area: str = "") -> Theme | None:
    chats_with = defaultdict(set)
    for remark in remarks:
        for term in remark.words:
            chats_with[term].add(remark.message.conversation_id)
    shared = sorted(
        (t for t in chats_with if len(chats_with[t]) > 1), key=lambda t: -len(chats_with[t])
    )
    # Likeness that neither a word nor an area bears out is chance.
    if _chats(remarks) < FEWEST_CHATS or not (shared or area):
        return None
    spellings = (Counter(r.words[t] for r in remarks if t in r.words) for t in shared[:KEYWORDS])
    centre = _centre(vectors)
    count = len(remarks)
    cohesion = (float(np.linalg.norm(vectors.sum(axis=0))) ** 2 - count) / (count * (count - 1))
    typical = [remarks[n] for n in np.argsort(-(vectors @ centre), kind="stable")]
    keywords = [area] if area else _joined([one.most_common(1)[0][0] for one in spellings])
    return Theme(typical, keywords, cohesion, centre)


def _joined(words: list[str]) -> list[str]:
    """Join overlapping Chinese pairs into words: "马拉" and "拉松" make one."""
    joined: list[str] = []
    for word in words:
        if joined and not word.isascii() and joined[-1][-1] == word[0]:
            joined[-1] += word[1:]
        else:
            joined.append(word)
    return joined
