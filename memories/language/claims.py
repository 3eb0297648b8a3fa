"""A statement, reduced to what can be compared: its words, people, polarity and tense."""

import re
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import cached_property, lru_cache

from memories.language import cues, tombstone_text
from memories.language.cues import pattern
from memories.language.values import is_negative
from memories.search.terms import UNSPACED, terms

_LEAD_IN = pattern(
    r"^(?:(?:actually|correction|update|please|oh|ok(?:ay)?|so|well|btw|by the way|fyi",
    rf"|{cues.AS_I_SAID.pattern}",
    r"|(?:just )?a reminder|again|good news|(?:it )?turns out|note|change of plans?)\b[ ,:!]*",
    r"|(?:请|对了|其实|更正|再说一次)[,:]?)+",
)
_WHEN = pattern(
    r"\b(?:from now on|from here on|going forward|as of (?:today|now|this \w+)|these days|nowadays",
    r"|now|currently|instead(?! of)|for good|after all|any ?more|any longer|finally|permanently)\b",
    r"|现在|目前|如今|以后|今后|已经",
    r"|\b(?:just|recently|still|really|yesterday|today|completely|entirely|fully|altogether",
    r"|(?:last|this) (?:night|week|weekend|month|year)|\w+ (?:day|week|month)s? ago)\b",
    r"|最近|刚刚?|上个?[周月]|昨天|今年|还是|终于|彻底|全[部面]|完全",
)
_STILL = pattern(r"\b(?:still|really|any ?more|now|currently)\b|还是|现在")
_TOKEN = re.compile(
    rf"[零一二两三四五六七八九十百千万]+半?|[{UNSPACED}]|[-$€£¥]?\d(?:[\d.,:]*\d)?(?![^\W{UNSPACED}])%?"
    rf"|(?:[^\W{UNSPACED}]|[.:/@-](?=[^\W{UNSPACED}])|[+#])+"
)
_EARLIER = pattern(
    r"\b(?:was|were|had|used to|lived|worked|studied|played|grew|born|met|visited|went|been to",
    r"|previous\w*|former\w*|original\w*|ago|as a (?:child|kid|student))\b|小时候|曾经|以前|之前",
    r"|原来|年前|[做去住学用]过",
)
_UNTIL_NOW = pattern(r"(?:'ve|\bhave|\bhas) (?:had|\w+ed) .*\b(?:for|since) ")
_FUNCTION_WORDS = frozenset(
    """a an the am is are be been being do does did doing has have having i me my myself we us our
    ourselves you your it its his her their to of for in on at with as from by into that this any
    some all every each not no never longer will would s
    的 了 是 我 们 在 把 被 给 着 吧 呀 啊 哦 都 就 个 名 只 再
    不 没 别 要 得 里 上""".split()  # noqa: SIM905
)
_SYNONYMS = {"own": "have", "begin": "start", "repli": "answer", "respons": "answer"}


class Relation(IntEnum):
    """How a newer statement bears on an older one."""

    COEXISTS = 0
    UNSURE = 1
    OUTDATES = 2  # It gives another value to a thing that can have only one.
    REPLACES = 3  # It says that the thing has changed.
    REPEATS = 4


class Sort(StrEnum):
    """The sort of a value. Only one of the same sort can take its place."""

    NUMBER = "number"
    DAY = "day"
    NAME = "name"
    OTHER = "other"


_NUMBER = re.compile(r"[-$€£¥v]?\d|[A-Z]\d+$|[零一二两三四五六七八九十百千万]")
_DAY = pattern(
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|march|april|may|june|july",
    r"|august|september|october|november|december|daily|nightly|weekly|fortnightly|monthly",
    r"|quarterly|tomorrow|times a (?:day|week|month))\b|(?:周|星期)[一二三四五六日天]",
    r"|.月.{1,3}[日号]",
)


def tokens(text: str) -> list[str]:
    """Split a text into words and numbers. A Chinese character stands alone."""
    return _TOKEN.findall(re.sub(r"'s?\b", "", text))


def stem(word: str) -> str:
    found = (terms(word) if word.isalpha() and not is_number(word) else []) or [word.casefold()]
    return _SYNONYMS.get(found[0], found[0])


def undated(text: str) -> str:
    """Take out the words that only say when a thing was so, such as "now" and "last week"."""
    return " ".join(_WHEN.sub(" ", text).split())


def speaks_of_a_time(text: str) -> bool:
    return bool(
        _WHEN.search(text)
        or _DAY.search(text)
        or re.search(r"\bnext \w+|明[天年]|下个?[周月]", text)
    )


def keys(text: str) -> frozenset[str]:
    """Return the stems of the words that carry a text's meaning."""
    words = tokens(undated(text))
    return frozenset(stem(word) for word in words if word.casefold() not in _FUNCTION_WORDS)


def is_number(word: str) -> bool:
    return bool(_NUMBER.match(word))


def is_name(word: str) -> bool:
    return (
        word != "I" and not word.islower() and word[:1].isalpha() and word.upper() != word.lower()
    )


def sort_of(value: str) -> Sort:
    words = [word for word in tokens(value) if word.casefold() not in _FUNCTION_WORDS]
    if _DAY.search(value):
        return Sort.DAY
    if words and is_number(words[0]):
        return Sort.NUMBER
    if any(map(is_name, words)):
        return Sort.NAME
    return Sort.OTHER


def people(text: str) -> frozenset[str]:
    """Return the people whom a text mentions by their relation to the speaker."""
    return frozenset(stem(word) if word.isascii() else word for word in cues.RELATIVE.findall(text))


@dataclass(frozen=True)
class Claim:
    text: str

    @cached_property
    def keys(self) -> frozenset[str]:
        return keys(self.text)

    @cached_property
    def first_key(self) -> str:
        """Return what the statement begins with, which is usually its subject or its verb."""
        return next((one for one in map(stem, tokens(self.text)) if one in self.keys), "")

    @cached_property
    def is_negative(self) -> bool:
        return is_negative(self.text)

    @cached_property
    def is_history(self) -> bool:
        return bool(_EARLIER.search(self.text)) and not _UNTIL_NOW.search(self.text)

    @cached_property
    def is_hedged(self) -> bool:
        return bool(cues.HEDGE.search(self.text) or cues.SUPPOSING.search(self.text))

    @cached_property
    def gist(self) -> tuple[str, ...]:
        """Return words that are equal for two wordings of one thing. Order counts: "A owes B"."""
        filler = {"a", "an", "the", "do", "does", "的", "了", "呀", "啊", "哦", "一", "名"}
        text = re.sub(r"\bno longer\b", "not", self.text)
        text = _STILL.sub("", text)
        return tuple(word for word in tokens(text.casefold()) if word not in filler)


@lru_cache(maxsize=4096)
def read(statement: str) -> Claim:
    return Claim(_LEAD_IN.sub("", tombstone_text.plain(statement)))
