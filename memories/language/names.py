"""Finds a subject's names in a text."""

import re
from collections.abc import Iterable

from memories.language import words

A_COMMON_WORD = 2.6  # as `words` counts rarity
_LETTER = r"[^\W\u2e80-\ud7ff]"  # of a script that has spaces


def find(name: str, text: str) -> re.Match[str] | None:
    """Find a name as a whole word, in any case unless it is also a word, as "Will" is."""
    whole = rf"(?<!{_LETTER})" * bool(re.match(_LETTER, name)) + re.escape(name)
    whole += rf"(?!{_LETTER})" * bool(re.match(_LETTER, name[-1:]))
    found = re.search(whole, text, re.IGNORECASE)
    if found and name.istitle() and " " not in name and is_a_common_word(name):
        return re.search(whole, text)
    return found


def any_in(names: Iterable[str], text: str) -> bool:
    return any(find(name, text) for name in names)


def is_a_common_word(text: str) -> bool:
    return all(word.rarity <= A_COMMON_WORD for word in words.read(text.lower()).words)
