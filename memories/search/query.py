"""Reads a query: its terms, its meaning, and whom and when it asks about."""

import os
import re
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache

from memories.llm import tokens
from memories.search.dates import Period, find_period
from memories.search.embedder import Meaning, has_embedder, meaning_of
from memories.search.terms import UNSPACED, terms
from memories.search.traits import Trait, traits_sought

LONGEST = 200  # tokens; of a pasted document, the start and the end say what is wanted
MOST_TERMS = 48
MOST_AT_ONCE = 200  # queries at the embedder; none waits for a slow one of another user's
LONGEST_QUESTION = 200  # characters

# Words of asking, which say nothing of the subject.
_FRAMING = frozenset(
    terms(
        "kind type sort many likely often long ago according say tell talk chat discuss mention "
        "describe ask remember recall remind earlier previously conversation "
        "记得 说过 提到 聊过 讨论 告诉 之前 以前 上次 曾经 一下"
    )
)
_ABOUT_THE_ASSISTANT = re.compile(
    r"\b(?:did you|you (?:said|told|gave|wrote|\w+ed)|your (?:advice|answer|suggestion))\b"
    r"|你.{0,4}(?:说|推荐|建议|给|写)",
    re.IGNORECASE,
)
_PAST = re.compile(
    r"\b(?:did|was|were|had|said|told|have (?:i|we)|\w{2,}[^e]ed)\b|[了过说聊]", re.I
)
_FIRST_PERSON = {
    "does I": "do I",
    "has I": "have I",
    "is I": "am I",
    "he": "I",
    "she": "I",
    "his": "my",
    "her": "my",
}
_THIRD_PERSON = re.compile(rf"\b(?:{'|'.join(_FIRST_PERSON)})\b")
_BARE_MONTH = re.compile(
    r"(?:in|during) (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\.?"
    r"|.{1,2}(?<![上本个])月份?",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    r"[?？]\s*$|^\W*(?:wh(?:at|ich|o|en|ere|y)|how)\b|什么|哪|谁|[吗呢]\W*$", re.IGNORECASE
)
_SEVERAL = re.compile(
    r"\bhow (?:many|often|much)\b|\b(?:all|both|each|every|total|list)\b|^what (?:are|were)\b"
    r"|\b(?:what|which)\b(?: [\w+'-]+){0,3}? (?!does|has|was|is|his)\w+[^s'\W]s\b"
    r"|\b(?:what|which|where|who)\b.*\b(?:has|have)\b|哪些|几[次个]|多少|一共|总共|所有|分别",
    re.IGNORECASE,
)
_ABOUT_THE_USER = re.compile(r"\b(?:i|my|mine|our)\b|我(?!们)", re.IGNORECASE)


@dataclass
class Query:
    text: str  # without its date, and with a speaker's name turned into "I", as they would say it
    terms: list[str]
    now: datetime
    period: Period | None
    speakers: list[str]
    by_user: bool | None  # whose turns it asks about, where it names nobody
    traits: Trait
    is_a_question: bool = False  # as against some keywords, or a request to write something
    wants_several: bool = False  # Its answer is likely to be spread over several messages.

    # Settled when it is made, since a thread does not inherit `local_only.confined`.
    _may_embed: bool = field(default_factory=has_embedder)
    _meaning: Future[Meaning | None] | None = None

    def start_embedding(self) -> Future[Meaning | None]:
        """Embed the query in a thread, so that the index is read while the embedder works."""
        if self._meaning is None:
            text = self.text if self._may_embed else ""
            self._meaning = _threads_of(os.getpid()).submit(meaning_of, text)
        return self._meaning

    @property
    def meaning(self) -> Meaning | None:
        return self.start_embedding().result()


@cache
def _threads_of(pid: int) -> ThreadPoolExecutor:
    """Keep threads, which take longer to start than a query to embed. A fork gets its own."""
    return ThreadPoolExecutor(MOST_AT_ONCE, "queries")


def parse(
    text: str,
    now: datetime,
    known_speakers: Collection[str] = (),
    latest: datetime | None = None,
    *,
    reads_dates: bool = True,
) -> Query:
    text = tokens.clip(text, LONGEST)
    traits = traits_sought(text)
    period = find_period(text, now, latest) if reads_dates else None
    if period and period.phrase != text.strip() and not _PAST.search(text):
        # "What should I cook today?" is about what lies ahead, not about today's chats.
        # So is "Where are we going in May?", but there the month is a word to look for.
        if _BARE_MONTH.fullmatch(period.phrase):
            period = None
        elif period.end > now:
            text = text.replace(period.phrase, " ")
            period = None
    if period:
        text = text.replace(period.phrase, " ")
    by_user = _whose_turns(text)
    whole = text
    speakers, text = _in_their_words(text, known_speakers)
    found = terms(text)
    subject = [term for term in found if term not in _FRAMING]
    if not subject and not period:  # then those words are all that there is to look for
        subject = terms(whole) or terms(whole.title() if len(whole.split()) == 1 else "")
        text = whole
    unique = list(dict.fromkeys(subject))
    if len(unique) > MOST_TERMS:
        unique = unique[: MOST_TERMS // 2] + unique[-MOST_TERMS // 2 :]
    is_a_question = len(whole) <= LONGEST_QUESTION and bool(_QUESTION.search(whole))
    wants_several = is_a_question and bool(_SEVERAL.search(whole))
    by_user = None if speakers else by_user
    return Query(text, unique, now, period, speakers, by_user, traits, is_a_question, wants_several)


def _in_their_words(text: str, known_speakers: Collection[str]) -> tuple[list[str], str]:
    """Find the speakers whom a query is about, and reword it as they would say it.

    "What did Ines lend Olek?" is about Ines, who would say "I" and "you".
    """
    named = [name for name in known_speakers if name in text and _mention(name).search(text)]
    if not named:
        return [], text
    named.sort(key=text.index)
    together = " (?:and|or) ".join(map(re.escape, named[:2]))
    if len(named) > 1 and re.search(together, text):
        return named, re.sub(f"{together}(['’]s)?", lambda two: "our" if two[1] else "we", text)
    text = _mention(named[0]).sub(lambda mention: "my" if mention[1] else "I", text)
    for name in named[1:]:
        text = _mention(name).sub(lambda mention: "your" if mention[1] else "you", text)
    return named[:1], _THIRD_PERSON.sub(lambda words: _FIRST_PERSON[words[0]], text)


def _mention(name: str) -> re.Pattern[str]:
    letter = rf"[^\W{UNSPACED}]"
    return re.compile(rf"(?<!{letter}){re.escape(name)}(['’]s)?(?!{letter})")


def _whose_turns(text: str) -> bool | None:
    if _ABOUT_THE_ASSISTANT.search(text):
        return False
    if _ABOUT_THE_USER.search(text):
        return True
    return None
