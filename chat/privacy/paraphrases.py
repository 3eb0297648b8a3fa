"""Finds the messages that say what a memory says, in other words or another language."""

import re
from collections.abc import Collection, Sequence
from uuid import UUID

from django.utils import timezone

from chat.privacy.restatements import PERSONAL, Statement
from memories.llm.connection import ModelError
from memories.local_only import OWNER
from memories.search.embedder import site_embedder
from memories.search.engine import Search
from memories.search.lookups import Scope
from memories.search.models import Source
from memories.search.passages import is_question, sentences
from memories.search.terms import UNSPACED, terms
from memories.search.vectors import embeddable
from memories.statements.claims import people, read
from memories.statements.frames import Frame

# At most this many are read for one memory.
MESSAGES = 30
SENTENCES = 60
LONGEST = 300
# Cosines. A translation scores lower than a rewording does.
SAME = 0.62
SAME_IN_TRANSLATION = 0.55


def of(contents: Collection[str], spaces: Sequence[int]) -> set[UUID]:
    """Find the messages that paraphrase any of `contents`.

    It finds none while the embedder is away, because forgetting never waits for it.
    """
    try:
        return {ref for text in contents if len(text) <= LONGEST for ref in _saying(text, spaces)}
    except ModelError:
        return set()


def _saying(content: str, spaces: Sequence[int]) -> set[UUID]:
    embedder = site_embedder()
    hits = Search(content, spaces, timezone.now()).run(
        Scope(spaces, Source.MESSAGE, OWNER), MESSAGES
    )
    texts = dict(embeddable().filter(ref__in=[hit.ref for hit in hits]).values_list("ref", "text"))
    said = [
        (hit.ref, clause)
        for hit in hits
        for sentence in sentences(texts.get(hit.ref, ""))
        for clause in dict.fromkeys([sentence, *re.split(r"[,;，；] ?", sentence)])
        if _could_say(content, clause)
    ][:SENTENCES]
    if not said:
        return set()
    vectors = embedder.directions(embedder.embed([content, *(clause for _, clause in said)], 10))
    return {
        ref
        for (ref, clause), cosine in zip(said, vectors[1:] @ vectors[0], strict=True)
        if cosine >= (SAME if _is_same_script(content, clause) else SAME_IN_TRANSLATION)
    }


def _could_say(content: str, clause: str) -> bool:
    """Tell by its words whether a clause could state the memory.

    One allergy is as close in meaning to another as any rewording is, so words decide.
    """
    if is_question(clause) or not PERSONAL.search(clause):
        return False
    memory = Statement.of(content)
    other = Statement.of(clause)
    if memory.codes:
        return not memory.codes.isdisjoint(terms(clause))
    if not _is_same_script(content, clause):
        return True
    if memory.is_distinctive and other.is_distinctive and memory.values.isdisjoint(other.terms):
        return False
    frame = Frame.of(read(content), read(clause))
    is_a_sibling = frame and max(len(frame.old), len(frame.new)) <= 2 and len(frame.before) > 1
    return not is_a_sibling and (not people(content) or people(content) == people(clause))


def _is_same_script(first: str, second: str) -> bool:
    return len({bool(re.search(f"[{UNSPACED}]", text)) for text in (first, second)}) == 1
