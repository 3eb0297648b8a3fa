"""Has a local entailment model read the texts that may state a fact.

It knows that "I'm a lefty" says "I am left-handed", and that a scene in Lisbon is no home there.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from django.conf import settings

from chat.privacy.finding.candidates import Candidate
from chat.privacy.finding.restatements import Fact
from memories.audience import confined
from memories.language.disclosure import Verdict
from memories.llm import entailment, tokens
from memories.llm.builtin import MULTILINGUAL_ENTAILMENT
from memories.llm.connection import ModelError
from memories.search.embedder import site_embedder
from memories.search.passages import chunks
from memories.search.terms import UNSPACED

AT_ONCE = 28  # texts
PATIENCE = 120  # seconds
# These are in tokens. The model reads only so much of a passage and a statement together.
PASSAGE = 70
LONGEST_STATEMENT = 40
MOST_PASSAGES = 4  # of one text
MOST_COMPARED = 60  # of its passages, for the one that is closest in meaning

# These are the model's log odds, from which a text counts as stating the fact.
IN_OTHER_WORDS = 1.5
IN_ANOTHER_SCRIPT = 0.5
# Across scripts it guesses at the words that it does not know. So it must be this much surer of a
# text that the embedder finds on another subject.
ON_ANOTHER_SUBJECT = 4
# It undervalues what a text takes for granted, as in "I forgot my sertraline this morning".
WITH_ITS_CONTEXT = -2.5
# It takes "glaucoma" alone for "I have glaucoma", so a text with the word must do better than that.
ABOVE_THE_BARE_WORD = 1
WITH_ITS_WORD = (0, 4)  # at least, and at most
WITH_ITS_WORD_ELSEWHERE = 1  # at least, in other languages, for which no large model reads it again
WORTH_LISTING = 1  # below any of those

SAME_SUBJECT = 0.3  # by the embedder, for which unrelated texts are near 0

_CHINESE = re.compile(f"[{UNSPACED}]")
_FOR_ME = re.compile("[帮给]我|告诉我")  # It would read this as something said of oneself.

Verdicts = dict[Candidate, Verdict]


def is_possible_for(fact: Fact) -> bool:
    """Tell whether the site has the model, and whether the fact is short enough for it."""
    is_short = tokens.count(fact.statement.text) <= LONGEST_STATEMENT
    return settings.ENTAILMENT is not None and is_short


def without_a_model(candidates: Sequence[Candidate]) -> Verdicts:
    """Say which texts stay held back, for their wording, until the user has looked."""
    return {one: _within_bounds(one, one.by_words) for one in candidates}


def read(fact: Fact, candidates: Sequence[Candidate]) -> Iterator[Verdicts]:
    """Yield the verdicts a few at a time. This raises `ModelError` while the model is away."""
    if not is_possible_for(fact):
        yield without_a_model(candidates)
        return
    settled = [one for one in candidates if one.by_words and one.is_the_users_call]
    yield without_a_model(settled) | {one: Verdict.LIKELY for one in candidates if one.is_shown_it}
    unread = [one for one in candidates if not (one.by_words and one.is_the_users_call)]
    unread = [one for one in unread if not one.is_shown_it]
    for start in range(0, len(unread), AT_ONCE):
        supports = _supports(fact, unread[start : start + AT_ONCE])
        bare = _support_of_the_bare_word(fact) if any(one.by_words for one in supports) else 0
        yield {
            one: _verdict(fact, one, support - _bar(fact, one, bare))
            for one, support in supports.items()
        }


def _support_of_the_bare_word(fact: Fact) -> float:
    assert settings.ENTAILMENT
    gap = "" if _CHINESE.search(fact.statement.text) else " "
    word = gap.join(value.text for value in fact.statement.values)
    return entailment.supports(settings.ENTAILMENT, [word], fact.statement.text, PATIENCE)[0]


def _supports(fact: Fact, candidates: Sequence[Candidate]) -> dict[Candidate, float]:
    assert settings.ENTAILMENT
    parts = [(one, passage) for one in candidates for passage in _passages(fact, one.text)]
    texts = [_FOR_ME.sub("", passage) for _, passage in parts]
    answers = entailment.supports(settings.ENTAILMENT, texts, fact.statement.text, PATIENCE)
    supports: dict[Candidate, float] = {}
    for (one, passage), support in zip(parts, answers, strict=True):
        if not one.by_words and _may_be_a_guess(fact, passage, support):
            support -= ON_ANOTHER_SUBJECT
        supports[one] = max(support, supports.get(one, support))
    return supports


def _may_be_a_guess(fact: Fact, passage: str, support: float) -> bool:
    if support < IN_ANOTHER_SCRIPT - WORTH_LISTING or not _is_in_another_script(fact, passage):
        return False
    return any(one < SAME_SUBJECT for one in _closeness(fact, [passage]).values())


def _is_in_another_script(fact: Fact, text: str) -> bool:
    return bool(_CHINESE.search(text)) != bool(_CHINESE.search(fact.statement.text))


def _closeness(fact: Fact, parts: Sequence[str]) -> dict[str, float]:
    """Rate how close each part is to the fact in meaning, if an embedder here can."""
    # A text's own mark is not known here, so no part of it may leave the machine.
    with confined(True), suppress(ModelError):
        embedder = site_embedder()
        own, *others = embedder.directions(embedder.embed([fact.statement.text, *parts]))
        return dict(zip(parts, (float(own @ other) for other in others), strict=True))
    return {}


def _passages(fact: Fact, text: str) -> list[str]:
    """Pick the parts of a text to read: those with the fact's value, or else the closest."""
    parts = chunks(text, PASSAGE) or [text]
    if having := [part for part in parts if fact.statement.could_be_in(part)]:
        likeliest_first = sorted(having, key=lambda part: -fact.statement.verdict(part))
        return likeliest_first[:MOST_PASSAGES]
    if len(parts) > 2 and (closeness := _closeness(fact, parts[:MOST_COMPARED])):
        return sorted(closeness, key=lambda part: -closeness[part])[:2]
    return parts[:MOST_PASSAGES]


def _verdict(fact: Fact, candidate: Candidate, margin: float) -> Verdict:
    # Another project has its own conventions, which are worded just like this one's.
    is_elsewhere = fact.project_space not in {None, candidate.space_id}
    if margin >= 0 and (candidate.by_words or not is_elsewhere):
        return _within_bounds(candidate, Verdict.LIKELY)
    return Verdict.POSSIBLE if candidate.by_words or margin >= -WORTH_LISTING else Verdict.NO


def _bar(fact: Fact, candidate: Candidate, bare: float) -> float:
    statement = fact.statement
    if candidate.by_words == Verdict.LIKELY and statement.has_unique_value_in(candidate.text):
        return -math.inf  # A code gives itself away, whatever is said about it.
    if candidate.by_words == Verdict.LIKELY and statement.has_context_in(candidate.text):
        return WITH_ITS_CONTEXT
    if candidate.by_words:
        least, most = WITH_ITS_WORD
        if entailment.model_for(candidate.text, statement.text) == MULTILINGUAL_ENTAILMENT:
            least = WITH_ITS_WORD_ELSEWHERE
        return min(max(least, bare + ABOVE_THE_BARE_WORD), most)
    return IN_ANOTHER_SCRIPT if _is_in_another_script(fact, candidate.text) else IN_OTHER_WORDS


def _within_bounds(candidate: Candidate, verdict: Verdict) -> Verdict:
    return min(verdict, Verdict.POSSIBLE) if candidate.is_the_users_call else verdict
