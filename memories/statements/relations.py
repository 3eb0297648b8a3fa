"""How a newer statement bears on an older one.

Retiring a true memory is far worse than asking about a stale one. So a statement replaces another
only where the words show that both speak of one thing, which cannot hold two values.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from memories.statements import attributes, changes, frames, rivals
from memories.statements.claims import (
    NOWADAYS,
    Claim,
    Relation,
    Sort,
    is_name,
    is_number,
    keys,
    people,
    read,
    sort_of,
    tokens,
)
from memories.statements.cues import pattern

LONGEST = 300  # characters; a longer text is never one claim
MOST_DETAIL = 4  # words that may go down with the fact that they describe

ADDS = pattern(
    r"\b(?:also|too|as well|another|second|in addition|on the side"
    r"|besides|both)\b|(?<!再)也|还有|又",
    r"|\b(?:just for|only for) (?:today|this|now)\b",
)
# What stays true of a thing after one has given it up.
_OUTLASTS = pattern(
    r"\b(?:allerg\w+|intoleran\w+|hates?|miss|knows?|speaks?|about|am from|near|degree|founded",
    r"|wrote|sells?|teach\w*|afraid|scared|recommend\w*|good at|expert|certified)\b",
    r"|过敏|讨厌|会(?![议员费长])(?<![晨周年例晚]会)|懂|来自|毕业于",
)
_LIKES = pattern(r"\b(?:likes?|loves?|enjoys?|favourite|fan)\b|喜欢|爱")
_LIGHT = keys(
    "use eat drink have get work play go take like live do wear run add 用 吃 喝 去 做 有"
)
_ANY_VERB = keys("use have get do 用 有")
_NOBODY = keys("doctor they there whole entire old anywhere idea habit 公司 团队 项目 当")
# "We changed the wedding date" speaks of the wedding.
_ASPECTS = _NOBODY | keys("time date day venue deadline version number amount name topic 时间 日期")
_TRIMMINGS = keys("again always get bought started fine yet 还 挺 很 爱 开始 终于")
_AFTER_A_NOUN = _LIGHT | keys(
    "and or but because when while before after since until during over through most daily weekly "
    "monthly regularly often sometimes occasionally competitively professionally here there online "
    "twice times everywhere only myself starts ends opens closes costs meets comes"
)
_ABLE = keys("can need learned 能")
_SPEAKER = pattern(r"(?:i|we)\b|我(?!的)")
_NOT_A_NAME = pattern(r"(?:i|we|my|our|the|\w+s (?:are|go|run|use))\b")
_STATES_A_CHOICE = pattern(
    r"\b(?:is|are|be|has|uses?|runs?|starts?|ends?|opens?|closes?|costs?|targets?|owns|lives?|keep",
    r"|put|pay|takes?|gets?|meets?|with|expires?|lasts?|in|on|goes to)\b|[是用在于点每叫]",
)
_A_LIST = pattern(r"\b(?:and|or)\b|[和、与]")
_OFFERS = pattern(r"\b(?:available|supports?|can|translated|offers?|accepts?)\b|支持")
_BY_SOMEONE = pattern(r"\bby\b|由")
# An exception leaves the rule standing.
_PASSING = pattern(
    r"^(?!.*\b(?:from (?:today|this)|as of|now|starting)\b).*\b(?:today"
    r"|tonight|this (?:week|weekend|morning)",
    r"|did not|(?:cancelled|closed|off) on \w+day)\b|今[天晚]|这周|本周",
)
# These end a fault, and nothing else: a car that is repaired is still one's car.
_MENDED = pattern(r"\b(?:fixed|repaired|healed)\b|[修补治]好")
_A_FAULT = pattern(r"\b(?:broken|leak\w*|cracked|injur\w+|sprain\w+|bug|faulty|down)\b|坏|漏|伤")
_FINISHED = pattern(r"\b(?:finished|done|graduated|ended)\b|毕业了|结束")
_UNDER_WAY = pattern(r"\b(?:am|is|are) (?:\w+ing|at|on|in|an?)\b|\b(?:study|go to|attend)\b|在")
# One can drop a phone or leave the office, and still have it.
_EVERYDAY = pattern(
    r"\b(?:(?:dropped|left) my (?!job|course|class|band|\w+ (?:course"
    r"|class))|turned off|discharged",
    r"|left the (?:office|house|room)|left .+ yesterday|closed (?-i:[A-Z]))",
)
_TASTE = pattern(
    r"i (?:have )?(?:come to |started to )?(?:(?P<likes>love|like|enjoy)",
    r"|hate|do not (?:like|enjoy)|can not stand) (?P<what>.+)",
    r"|我[很挺最]?(?:(?P<likes_zh>喜欢|爱)|讨厌|不喜欢)(?P<what_zh>.+?)[了的]?",
)


@lru_cache(maxsize=1024)
def relate(older: str, newer: str) -> Relation:
    if max(len(older), len(newer)) > LONGEST:
        return Relation.COEXISTS
    old, new = read(older), read(newer)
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
    return Relation.UNSURE if touched else Relation.COEXISTS


def says_one_thing(claim: Claim) -> bool:
    """A reason goes with what it is a reason for."""
    return len(changes.clauses(Claim(re.split(r",? because |,?因为", claim.text)[0]))) == 1


def announces_a_change(claim: Claim) -> bool:
    parts = changes.clauses(claim)
    return bool(NOWADAYS.search(claim.text)) or any(
        changes.endings(part) or changes.switches(part) for part in parts
    )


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
        if found and not re.search(r"\d", new.text) and not _A_LIST.search(new.text):
            return Claim(f"{second}{joint}{first}").gist == old.gist
    return False


def _bearings(old: Claim, new: Claim) -> Iterator[Relation]:
    yield _by_attribute(old, new)
    yield _by_polarity(old, new)
    if _could_end(old, new):
        yield from (_by_ending(old, ending) for ending in changes.endings(new))
    if old.is_negative or new.is_negative:
        return
    yield from (_by_switch(old, switch) for switch in changes.switches(new))
    # Where both name an attribute, `attributes` knows better.
    is_known = attributes.attribute_of(old) and attributes.attribute_of(new)
    if not (new.is_history or is_known) and (frame := frames.Frame.of(old, new)):
        yield frames.compare(frame, new)


def _by_attribute(old: Claim, new: Claim) -> Relation:
    a, b = attributes.attribute_of(old), attributes.attribute_of(new)
    if a and b:
        return attributes.compare(a, b, is_news=announces_a_change(new) or "搬" in new.text)
    return Relation.COEXISTS


def _could_end(old: Claim, new: Claim) -> bool:
    if old.is_negative or changes.endings(old) or _EVERYDAY.search(new.text):
        return False
    if _MENDED.search(new.text):
        return bool(_A_FAULT.search(old.text))
    return not _FINISHED.search(new.text) or bool(_UNDER_WAY.search(old.text))


def _by_polarity(old: Claim, new: Claim) -> Relation:
    """One denies what the other says."""
    if _opposed_tastes(old, new):
        return Relation.REPLACES
    if old.is_negative == new.is_negative or people(old.text) != people(new.text):
        return Relation.COEXISTS
    if new.is_history or changes.endings(new if old.is_negative else old):
        return Relation.COEXISTS
    a, b = (claim.keys - _TRIMMINGS - _NOBODY for claim in (old, new))
    if a and (a == b or (announces_a_change(new) and a - _ABLE == b - _ABLE)):
        return Relation.REPLACES
    denied, affirmed = (a, b) if old.is_negative else (b, a)
    if denied - _LIGHT and denied <= affirmed:
        is_over = not old.is_negative and NOWADAYS.search(new.text)
        return _by_ending(old, changes.Ending("", new.text)) if is_over else Relation.UNSURE
    return Relation.COEXISTS


def _opposed_tastes(old: Claim, new: Claim) -> bool:
    tastes = [
        (keys(match["what"] or match["what_zh"]), bool(match["likes"] or match["likes_zh"]))
        for match in (_TASTE.fullmatch(claim.bare) for claim in (old, new))
        if match
    ]
    return len(tastes) == 2 and tastes[0][0] == tastes[1][0] and tastes[0][1] != tastes[1][1]


def _by_ending(old: Claim, ending: changes.Ending) -> Relation:
    """All that has ended must be in the old statement: "coffee at night" leaves "coffee" be."""
    what, subject = keys(ending.what) - _NOBODY, keys(ending.subject) - _NOBODY
    verb = next(filter(None, map(keys, tokens(ending.what))), frozenset()) & _LIGHT
    if not what - _LIGHT or not (what - verb) | subject <= old.keys:
        return Relation.COEXISTS
    if people(old.text) != people(f"{ending.subject} {ending.what}"):
        return Relation.COEXISTS
    if _OUTLASTS.search(old.text) and not _OUTLASTS.search(ending.what):
        return Relation.COEXISTS
    detail = old.keys - what - subject - _LIGHT
    opens_with_a_name = is_name(old.words[0]) and not _NOT_A_NAME.match(old.text)
    if opens_with_a_name and keys(old.words[0]) <= detail and _SPEAKER.match(ending.subject):
        return Relation.UNSURE  # it may be about somebody else
    doubtful = (
        len(detail) > (MOST_DETAIL if old.text.isascii() else 2 * MOST_DETAIL)
        or (verb - _ANY_VERB and not verb <= old.keys)
        or (_LIKES.search(old.text) and not (ending.is_dislike or _LIKES.search(ending.what)))
        or (_A_LIST.search(old.text) and detail)
    )
    if _only_describes(old, what - _LIGHT):
        return Relation.COEXISTS
    return Relation.UNSURE if doubtful else Relation.REPLACES


def _only_describes(old: Claim, named: frozenset[str]) -> bool:
    """As "coffee" does in "I own a coffee grinder", which outlasts giving up coffee."""
    last = max((n for n, word in enumerate(old.words) if keys(word) & named), default=0)
    if last < 2 or not old.text.isascii():  # the subject or the verb
        return False
    following = " ".join(old.words[last + 1 : last + 2])
    return following.isalpha() and following.islower() and bool(keys(following) - _AFTER_A_NOUN)


def _by_switch(old: Claim, switch: changes.Switch) -> Relation:
    value, what = keys(switch.value), keys(switch.what) - _ASPECTS
    if not value or value <= old.keys or not what | (keys(switch.subject) - _NOBODY) <= old.keys:
        return Relation.COEXISTS
    if people(old.text) != people(f"{switch.subject} {switch.what}"):
        return Relation.COEXISTS
    if _OUTLASTS.search(old.text) or (_LIKES.search(old.text) and not _LIKES.search(switch.what)):
        return Relation.COEXISTS
    old_kinds, new_kinds = rivals.named_in(old.text), rivals.named_in(switch.value)
    shared = old_kinds.keys() & new_kinds.keys()
    rivalling = {kind for kind in shared if old_kinds[kind] != new_kinds[kind]}
    if rivalling and not (_A_LIST.search(old.text) or _OFFERS.search(old.text)):
        plain = len(old.keys - _LIGHT) <= 2 and _SPEAKER.match(old.text)
        if not what and " for " in switch.value:  # for one purpose, which may be another
            return Relation.UNSURE
        sure = what or plain or (rivalling & rivals.EXCLUSIVE and _SPEAKER.match(old.text))
        return Relation.REPLACES if sure else Relation.UNSURE
    has_one = _has_a_value(old, what, sort_of(switch.value))
    if not what or has_one is False:
        return Relation.COEXISTS
    doubtful = (
        (old_kinds and new_kinds and not shared)
        or len(old.keys - what - _LIGHT) > MOST_DETAIL
        or _BY_SOMEONE.search(old.text)
        or _OFFERS.search(old.text)
        or not _STATES_A_CHOICE.search(old.text)
        or not (has_one or frames.is_equation(old))
    )
    return Relation.UNSURE if doubtful else Relation.REPLACES


def _has_a_value(old: Claim, subject: frozenset[str], sort: Sort) -> bool | None:
    """Of that sort. None for a sort that cannot be recognised."""
    rest = [word for word in old.words[1:] if not keys(word) <= subject]
    return {
        Sort.DAY: sort_of(old.text) == Sort.DAY,
        Sort.NUMBER: any(map(is_number, rest)),
        Sort.NAME: any(is_name(word) and sort_of(word) != Sort.DAY for word in rest),
    }.get(sort)
