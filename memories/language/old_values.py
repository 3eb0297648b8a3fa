"""Tells what a correction took back, and whether a text still holds it."""

from dataclasses import dataclass
from functools import lru_cache

from memories.language import claims
from memories.language.disclosure import Statement
from memories.language.words import EVERYDAY, RARE, Sort, read
from memories.search.passages import sentences

FEW = 3  # words


@dataclass(frozen=True)
class OldValue:
    old: tuple[Statement, ...]  # The values of each are some words that the correction took back.
    new: Statement  # Its values are those that the correction brought.

    def is_in(self, text: str) -> bool:
        """Tell whether a text has an old value, and does not give a new one with it."""
        return any(_stands_in(text, old) for old in self.old) and not self.new.has_value(text)


def _stands_in(text: str, old: Statement) -> bool:
    if all(word.sort == Sort.NUMBER and len(word.stem) <= 2 for word in old.values):
        # Small numbers are everywhere, so one counts only beside another of the memory's words.
        holding = [one for one in sentences(text) if any(word.text in one for word in old.values)]
        if any(old.has_value(one) and old.has_context_in(one) for one in holding):
            return True
        if not old.opens_a_word_of(text) or not old.has_context_in(text):
            return False
    if not (old.opens_a_word_of(text) and old.has_value(text)):
        return False
    # A needless label costs little, so the value needs as little context as in a reply.
    return old.is_in(text, was_given=True)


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
    # An update may change two things at once, such as an age and an allergy.
    is_reworded = len(lost) > FEW
    others = [w for w in lost if w not in taken_back and w.rarity > RARE and not is_reworded]
    olds = [tuple(taken_back), *((word,) for word in others)]
    return OldValue(tuple(Statement(old, one) for one in olds), Statement(new, tuple(brought)))
