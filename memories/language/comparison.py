"""Compares two statements by their words. That can raise a question, but never retires a memory."""

import re
from functools import lru_cache
from itertools import dropwhile, groupby

from memories.language import rivals, words
from memories.language.claims import (
    Claim,
    is_name,
    is_number,
    keys,
    people,
    read,
    stem,
    tokens,
    undated,
)
from memories.language.cues import pattern

LONGEST = 300  # characters; a longer text is never one claim

ADDS = pattern(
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
_COUNT = pattern(
    r"(?<![$€£¥\w.,])(?:\d(?:[\d,-]*\d)?(?:st|nd|rd|th)?|two|three|four|five|six|seven|eight|nine",
    r"|ten|eleven|twelve)(?=(?P<words>(?: [a-z]+){1,3}))",
    r"|[\d两二三四五六七八九十百]+(?= ?(?P<measure>[个本只次年张条位台辆]))",
)
_OF_A_PERIOD = pattern(r"\b(?:today|this week|(?:last|this) (?:month|year))\b|[今去]年|今天|个月内")
_SO_FAR = pattern(r"['’](?:ve|m|re)\b|\b(?:have|has|am|is|are|so far|currently)\b|已经|一共|有")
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
    if old.is_history or new.is_hedged or ADDS.search(new.text):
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


def differs_in_one_place(older: str, newer: str) -> bool:
    """Tell whether all that the newer leaves out is one stretch of one clause.

    If not, replacing the older could lose something that is still true. A reason or a start date
    goes with its value.
    """
    old = _REASON.sub("", read(older).text)
    said = [word for word in tokens(old) if stem(word) in read(older).keys]
    # The plain words that open a sentence are the first to change when it is reworded.
    from_the_first_value = dropwhile(lambda word: not (is_name(word) or is_number(word)), said)
    kept = (stem(word) in read(newer).keys for word in list(from_the_first_value) or said)
    return [is_kept for is_kept, _ in groupby(kept)].count(False) <= 1 and says_one_thing(older)


def recounted(older: str, newer: str) -> str:
    """Put the newer statement's count into the older, if it says where the same count stands.

    A count has one value at a time. Jobs, phone numbers and unnamed sons may be two.
    """
    names = [set(filter(is_name, tokens(text)[1:])) for text in (older, newer)]
    may_be_of_two = people(older) and people(newer) and names[0].isdisjoint(names[1])
    if may_be_of_two or ADDS.search(newer) or read(newer).is_hedged or not _SO_FAR.search(newer):
        return ""
    before, after = _counts(older), _counts(newer)
    lost, new = before.keys() - after.keys(), after.keys() - before.keys()
    if not len(lost) == len(new) == 1 or before[min(lost)].isdisjoint(after[min(new)]):
        return ""
    # A smaller count may be of a part: four of 300 books are on loan. A larger one cannot be.
    if _value(min(new)) <= _value(min(lost)) or _OF_A_PERIOD.search(f"{older} {newer}"):
        return ""
    changed = _COUNT.sub(lambda count: min(new) if count[0] in lost else count[0], older)
    return undated(changed)


def _value(count: str) -> int:
    figures = re.search(r"\d+", "".join(word.stem for word in words.read(count).words[:1]))
    return int(figures[0]) if figures else 0


def _counts(statement: str) -> dict[str, frozenset[str]]:
    """Map each number that counts something to the words that follow it."""
    return {
        count[0]: keys(count["words"] or "") or frozenset(count["measure"] or "")
        for count in _COUNT.finditer(statement)
    }


def topic_of(statement: str) -> str:
    return rivals.topic_of(statement) if len(statement) <= LONGEST else ""
