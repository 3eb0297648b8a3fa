"""Checks what a model wrote against the chat. Its wording is free, but its substance is not."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

from accounts.common.text import storable
from chat.learning import grounding, own_words
from chat.learning.candidates import KNOW_HOW, Candidate
from chat.learning.excerpts import Excerpt, Line
from chat.models import SUMMARY_LIMIT, Dropped, Role
from memories.language import cues
from memories.language.words import EVERYDAY, Sort
from memories.language.words import read as read_words
from memories.models import Kind, Memory
from memories.privacy import never_learn
from memories.privacy.masking import mask
from memories.search.passages import is_question, sentences
from memories.search.terms import terms

LONGEST = 600  # characters, or for a procedure ten times that
LONGEST_TITLE = 60
FOUNDED = 1 / 3  # of a sentence's words must come from the chat
RESTATED = 0.6  # of its words must be in a sentence that stands in for it
REPORTED_SPEECH = 200  # characters; a longer text after a colon was pasted

# A bare "yes" can make these the user's own. It cannot make a fact about them true.
_ACCEPTABLE = (Kind.DECISION, Kind.TASK, *KNOW_HOW)
_OURS = cues.pattern(r"\b(?:our|we)\b|我们|咱们")
_QUOTATION_MARK = re.compile('["“「]')
_CLAUSE = re.compile(r"[^,;，；]+")
_POLITE = cues.pattern(r"\b(?:could|may|might) (?:you|u|i|we)\b")


class Source(Enum):
    """Where a word of the model's was found. A word counts for the first that has it."""

    OWN = auto()
    PASTED = auto()
    ELSEWHERE = auto()  # The user said it at another time, in this chat or another.
    ASSISTANT = auto()


def check(
    candidate: Candidate,
    line: Line,
    excerpt: Excerpt,
    known: Sequence[Memory],
    *,
    is_trusted: bool = False,
) -> Candidate | Dropped:
    """Return the candidate with its quote, or the reason to drop it.

    `line` is the turn that it cites, and `known` the memories that the model was shown. If that
    model `is_trusted`, a doubt sends the candidate to Review, if it rests on the user's words.
    """
    before = excerpt.before(line)
    # A model that reads a whole stretch may finish a sentence from a later turn.
    read = [one for one in excerpt.lead + excerpt.lines if one != line] if is_trusted else before
    texts = {
        Source.OWN: " ".join(own_words.in_earnest(line.text)),
        Source.PASTED: line.pasted,
        Source.ELSEWHERE: "\n".join(
            [*(one.text for one in read if one.message.by_user), *(m.content for m in known)]
        ),
        Source.ASSISTANT: "\n".join(
            one.text for one in before if one.message.role == Role.ASSISTANT
        ),
    }
    content = grounding.without_guessed_currency(candidate.content, "".join(texts.values()))
    candidate = replace(candidate, content=content)
    words = set(terms(content)) - {"user"}
    found = _sources_of(words, texts)
    if reason := _fault(candidate, line, texts, found, len(words)):
        may_be_theirs = reason == Dropped.Reason.PASTED and _may_be_their_own(line, texts)
        if not (is_trusted and (may_be_theirs or _is_only_a_doubt(reason, candidate, line, found))):
            return dropped(candidate, reason)
        candidate = replace(candidate, is_unsure=True)
    whole = "".join(text for text, _ in line.parts) or line.text
    thought = _closest(own_words.thoughts(whole), words)
    clause = _closest(_CLAUSE.findall(thought), words).strip()
    # A small model answers the question, and offers that as a note.
    if _shared(clause, words) and own_words.only_asks(clause) and not cues.is_personal(content):
        if not is_trusted:
            return dropped(candidate, Dropped.Reason.NO_STATEMENT)
        candidate = replace(candidate, is_unsure=True)
    is_whole = _shared(clause, words) >= _shared(thought, words)
    hardened = cues.HEDGE.search(_POLITE.sub("", clause)) and not cues.HEDGE.search(
        candidate.content
    )
    if hardened and is_trusted:
        candidate, hardened = replace(candidate, is_unsure=True, quote=thought), False
    return replace(
        candidate,
        content=thought if hardened and not is_question(thought) else candidate.content,
        quote=candidate.quote or (clause if is_whole and _shared(clause, words) else thought),
        is_unsure=candidate.is_unsure or found[Source.PASTED] >= FOUNDED * len(words),
    )


def _is_only_a_doubt(
    reason: Dropped.Reason, candidate: Candidate, line: Line, found: Counter[Source]
) -> bool:
    if not line.message.by_user or reason in {Dropped.Reason.PASTED, Dropped.Reason.NO_STATEMENT}:
        return False
    # A sentence in another language shares no word with its turn, and only its quote shows that.
    return bool(candidate.quote or (found[Source.OWN] and reason != Dropped.Reason.ECHO))


def _may_be_their_own(line: Line, texts: dict[Source, str]) -> bool:
    """Tell whether the "I" of a pasted text names something from the user's life, as a CV does."""
    if not (line.message.by_user and cues.FIRST_PERSON.search(line.pasted)):
        return False
    life = read_words(texts[Source.ELSEWHERE])
    return any(word.sort == Sort.NAME and life.has(word) for word in read_words(line.pasted).words)


def quote_in(line: Line, quote: str) -> str:
    """Return a turn's own spelling of a quote that a model gave, if the turn has it."""
    found = re.search(r"\W*".join(re.findall(r"\w+", quote)), line.text, re.IGNORECASE)
    return found[0] if found else ""


def own_sentence(candidate: Candidate, line: Line) -> str:
    """Return the user's statement that says most of what a candidate does, if there is one."""
    words = set(terms(candidate.content))
    closest = _closest(own_words.statements(line.text), words)
    if len(closest) > LONGEST or _shared(closest, words) < RESTATED * len(words):
        return ""
    return closest


def left_out(line: Line, candidates: Sequence[Candidate]) -> list[str]:
    """List the user's statements about themselves that have something which no candidate has.

    That is a name or a number. Chinese has no capitals, so there it is most of the words.
    """
    noted = "\n".join(candidate.content for candidate in candidates)
    return [
        one
        for one in own_words.statements(line.text)
        if cues.FIRST_PERSON.search(one)
        if grounding.invents(one, noted) or (cues.CHINESE.search(one) and _is_untold(one, noted))
    ]


def _is_untold(sentence: str, noted: str) -> bool:
    words = set(terms(sentence))
    return _shared(noted, words) < FOUNDED * len(words)


def clauses_of(sentence: str) -> list[str]:
    """Split a sentence after each comma and semicolon."""
    return re.findall(rf"{_CLAUSE.pattern}.?", sentence)


def rests_more_on(sentence: str, text: str, *, than: str) -> bool:
    words = set(terms(sentence))
    return _shared(text, words) > _shared(than, words)


def dropped(candidate: Candidate, reason: Dropped.Reason) -> Dropped:
    message = candidate.message
    content = candidate.content[:LONGEST]
    return Dropped(space_id=message.space_id, message=message, content=content, reason=reason)


def _sources_of(words: set[str], texts: dict[Source, str]) -> Counter[Source]:
    pools = {source: set(terms(text)) for source, text in texts.items()}
    found: Counter[Source] = Counter()
    for word in words:
        exact = [source for source, pool in pools.items() if word in pool]
        loose = (source for source, pool in pools.items() if grounding.is_among(word, pool))
        if source := next(iter(exact or loose), None):
            found[source] += 1
    return found


def _fault(
    candidate: Candidate, line: Line, texts: dict[Source, str], found: Counter[Source], words: int
) -> Dropped.Reason | None:
    longest = LONGEST * (10 if candidate.kind == Kind.PROCEDURE else 1)
    if not words or is_question(candidate.content) or len(candidate.content) > longest:
        return Dropped.Reason.NO_STATEMENT
    if line.message.by_tool and candidate.kind not in KNOW_HOW:
        return Dropped.Reason.PASTED
    unnumbered = re.sub(
        r"(?:^|(?<=[\s:：;；]))\(?\d\d?[.)、）](?=\s*[^\s\d])", "", candidate.content
    )
    if grounding.invents(unnumbered, "\n".join(texts.values())):
        return Dropped.Reason.INVENTED
    if found.total() < FOUNDED * words:
        return Dropped.Reason.UNFOUNDED
    if found[Source.PASTED] > found[Source.OWN]:
        if not _claims_what_is_pasted(candidate, line, found):
            return Dropped.Reason.PASTED
    elif found[Source.ASSISTANT] > found[Source.OWN]:
        if not _accepts(candidate, line, texts[Source.ASSISTANT], found):
            return Dropped.Reason.ECHO
    elif not found[Source.OWN] and candidate.kind != Kind.DECISION:
        return Dropped.Reason.UNFOUNDED
    return None


def _claims_what_is_pasted(candidate: Candidate, line: Line, found: Counter[Source]) -> bool:
    """Tell whether the user passes a text on as their own, and not as something to work on."""
    if own_words.asks_to_handle_a_text(line.text) and not _OURS.search(line.text):
        return False
    follows_a_colon = line.text.endswith((":", "："))
    if cues.FIRST_PERSON.search(line.pasted):  # That "I" may be anybody.
        is_still_quoted = found[Source.OWN] > 0 and bool(_QUOTATION_MARK.search(candidate.content))
        is_short = len(line.pasted) <= REPORTED_SPEECH and "\n" not in line.pasted
        return is_short and (follows_a_colon or is_still_quoted)
    return follows_a_colon or found[Source.OWN] > 0


def _accepts(candidate: Candidate, line: Line, reply: str, found: Counter[Source]) -> bool:
    """Tell whether the user's turn takes up what the assistant said before it."""
    if all(map(is_question, re.split(r"[,，]|(?<=[.!。！])\s*(?=\S)", line.text))):
        return False
    was_asked = is_question(reply)
    return candidate.kind in _ACCEPTABLE or was_asked or found[Source.OWN] > 0


def _closest(texts: Sequence[str], words: set[str]) -> str:
    return max(texts, key=lambda text: _shared(text, words), default="")


def _shared(text: str, words: set[str]) -> int:
    pool = set(terms(text))
    return sum(grounding.is_among(word, pool) for word in words)


def cleaned_summary(excerpt: Excerpt, title: str, content: str) -> tuple[str, str]:
    """Take out of a title and a summary what is secret, or never to be learned."""
    never = excerpt.switches.never_learn
    title = mask(" ".join(storable(title).split()))[:LONGEST_TITLE]
    content = mask(storable(content).strip())[:SUMMARY_LIMIT]
    for barred in never_learn.touching(never, [title or "-", *sentences(content)]):
        title = "" if barred == title else title
        content = content.replace(barred, "")
    return title, content.strip()


def borrows(text: str, source: str, own: str) -> bool:
    """Tell whether a text has a telling word that is in the source, and is not in `own`."""
    return any(
        (word.sort != Sort.PLAIN or word.rarity > EVERYDAY)
        and read_words(source).has(word)
        and not read_words(own).has(word)
        for word in read_words(grounding.without_dates(text)).words
    )
