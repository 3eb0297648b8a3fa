"""Tells whether a text gives a statement away, by the statement's telling words.

A statement has a value, which sets it apart from its siblings: "peanuts" in "I am allergic to
peanuts". Its other words are context. A text that has the value may make the statement, or may use
the word for something else. Context, and who is spoken of, make the one or the other likely.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from memories.language import claims, cues
from memories.language.cues import pattern
from memories.language.values import values_of
from memories.language.words import (
    EVERYDAY,
    RARE,
    UNUSUAL,
    Sort,
    Text,
    Word,
    may_be_a_form_of,
    read,
)
from memories.search.passages import is_question, sentences
from memories.search.terms import terms

SHORT_ANSWER = 6  # terms
UNIQUE_NUMBER = 7  # digits, as in a telephone number

_PERSONAL = pattern(
    r"\b(?:i|im|ive|me|my|mine|we|our|us|you|your)\b|^(?:as|being) an? |[我你您咱俺]|本人|^[作身]为"
)
# The "I" of "How do I …" tells nothing about its writer.
_ASKING = pattern(
    r"\b(?:do|can|could|should|would|shall) (?:i|we|you)\b|\b(?:tell|give|show|help) me\b",
    r"|[帮给]我|告诉我|我(?:应?该|要|能|可以)(?:怎么|如何)",
)
_SOMEONE_ELSE = pattern(rf"(?:\b(?:my|our|your) |我[们家]?的?表?)(?:{cues.RELATIVE.pattern})")
_OWNED = pattern(r"(?<=\byour )\w+|(?<=[你您])\w{2,3}")
_CLAUSE_BREAK = pattern(r"[,;，；] ?")


class Verdict(IntEnum):
    NO = 0
    POSSIBLE = 1
    LIKELY = 2


def clauses(text: str) -> list[str]:
    """List a text's sentences, and the parts of each."""
    parts = (part for one in sentences(text) for part in [one, *_CLAUSE_BREAK.split(one)])
    return [part for part in dict.fromkeys(parts) if part.strip()]


def questions_answered(text: str, turn_before: str) -> list[str]:
    """List the questions of the turn before, if the text is too short to make sense alone."""
    if len(sentences(text)) > 2 or len(set(terms(text))) > SHORT_ANSWER:
        return []
    return list(filter(is_question, sentences(turn_before)))


def is_personal(sentence: str) -> bool:
    """Tell whether a sentence says something of its writer or its reader."""
    return bool(_PERSONAL.search(_ASKING.sub("", sentence)))


@dataclass(frozen=True)
class Statement:
    text: str
    values: tuple[Word, ...]

    @classmethod
    def of(cls, content: str) -> "Statement":
        return cls(content, values_of(content))

    @cached_property
    def context(self) -> list[Word]:
        stems = {word.stem for word in self.values}
        others = [word for word in read(self.text).words if word.stem not in stems]
        return [word for word in others if word.rarity > EVERYDAY] or others

    @cached_property
    def openings(self) -> set[str]:
        """Return beginnings of words, of which a text that has the value is sure to have one."""
        leads = [word for word in self.values if len(word.stem) > 1 or word.sort != Sort.NUMBER]
        if any(word.sort == Sort.NUMBER for word in self.values):  # It may be written in words.
            leads += sorted(self.context, key=lambda word: -word.rarity)[:1]
        openings = {opening for word in leads or self.values for opening in word.openings}
        return openings | self._abbreviations

    @cached_property
    def _abbreviations(self) -> set[str]:
        """Return the initials that stand for the whole of the value."""
        stems = {word.stem for word in self.values}
        initials = read(self.text).initials.items()
        return {short for short, run in initials if stems <= {word.stem for word in run}}

    @cached_property
    def allusions(self) -> set[str]:
        """Return beginnings of the words by which a reply can refer to it without its value."""
        return {opening for word in self._rare_context for opening in word.openings}

    @property
    def _rare_context(self) -> list[Word]:
        return [word for word in self.context if word.rarity > RARE]

    def is_in(self, text: str, turn_before: str = "", *, was_given: bool = False) -> bool:
        return self.verdict(text, turn_before, was_given=was_given) == Verdict.LIKELY

    def verdict(self, text: str, turn_before: str = "", *, was_given: bool = False) -> Verdict:
        """Guess from its words whether a text makes this statement.

        `was_given` says that the text's author had just been shown the statement.
        """
        if not (was_given or self.could_be_in(text)):
            return Verdict.NO
        parts = sentences(text)
        asked = questions_answered(text, turn_before)
        best = self._by_allusion(text) if was_given else Verdict.NO
        for n, sentence in enumerate(parts):
            if self.opens_a_word_of(sentence):
                around = " ".join([*asked, *parts[max(0, n - 1) : n + 2]])
                best = max(best, self._by_value(sentence, around, was_given))
        return best

    def is_alluded_to_in(self, reply: str) -> bool:
        return self._by_allusion(reply) == Verdict.LIKELY

    def has_every_word(self, text: str) -> bool:
        return bool(self.context) and all(map(read(text).has, [*self.values, *self.context]))

    def has_context_in(self, text: str) -> bool:
        """Tell whether a text has another of its words. The 镇 of 青梧镇 is part of the name."""
        endings = {
            word
            for word in self.context
            if len(word.text) == 1
            and any(value.text + word.text in self.text for value in self.values)
        }
        return any(read(text).has(word) for word in self.context if word not in endings)

    def has_unique_value_in(self, text: str) -> bool:
        return any(map(read(text).has, filter(_is_unique, self.values)))

    def has_value(self, text: str) -> bool:
        parts = sentences(text)
        if len(parts) > 2:  # A short answer can give a number in words, with nothing to find it by.
            parts = list(filter(self.opens_a_word_of, parts))
        return any(read(part).has(word) for part in parts for word in self.values)

    def opens_a_word_of(self, text: str) -> bool:
        """Tell quickly whether a text could have the value."""
        folded = text.casefold()
        return any(opening in folded for opening in self.openings)

    def could_be_in(self, text: str) -> bool:
        """Tell as `opens_a_word_of` does, but rule out words that only begin like the value."""
        if not self.opens_a_word_of(text):
            return False
        if self._opened_words is None:
            return True
        written = self._opened_words.findall(text)
        if any(one.casefold() in self._abbreviations for one in written):
            return True
        return any(may_be_a_form_of(word, one) for one in written for word in self.values)

    @cached_property
    def _opened_words(self) -> re.Pattern[str] | None:
        """Return a pattern for the words that begin like the value, if that is spelt in letters."""
        if not all(word.text.isascii() and word.text.isalpha() for word in self.values):
            return None
        openings = "|".join(map(re.escape, self.openings))
        return re.compile(f"(?<![a-z])(?:{openings})[a-z]*", re.IGNORECASE)

    def _by_value(self, sentence: str, around: str, was_given: bool) -> Verdict:
        own = read(sentence)
        held = [word for word in self.values if own.has(word)]
        if any(word.text in self._abbreviations for word in own.words):
            held = list(self.values)
        if not held:
            return Verdict.NO
        if any(map(_is_unique, held)):
            return Verdict.LIKELY
        nearby = read(around)
        missing = [word for word in self.values if word not in held and not nearby.has(word)]
        has_context = any(map(nearby.has, self.context))
        if _has_a_rival(missing, own, read(self.text)):
            return Verdict.POSSIBLE if has_context else Verdict.NO
        if self._is_about_another(sentence, held):
            return Verdict.POSSIBLE
        personal = is_personal(sentence)
        in_context = has_context and (is_personal(around) or not is_question(sentence))
        if missing:
            is_likely = in_context and personal
        else:
            is_a_rare_name = any(word.sort == Sort.NAME and word.rarity > UNUSUAL for word in held)
            is_likely = (
                in_context
                or (is_a_rare_name and is_personal(around) and self._fits)
                or (was_given and (self._is_telling or len(own.words) <= SHORT_ANSWER))
                or (personal and self._fits)
                or (len(self.values) > 1 and self._is_telling and not is_question(sentence))
            )
        return Verdict.LIKELY if is_likely else Verdict.POSSIBLE

    @property
    def _is_telling(self) -> bool:
        return any(word.rarity > RARE for word in self.values)

    @property
    def _fits(self) -> bool:
        """Tell whether the value, said of oneself and with no context, is likely to be this."""
        is_a_number = all(word.sort == Sort.NUMBER for word in self.values)
        return not self.context or (self._is_telling and not is_a_number)

    def _is_about_another(self, sentence: str, held: list[Word]) -> bool:
        if claims.people(self.text) or any(word.sort == Sort.NAME for word in held):
            return False
        rest, others = _SOMEONE_ELSE.subn("", sentence)
        return bool(others) and not is_personal(rest)

    def _by_allusion(self, reply: str) -> Verdict:
        """Judge a reply that was shown the statement, and may say no more than "your allergy"."""
        telling = self._rare_context
        folded = reply.casefold()
        if not any(opening in folded for opening in self.allusions):
            return Verdict.NO
        if any(map(read(" ".join(_OWNED.findall(reply))).has, telling)):
            return Verdict.LIKELY
        return Verdict.POSSIBLE if any(map(read(reply).has, telling)) else Verdict.NO


def _is_unique(word: Word) -> bool:
    if word.sort == Sort.CODE:
        return len(word.text) > 4
    return word.sort == Sort.NUMBER and len(word.stem) >= UNIQUE_NUMBER


def _has_a_rival(missing: list[Word], sentence: Text, statement: Text) -> bool:
    """Tell whether a sentence has a name or number of its own where the statement's is missing."""
    sorts = {word.sort for word in missing} - {Sort.PLAIN}
    return any(word.sort in sorts and not statement.has(word) for word in sentence.words)
