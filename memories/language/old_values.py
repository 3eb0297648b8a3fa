"""Tells what a correction took back, and whether a text still holds it."""

from dataclasses import dataclass
from functools import lru_cache

from memories.language import claims
from memories.language.disclosure import Statement
from memories.language.words import EVERYDAY, Sort, read


@dataclass(frozen=True)
class OldValue:
    old: Statement  # Its values are the words that the correction took back.
    new: Statement  # Its values are those that the correction brought.

    def is_in(self, text: str) -> bool:
        """Tell whether a text has the old value, and does not give the new one with it."""
        if not (self.old.opens_a_word_of(text) and self.old.has_value(text)):
            return False
        # A needless label costs little, so the value needs as little context as in a reply.
        return self.old.is_in(text, was_given=True) and not self.new.has_value(text)


@lru_cache(maxsize=4096)
def between(old: str, new: str, *, is_an_edit: bool) -> OldValue | None:
    """Compare a memory with its latest version. Return None if that only adds to it."""
    values = Statement.of(old).values
    lost = [word for word in read(old).words if not read(new).has(word)]
    telling = [word for word in lost if word in values or word.sort != Sort.PLAIN]
    is_reversed = claims.read(old).is_negative != claims.read(new).is_negative
    if telling:
        taken_back = telling
    elif is_reversed or (lost and not is_an_edit):
        taken_back = list(values)
    else:
        taken_back = [word for word in lost if word.rarity > EVERYDAY]
    if not taken_back:
        return None
    brought = [word for word in Statement.of(new).values if not read(old).has(word)]
    return OldValue(Statement(old, tuple(taken_back)), Statement(new, tuple(brought)))
