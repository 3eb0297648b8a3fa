"""Has the built-in model correct a memory as the user says, and checks what it writes."""

import re
from dataclasses import dataclass

from accounts.common.text import storable
from chat.commands.questions import CORRECTED, UNCHANGED, beside
from chat.commands.referents import NAMED, TOUCHED, Referents
from chat.learning import grounding
from memories.connections.selection import BackgroundModel
from memories.language import comparison
from memories.llm import tokens
from memories.models import Memory
from memories.search.terms import UNSPACED, terms

MOST_ASKED = 2
LONGEST = 70  # tokens of a memory; it would not copy a longer one whole


@dataclass(frozen=True)
class Correction:
    old: Memory
    content: str
    is_sure: bool


def made_by(model: BackgroundModel, message: str, referents: Referents) -> Correction | None:
    touched = referents.just_touched
    near = referents.near(message) | referents.rated(message, list(touched))
    meant = [one for one in near if max(near[one], touched.get(one, 0)) >= TOUCHED]
    meant.sort(key=lambda one: near[one] + touched.get(one, 0) / 2, reverse=True)
    for old in meant[:MOST_ASKED]:
        if tokens.count(old.content) > LONGEST:
            continue
        content = storable(model.answer(CORRECTED, beside(old.content, message)))
        if not _is_a_correction(content, old.content, message):
            continue
        replaced = _words(old.content) - _words(content)
        if near[old] >= NAMED or replaced & _words(f"{referents.last_answer} {message}"):
            return Correction(old, content, _is_faithful(content, old.content, message))
    return None


def _words(text: str) -> set[str]:
    """Return a text's terms, with Chinese by the character, since its terms span words."""
    return {word for term in terms(text) for word in re.findall(rf"[{UNSPACED}]|.+", term)}


def _is_a_correction(new: str, old: str, message: str) -> bool:
    is_new = new and not new.startswith(UNCHANGED) and terms(new) != terms(old)
    return bool(is_new) and not grounding.invents(new, f"{old}\n{message}")


def _is_faithful(new: str, old: str, message: str) -> bool:
    """Tell whether it adds only the user's words, and drops no more than it puts in their place.

    What the user names may go too, as sesame does when "she has outgrown sesame".
    """
    if comparison.ADDS.search(message):  # "She is also allergic to cashews" replaces nothing.
        return False
    before, after, said = map(_words, (old, new, message))
    added, dropped = after - before, before - after - said
    if not all(grounding.is_among(word, said) or word.isdigit() for word in added):
        return False
    # One that only adds has usually taken in the request's own words.
    return bool(before - after) and len(dropped) <= len(added)
