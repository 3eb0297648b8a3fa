"""Whether one statement denies what another says."""

from memories.statements import changes, endings
from memories.statements.claims import (
    NOWADAYS,
    Claim,
    Relation,
    keys,
    people,
)
from memories.statements.cues import pattern
from memories.statements.vocabulary import (
    INCIDENTAL,
    LIGHT,
)

_TRIMMINGS = keys("again always get bought started fine yet 还 挺 很 爱 开始 终于")
_ABLE = keys("can need learned 能")
_TASTE = pattern(
    r"i (?:have )?(?:come to |started to )?(?:(?P<likes>love|like|enjoy)|hate|do not (?:like",
    r"|enjoy)|can not stand) (?P<what>.+)|我[很挺最]?(?:(?P<likes_zh>喜欢|爱)|讨厌",
    r"|不喜欢)(?P<what_zh>.+?)[了的]?",
)


def compare(old: Claim, new: Claim) -> Relation:
    if _opposed_tastes(old, new):
        return Relation.REPLACES
    if old.is_negative == new.is_negative or people(old.text) != people(new.text):
        return Relation.COEXISTS
    if new.is_history or changes.endings(new if old.is_negative else old):
        return Relation.COEXISTS
    a, b = (claim.keys - _TRIMMINGS - INCIDENTAL for claim in (old, new))
    if a and (
        a == b
        or ((changes.announces_a_change(new) or "learned" in new.text) and a - _ABLE == b - _ABLE)
    ):
        return Relation.REPLACES
    denied, affirmed = (a, b) if old.is_negative else (b, a)
    if denied - LIGHT and denied <= affirmed:
        is_over = not old.is_negative and NOWADAYS.search(new.text)
        if is_over:
            return endings.compare(old, changes.Ending("", new.text))
        return Relation.UNSURE
    return Relation.COEXISTS


def _opposed_tastes(old: Claim, new: Claim) -> bool:
    tastes = [
        (keys(match["what"] or match["what_zh"]), bool(match["likes"] or match["likes_zh"]))
        for match in (_TASTE.fullmatch(claim.bare) for claim in (old, new))
        if match
    ]
    return len(tastes) == 2 and tastes[0][0] == tastes[1][0] and tastes[0][1] != tastes[1][1]
