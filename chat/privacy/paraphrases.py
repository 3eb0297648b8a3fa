"""Measures how close in meaning a user's texts are to a fact, to find it in other words.

This calls the embedder, so it is done before the user's write lock is taken.
"""

from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from django.utils import timezone

from chat.privacy import implications, restatements
from chat.privacy.restatements import Closeness, Fact
from memories.llm.connection import ModelError
from memories.local_only import OWNER, confined
from memories.search.embedder import site_embedder
from memories.search.engine import Search
from memories.search.lookups import Scope
from memories.search.models import Source
from memories.search.ranking import LIKENESS
from memories.search.vectors import embeddable
from memories.statements.telling import Statement, clauses, is_personal

# These bound the work for one fact. Texts beyond them are judged by their words alone.
FOUND_BY_SEARCH = {Source.MESSAGE: 30, Source.MEMORY: 5, Source.SUMMARY: 5}
FOUND_BY_WORDS = 30
CLAUSES_OF_A_TEXT = 8
MOST_CLAUSES = 240
FOUND_BRIEFLY = 6
MOST_CLAUSES_BRIEFLY = 12
LONGEST = 300  # characters; a longer memory is a document, and no one clause restates it
PATIENCE = 10  # seconds

FACTS_READ_CLOSELY = 5  # Forgetting many at once would otherwise take minutes.


def measure(
    facts: Sequence[Fact],
    spaces: Sequence[int],
    known: Closeness | None = None,
    *,
    briefly: bool = False,
) -> Closeness:
    """Measure the texts that are closest to the facts, except those that are `known`.

    It goes without while the embedder is away, because forgetting never waits for it. `briefly` is
    for many facts, and measures only the likeliest texts.
    """
    closeness = Closeness(supports=dict(known.supports) if known else {})
    for number, fact in enumerate(facts):
        statement = fact.statement
        cosines = dict(known.to(fact)) if known else {}
        try:
            with confined(fact.is_confined):
                closest = _closest_clauses(statement, spaces, set(cosines), briefly)
        except ModelError:
            closest = {}
            closeness.is_whole = False
        cosines |= {ref: cosine for ref, (cosine, _) in closest.items()}
        closeness.cosines[statement] = cosines
        if known is None and not briefly and number < FACTS_READ_CLOSELY:
            wording = {ref: clause for ref, (_, clause) in closest.items()}
            with suppress(ModelError):  # What the model would have ticked is still listed.
                closeness.supports[statement] = implications.measure(statement, cosines, wording)
    return closeness


def _closest_clauses(
    statement: Statement, spaces: Sequence[int], known: set[UUID], briefly: bool
) -> dict[UUID, tuple[float, str]]:
    """Find each promising text's closest clause, and its cosine."""
    embedder = site_embedder()
    if len(statement.text) > LONGEST:
        return {}
    refs = [ref for ref in _candidates(statement, spaces, briefly) if ref not in known]
    texts = dict(embeddable().filter(ref__in=refs).values_list("ref", "text"))
    parts: list[tuple[UUID, str]] = []
    for ref in refs:
        if ref in texts and len(parts) < (MOST_CLAUSES_BRIEFLY if briefly else MOST_CLAUSES):
            parts += [(ref, clause) for clause in _telling_clauses(statement, texts[ref])]
    batch = [statement.text, *(clause for _, clause in parts)]
    vectors = embedder.directions(embedder.embed(batch, PATIENCE))
    closest: dict[UUID, tuple[float, str]] = {}
    for (ref, clause), cosine in zip(parts, vectors[1:] @ vectors[0], strict=True):
        closest[ref] = max((float(cosine), clause), closest.get(ref, (-1, "")))
    return closest


def _candidates(statement: Statement, spaces: Sequence[int], briefly: bool) -> list[UUID]:
    """List the texts to measure, the most promising first."""
    search = Search(statement.text, spaces, timezone.now())
    if briefly:
        scope = Scope(spaces, Source.MESSAGE, OWNER)
        return [hit.ref for hit in search.run(scope, FOUND_BRIEFLY, weights=LIKENESS)]
    hits = [
        hit
        for source, limit in FOUND_BY_SEARCH.items()
        for hit in search.run(
            Scope(spaces, source, OWNER), limit, only_related=False, weights=LIKENESS
        )
    ]
    hits.sort(key=lambda hit: hit.source == Source.MESSAGE)
    by_words = restatements.with_openings(statement.openings, spaces).order_by("-said_at", "id")
    refs = [hit.ref for hit in hits] + [*by_words.values_list("ref", flat=True)[:FOUND_BY_WORDS]]
    return list(dict.fromkeys(refs))


def _telling_clauses(statement: Statement, text: str) -> list[str]:
    def promise(clause: str) -> tuple[bool, bool]:
        return statement.opens_a_word_of(clause), is_personal(clause)

    return sorted(clauses(text), key=promise, reverse=True)[:CLAUSES_OF_A_TEXT]
