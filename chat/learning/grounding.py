"""Tells which words of a model's sentence come from a text, allowing for typos and short forms."""

import re
import unicodedata
from collections.abc import Collection
from difflib import get_close_matches

from memories.search.terms import UNSPACED, terms

ALIKE = 0.8  # by difflib's ratio
STEM = 3  # letters, which "veggie" shares with "vegetarian" and "jan" with "January"

_NUMBER = re.compile(r"(\d+(?:[.,:]\d+)*) ?([kK]\b|[千万])?")
_TIMES = {"k": 1000, "千": 1000, "万": 10_000}
_MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
# A model may work out a date from "tomorrow" and the day on which that was said.
_DATE = re.compile(
    rf"\b(?:{_DAY} {_MONTH}|{_MONTH} {_DAY}|{_MONTH}(?= 20\d\d))\b"
    r"|\b20\d\d(?:-\d\d){0,2}\b|20\d\d ?年(?:\d\d?月(?:\d\d?[日号])?)?"
    r"|\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?\b"
)
_CAPITALISED = re.compile(r"(?<![.!?:\n] )(?<![\n\"“])(?<!^)\b[A-Z][\w+#]+")
_NAMED_FIRST = re.compile(r"[A-Z][a-z]+(?=['’]s | (?:is|has|was|lives|works) )")
_LATIN = re.compile(r"[A-Za-z][A-Za-z\d+#]+")
_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve",
    "零 一 二 三 四 五 六 七 八 九 十",
    "nought once twice",
    "〇 单 两",
    "nil first second third fourth fifth sixth seventh eighth ninth tenth",
)


def is_among(term: str, known: Collection[str]) -> bool:
    if term in known:
        return True
    if not (term.isascii() and term.isalpha() and len(term) >= STEM):
        return False
    shares_a_stem = any(other[:STEM] == term[:STEM] for other in known)
    return shares_a_stem or bool(get_close_matches(term, known, 1, ALIKE))


def invents(sentence: str, source: str) -> bool:
    """Tell whether a sentence has a name or a number that its source lacks."""
    sentence = without_dates(unicodedata.normalize("NFKC", sentence))
    source = unicodedata.normalize("NFKC", source)
    known = set(terms(source))
    names = {term for name in _names(sentence) for term in terms(name)} - {"user"}
    return not (
        numbers(sentence) <= numbers(source) | _spelled_numbers(source)
        and all(is_among(name, known) or name in source.casefold() for name in names)
    )


def without_dates(sentence: str) -> str:
    return _DATE.sub("", sentence)


def without_guessed_currency(sentence: str, source: str) -> str:
    """Remove the dollar sign that models put before any sum whose currency was not given."""
    if re.search(r"\$|dollar|usd|buck|美元", source, re.IGNORECASE):
        return sentence
    return re.sub(r"\$(?=\d)", "", sentence)


def numbers(text: str) -> set[str]:
    """Return a text's numbers, so that "82k" and "82,000" are the same."""
    found = set()
    for number, unit in _NUMBER.findall(text):
        plain = re.sub(r",|[.:]00?$", "", number)
        if unit and re.fullmatch(r"\d{1,12}(?:\.\d+)?", plain):
            plain = str(round(float(plain) * _TIMES[unit.lower()]))
        found.add(re.sub(r"(?<=\d)000$", "", plain))
    return found


def _spelled_numbers(text: str) -> set[str]:
    words = set(re.findall(rf"[{UNSPACED}]|[a-z]+", text.casefold()))
    return {
        str(value)
        for spellings in _NUMBER_WORDS
        for value, word in enumerate(spellings.split())
        if word in words
    }


def _names(sentence: str) -> list[str]:
    if re.search(f"[{UNSPACED}]", sentence):
        return _LATIN.findall(sentence)
    first = _NAMED_FIRST.match(sentence)
    return _CAPITALISED.findall(sentence) + ([first[0]] if first else [])


def is_mostly_in(sentence: str, text: str) -> bool:
    words, known = set(terms(sentence)), set(terms(text))
    return 3 * sum(is_among(word, known) for word in words) >= 2 * len(words)
