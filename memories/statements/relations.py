"""How a newer statement bears on an older one.

Retiring a true memory is far worse than asking about a stale one. So a statement replaces another
only where the words show that both speak of one thing, which cannot hold two values.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from memories.statements import attributes, changes, denials, endings, frames, new_values, rivals
from memories.statements.claims import (
    Claim,
    Relation,
    read,
)
from memories.statements.cues import pattern
from memories.statements.vocabulary import (
    A_LIST,
)

LONGEST = 300  # characters; a longer text is never one claim
ADDS = pattern(
    r"\b(?:also|too|as well|another|second|in addition|on the side|besides|both)\b|(?<!再)也|还有",
    r"|又|\b(?:just for|only for) (?:today|this|now)\b",
)
_SET_ASIDE = pattern(r"^(?:the|my|our) (?:old|legacy) |^[老旧]")
# An exception leaves the rule standing.
_PASSING = pattern(
    r"^(?!.*\b(?:from (?:today|this)|as of|now|starting)\b).*\b(?:today|tonight|this (?:week",
    r"|weekend|morning)|did not|(?:cancelled|closed|off) on \w+day)\b|今[天晚]|这周|本周",
)


@lru_cache(maxsize=1024)
def relate(older: str, newer: str) -> Relation:
    if max(len(older), len(newer)) > LONGEST:
        return Relation.COEXISTS
    old = read(older)
    new = read(newer)
    if _repeats(old, new):
        return Relation.REPEATS
    is_an_exception = _PASSING.search(new.text) and not _PASSING.search(old.text)
    if old.is_history or new.is_hedged or is_an_exception or not old.words:
        return Relation.COEXISTS
    parts = [part for part in changes.clauses(new) if part.words and not ADDS.search(part.text)]
    whole = max((one for part in parts for one in _bearings(old, part)), default=Relation.COEXISTS)
    if says_one_thing(old):
        return whole
    # The rest of it may still be true, and would be lost with it.
    pairs = ((a, b) for a in changes.clauses(old) for b in parts if a.words)
    touched = whole or any(any(_bearings(a, b)) for a, b in pairs)
    if touched:
        return Relation.UNSURE
    return Relation.COEXISTS


def says_one_thing(claim: Claim) -> bool:
    """Tell whether a statement has one clause. A reason or a start date is not another."""
    main = re.split(r",? (?:because|since) |,?因为", claim.text)[0]
    return len(changes.clauses(Claim(main))) == 1


def topic_of(statement: str) -> str:
    if len(statement) > LONGEST:
        return ""
    claim = read(statement)
    found = filter(None, map(attributes.attribute_of, changes.clauses(claim)))
    return next((attribute.topic for attribute in found), rivals.topic_of(claim.text))


def _repeats(old: Claim, new: Claim) -> bool:
    if old.gist and old.gist == new.gist:
        return True
    for link, joint in ((" is ", " is "), ("是", "是"), (", ", " ")):  # "The lead is Ana"
        first, found, second = new.text.partition(link)
        if found and not re.search(r"\d", new.text) and not A_LIST.search(new.text):
            return Claim(f"{second}{joint}{first}").gist == old.gist
    return False


def _bearings(old: Claim, new: Claim) -> Iterator[Relation]:
    yield _by_attribute(old, new)
    yield denials.compare(old, new)
    if endings.could_end(old, new):
        yield from (endings.compare(old, ending) for ending in changes.endings(new))
    yield new_values.by_substitution(old, new)
    if old.is_negative or new.is_negative or _SET_ASIDE.search(old.text):
        return
    yield from (new_values.compare(old, change) for change in changes.new_values(new))
    # Where both name an attribute, `attributes` knows better.
    is_known = attributes.attribute_of(old) and attributes.attribute_of(new)
    if not (new.is_history or is_known) and (frame := frames.Frame.of(old, new)):
        yield frames.compare(frame, new)


def _by_attribute(old: Claim, new: Claim) -> Relation:
    a = attributes.attribute_of(old)
    b = attributes.attribute_of(new)
    if a and b:
        return attributes.compare(a, b, is_news=changes.announces_a_change(new) or "搬" in new.text)
    return Relation.COEXISTS
