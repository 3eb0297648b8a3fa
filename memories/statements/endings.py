"""Whether what a newer statement says has ended is what an older one says."""

from memories.statements import changes
from memories.statements.claims import (
    Claim,
    Relation,
    is_name,
    keys,
    people,
    tokens,
)
from memories.statements.cues import pattern
from memories.statements.vocabulary import (
    A_LIST,
    INCIDENTAL,
    LIGHT,
    LIKES,
    MOST_DETAIL,
    OUTLASTS,
    SPEAKER,
)

_ANY_VERB = keys("use have get do 用 有")
_NO_NOUNS = keys(
    "diet classes lessons and or but because when while before after since until during over "
    "through most daily weekly monthly regularly often sometimes occasionally competitively here "
    "professionally there online twice times everywhere only starts ends opens closes costs meets"
)
_NOT_A_NAME = pattern(r"(?:i|we|my|our|the|\w+s (?:are|go|run|use))\b")
# These end a fault, and nothing else: a car that is repaired is still one's car.
_MENDED = pattern(r"\b(?:fixed|repaired|healed)\b|[修补治]好")
_A_FAULT = pattern(r"\b(?:broken|leak\w*|cracked|injur\w+|sprain\w+|bug|faulty|down)\b|坏|漏|伤")
_FINISHED = pattern(r"\b(?:finished|done(?! with)|graduated|ended)\b|毕业了|结束")
_UNDER_WAY = pattern(r"\b(?:am|is|are) (?:\w+ing|at|on|in|an?)\b|\b(?:study|go to|attend)\b|在")
# One can drop a phone or leave the office, and still have it.
_EVERYDAY = pattern(
    r"\b(?:(?:dropped|left) my (?!job|course|class|band|\w+ (?:course|class))|turned off",
    r"|discharged|left the (?:office|house|room)|left .+ yesterday|closed (?-i:[A-Z]))",
)


def could_end(old: Claim, new: Claim) -> bool:
    if old.is_negative or changes.endings(old) or _EVERYDAY.search(new.text):
        return False
    if _MENDED.search(new.text):
        return bool(_A_FAULT.search(old.text))
    return not _FINISHED.search(new.text) or bool(_UNDER_WAY.search(old.text))


def compare(old: Claim, ending: changes.Ending) -> Relation:
    """Judge whether an ending ends the old statement.

    All that has ended must be in the old statement: "coffee at night" leaves "coffee" be.
    """
    what = keys(ending.what) - INCIDENTAL
    subject = keys(ending.subject) - INCIDENTAL
    verb = next(filter(None, map(keys, tokens(ending.what))), frozenset()) & LIGHT
    if not what - LIGHT or not (what - verb) | subject <= old.keys:
        return Relation.COEXISTS
    if people(old.text) != people(f"{ending.subject} {ending.what}"):
        return Relation.COEXISTS
    if OUTLASTS.search(old.text) and not OUTLASTS.search(ending.what):
        return Relation.COEXISTS
    detail = old.keys - what - subject - LIGHT
    opens_with_a_name = is_name(old.words[0]) and not _NOT_A_NAME.match(old.text)
    if opens_with_a_name and keys(old.words[0]) <= detail and SPEAKER.match(ending.subject):
        return Relation.UNSURE  # it may be about somebody else
    doubtful = (
        len(detail) > (MOST_DETAIL if old.text.isascii() else 2 * MOST_DETAIL)
        or (verb - _ANY_VERB and not verb <= old.keys)
        or (LIKES.search(old.text) and not (ending.is_dislike or LIKES.search(ending.what)))
        or (A_LIST.search(old.text) and detail)
    )
    if _only_describes(old, what - LIGHT):
        return Relation.COEXISTS
    if doubtful:
        return Relation.UNSURE
    return Relation.REPLACES


def _only_describes(old: Claim, named: frozenset[str]) -> bool:
    """Tell whether the words only describe another thing, as in "I own a coffee grinder"."""
    last = max((n for n, word in enumerate(old.words) if keys(word) & named), default=0)
    if last < 2 or not old.text.isascii():  # the subject or the verb
        return False
    following = " ".join(old.words[last + 1 : last + 2])
    return (
        following.isalpha()
        and following.islower()
        and bool(keys(following) - LIGHT - INCIDENTAL - _NO_NOUNS)
    )
