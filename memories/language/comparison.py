"""Compares two statements by their words. That can raise a question, but never retires a memory."""

from functools import lru_cache

from memories.language import rivals
from memories.language.claims import Claim, keys, people, read
from memories.language.cues import pattern

LONGEST = 300  # characters; a longer text is never one claim

_ADDS = pattern(
    r"\b(?:also|too|as well|another|second|in addition|on the side|besides|both)\b|(?<!再)也|还有",
    r"|又",
)
_CHANGES = pattern(
    r"\b(?:now|nowadays|these days|no longer|any ?more|instead|actually|correction|moved|relocated",
    r"|switched|changed|migrated|replaced|upgraded|rescheduled|quit|left|stopped|g[ai]ven? up|sold",
    r"|cancell?ed|(?:gone|went) (?:up|down|off)|(?:in|de)creased|raised|lowered|reduced|upped",
    r"|new (?:job|role|address|number|home|flat|apartment|house|dose))\b",
    r"|现在|不再|其实|[改换搬迁涨降戒辞]|升[到级]|不.{1,8}了",
)
_CLAUSE_BREAK = pattern(
    r"[;。]|\. |, (?=\D)|(?<=[^\x00-\x7f]),| (?:but|so|-) ",
    r"| and (?=\w+ (?:is|are|has) |(?:my|our|the|am|will|have|\w+ed|i|we)\b)",
)
_REASON = pattern(r",? (?:because|since) .*|,?因为.*")
# People like, own and do many things at once, so these words alone make no subject.
_OF_MANY = keys(
    "like love enjoy hate prefer want have keep use play know speak grow allergic can support "
    "really 喜 欢 爱 有 会 过 敏 对"
)
_NAMING = keys("called named 叫")


def repeats(older: str, newer: str) -> bool:
    """Tell whether two statements differ only in their spelling and their filler words."""
    if max(len(older), len(newer)) > LONGEST:
        return False
    return bool(read(older).gist) and read(older).gist == read(newer).gist


def stand_apart(older: str, newer: str) -> bool:
    """Tell whether the wording leaves room for both: one is past or supposed, or is another's."""
    if max(len(older), len(newer)) > LONGEST:
        return True
    old = read(older)
    new = read(newer)
    if old.is_history or new.is_hedged or _ADDS.search(new.text):
        return True
    return people(old.text) != people(new.text)


@lru_cache(maxsize=1024)
def may_conflict(older: str, newer: str) -> bool:
    """Tell whether two statements speak of one thing, and say something different of it."""
    if repeats(older, newer) or stand_apart(older, newer):
        return False
    old = read(older)
    new = read(newer)
    shared = old.keys & new.keys
    if old.is_negative != new.is_negative:
        return bool(shared) and (old.keys <= new.keys or new.keys <= old.keys)
    if not old.is_negative and _name_rivals(old, new):
        return True
    each_has_its_own = all(claim.keys - shared - _NAMING for claim in (old, new))
    in_common = 2 * len(shared) + (old.first_key == new.first_key or tells_of_a_change(newer))
    return each_has_its_own and bool(shared - _OF_MANY) and in_common > len(old.keys)


def _name_rivals(old: Claim, new: Claim) -> bool:
    before = rivals.named_in(old.text)
    after = rivals.named_in(new.text)
    kinds = before.keys() & after.keys() & rivals.EXCLUSIVE
    return any(before[kind].isdisjoint(after[kind]) for kind in kinds)


def tells_of_a_change(statement: str) -> bool:
    return bool(_CHANGES.search(statement))


def says_one_thing(statement: str) -> bool:
    """Tell whether a statement has one clause. A reason or a start date is not another."""
    return not _CLAUSE_BREAK.search(_REASON.sub("", read(statement).text))


def topic_of(statement: str) -> str:
    return rivals.topic_of(statement) if len(statement) <= LONGEST else ""
