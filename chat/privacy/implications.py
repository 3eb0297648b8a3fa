"""Has an entailment model read the messages about which words and closeness could be wrong.

It ticks "I'm a lefty" for being left-handed, and spares a hair transplant for a kidney transplant.
"""

from collections.abc import Mapping
from uuid import UUID

from memories.llm import entailment, tokens
from memories.search.embedder import site_embedder
from memories.search.models import Entry, Source
from memories.search.passages import chunks
from memories.statements.telling import (
    DISTANT,
    NEARLY_WORD_FOR_WORD,
    Statement,
    Verdict,
    is_personal,
)

# A passage takes about a tenth of a second, so these bound the wait for one fact.
MOST_UNTICKED = 16
MOST_TICKED = 12
PASSAGES_OF_A_MESSAGE = 2
PATIENCE = 15  # seconds

# These are in tokens. The model reads only so much of a passage and a statement together.
PASSAGE = 70
LONGEST_STATEMENT = 40


def measure(
    statement: Statement, cosines: Mapping[UUID, float], closest: Mapping[UUID, str]
) -> dict[UUID, float]:
    """Return how strongly some of the user's own messages support the statement.

    `closest` holds each text's clause that is closest to it, and `cosines` how close that is.
    """
    if tokens.count(statement.text) > LONGEST_STATEMENT:
        return {}
    said = Entry.objects.filter(ref__in=closest, source=Source.MESSAGE, by_user=True)
    unticked: list[tuple[UUID, list[str]]] = []
    ticked: list[tuple[UUID, list[str]]] = []
    for entry in sorted(said, key=lambda entry: (-cosines[entry.ref], entry.id)):
        cosine = cosines[entry.ref]
        verdict = statement.verdict(entry.text, closeness=cosine)
        passages = _passages(statement, entry.text, closest[entry.ref])
        if not passages or not (verdict or cosine >= DISTANT or is_personal(entry.text)):
            continue
        if verdict < Verdict.LIKELY:
            unticked.append((entry.ref, passages))
        elif cosine < NEARLY_WORD_FOR_WORD and not statement.is_unmistakably_in(entry.text):
            ticked.append((entry.ref, passages))
    # The closest of the unticked and the farthest of the ticked are the likeliest mistakes.
    doubtful = unticked[:MOST_UNTICKED] + ticked[-MOST_TICKED:]
    parts = [(ref, passage) for ref, passages in doubtful for passage in passages]
    if not parts:
        return {}
    texts = [passage for _, passage in parts]
    answers = entailment.supports(site_embedder().endpoint, texts, statement.text, PATIENCE)
    supports: dict[UUID, float] = {}
    for (ref, _), support in zip(parts, answers, strict=True):
        supports[ref] = max(support, supports.get(ref, support))
    return supports


def _passages(statement: Statement, text: str, closest: str) -> list[str]:
    """List the passages that could state the fact, or none if the model cannot read them all."""
    passages = [
        passage
        for passage in chunks(text, PASSAGE)
        if closest in passage or statement.opens_a_word_of(passage)
    ]
    if len(passages) > PASSAGES_OF_A_MESSAGE:
        return []
    if any(tokens.count(passage) > PASSAGE for passage in passages):
        return []
    return passages
