"""Picks the words that set a statement apart from its siblings, and tells whether it denies.

This file and `words.py` are frozen, with the stems of `search.terms`. Stored signatures are hashes
of their results, and keep no text to hash again.
"""

import re

from memories.language import tombstone_text
from memories.language.words import EVERYDAY, RARE, UNUSUAL, Sort, Text, Word, read

_ADJUNCT = re.compile(
    r" (?:in|on|at|for|with|from|every|each|since|because|when|after|before|so|but)\b|[,;(]",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"\b(?:not|never|no|without)\b|不(?!错|少|过|仅)|没|别(?!人|的)", re.I)


def is_negative(statement: str) -> bool:
    return bool(_NEGATION.search(tombstone_text.plain(statement)))


def values_of(statement: str) -> tuple[Word, ...]:
    return tuple({word.stem: word for word in _values(read(statement))}.values())


def _values(text: Text) -> list[Word]:
    """Pick the names and numbers, and the end of the main phrase if that tells more than they do.

    A name that is not rare, such as Tuesday or Street, is context.
    """
    marked = [
        word
        for word in text.words
        if word.sort == Sort.NUMBER or (word.sort != Sort.PLAIN and word.rarity > RARE)
    ]
    main = _main_phrase(text)
    if not main or any(word.rarity + 0.5 >= main[-1].rarity for word in marked):
        return marked
    last = main[-1]
    # "Left-handed" is one word, and in 乙肝病毒携带者 the first is as telling as the last.
    joined = [word for word in text.words if f"{word.text}-{last.text}" in text.plain.casefold()]
    as_rare = [word for word in main if last.rarity > UNUSUAL and word.rarity >= last.rarity]
    # In "a hazelnut allergy", it is the first word that sets the statement apart.
    sorting = [word for word in main[-2:-1] if word.rarity > max(UNUSUAL, last.rarity)]
    return [*marked, *joined, *as_rare, *sorting, last]


def _main_phrase(text: Text) -> list[Word]:
    """Return the informative words before any "in the garden" or "every week"."""
    informative = [word for word in text.words if word.rarity > EVERYDAY] or text.words
    rare = next((word for word in informative if word.rarity > RARE), None)
    adjunct = _ADJUNCT.search(text.plain, rare.start) if rare else None
    return [word for word in informative if not adjunct or word.start < adjunct.start()]
