"""What sort of thing a text says, noted when it is indexed and matched to what a query asks."""

import re
from collections.abc import Collection
from enum import IntFlag


class Trait(IntFlag):
    TELLS_A_TIME = 1
    NAMES_SOMETHING = 2
    ASKS = 4
    # The higher bits are those of `memories.models.Essential`.


_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|(?:19|20)\d\d|\d{1,2}(?::\d\d| ?[ap]m)"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:year|month|week|weekend)s?"
    r"|(?:last|next|this) (?:night|morning|spring|summer|autumn|fall|winter)"
    r"|january|february|march|april|june|july|august|september|october|november|december)\b"
    r"|[昨今明前后去][天晚年]|[上下本这]个?(?:周|星期|月)|(?:周|星期)[一二三四五六日末]|\d[年月日号点]",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?<=[a-z,] )[\"“]?([A-Z][a-z]+)|叫做?(?!什么|[我你他她])([一-鿿]{2})")
_ASKS_WHEN = re.compile(
    r"^\W*(?:when|how long)\b|\b(?:what|which) (?:year|month|week|day|date|time)\b"
    r"|什么时候|何时|哪一?[天年]|几[月号点]|多久",
    re.IGNORECASE,
)
_ASKS_FOR_A_NAME = re.compile(r"\b(?:where|which|who|names?|called)\b|哪|谁|名字", re.IGNORECASE)


def traits_of(text: str, speakers: Collection[str]) -> Trait:
    traits = Trait.TELLS_A_TIME if _TIME.search(text) else Trait(0)
    if re.search("[?？]", text[-200:]):
        traits |= Trait.ASKS
    if "《" in text or names_in(text, speakers):
        traits |= Trait.NAMES_SOMETHING
    return traits


def names_in(text: str, speakers: Collection[str]) -> list[str]:
    # Addressing someone in the chat, by their name or its short form, names nothing new.
    names = (found[1] or found[2] for found in _NAME.finditer(text))
    return [name for name in names if not any(speaker.startswith(name) for speaker in speakers)]


def traits_sought(query: str) -> Trait:
    if _ASKS_WHEN.search(query):
        return Trait.TELLS_A_TIME
    if _ASKS_FOR_A_NAME.search(query):
        return Trait.NAMES_SOMETHING
    return Trait(0)
