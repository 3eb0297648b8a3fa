"""Whether a change of value concerns an older statement: "Stand-up moved to 10"."""

from memories.statements import changes, frames, places, rivals
from memories.statements.claims import (
    Claim,
    Relation,
    Sort,
    is_name,
    is_number,
    keys,
    people,
    sort_of,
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

# "We changed the wedding date" speaks of the wedding.
_ASPECTS = keys("whole entire") | keys(
    "time date day venue deadline version number amount name topic dose rate "
    "provider headquarters 时间 日期"
)
_INSTEAD = pattern(r"(?P<now>.+?)(?:,? (?:instead of|rather than|in place of)|, not) (?P<was>.+)")
_STATES_A_CHOICE = pattern(
    r"\b(?:is|are|be|has|uses?|runs?|starts?|ends?|opens?|closes?|costs?|targets?|owns|lives?|keep",
    r"|put|pay|takes?|gets?|meets?|leaves?|begins?|with|expires?|lasts?|in|on|goes to)\b",
    r"|[是用在于点每叫有]",
)
_OFFERS = pattern(r"\b(?:available|supports?|can|translated|offers?|accepts?)\b|支持")
_BY_SOMEONE = pattern(r"\bby\b|由")


def compare(old: Claim, change: changes.NewValue) -> Relation:
    value = keys(change.value)
    what = keys(change.what) - _ASPECTS
    if not value or value <= old.keys or not what | (keys(change.subject) - INCIDENTAL) <= old.keys:
        return Relation.COEXISTS
    if people(old.text) != people(f"{change.subject} {change.what}"):
        return Relation.COEXISTS
    if OUTLASTS.search(old.text) or (LIKES.search(old.text) and not LIKES.search(change.what)):
        return Relation.COEXISTS
    old_kinds = rivals.named_in(old.text)
    new_kinds = rivals.named_in(change.value)
    shared = old_kinds.keys() & new_kinds.keys()
    rivalling = {kind for kind in shared if old_kinds[kind] != new_kinds[kind]}
    if rivalling and not (A_LIST.search(old.text) or _OFFERS.search(old.text)):
        plain = len(old.keys - LIGHT) <= 2 and SPEAKER.match(old.text)
        if not what and " for " in change.value:  # for one purpose, which may be another
            return Relation.UNSURE
        sure = what or plain or (rivalling & rivals.EXCLUSIVE and SPEAKER.match(old.text))
        if sure:
            return Relation.REPLACES
        return Relation.UNSURE
    has_one = _has_a_value(old, what, sort_of(change.value))
    if not what and has_one and sort_of(change.value) == Sort.NUMBER:  # "I am down to 78 kilos"
        unit = frozenset(key for key in value if not is_number(key))
        same = unit and unit <= old.keys and SPEAKER.match(old.text) and len(old.keys - unit) <= 2
        if same:
            return Relation.REPLACES
        return Relation.COEXISTS
    if not what or has_one is False:
        return Relation.COEXISTS
    doubtful = (
        (old_kinds and new_kinds and not shared)
        or len(old.keys - what - LIGHT) > MOST_DETAIL
        or (frames.ONE_HOLDER.search(change.what) and places.is_place(change.value))
        or _BY_SOMEONE.search(old.text)
        or _OFFERS.search(old.text)
        or not _STATES_A_CHOICE.search(old.text)
        or not (has_one or frames.is_equation(old))
    )
    if doubtful:
        return Relation.UNSURE
    return Relation.REPLACES


def _has_a_value(old: Claim, subject: frozenset[str], sort: Sort) -> bool | None:
    """Tell whether a statement has a value of this sort, or return None for an unknown sort."""
    rest = [word for word in old.words[1:] if not keys(word) <= subject]
    return {
        Sort.DAY: sort_of(old.text) == Sort.DAY,
        Sort.NUMBER: any(map(is_number, rest)),
        Sort.NAME: any(is_name(word) and sort_of(word) != Sort.DAY for word in rest),
    }.get(sort)


def by_substitution(old: Claim, new: Claim) -> Relation:
    """Judge a statement that repeats the old one and names the part changed: "instead of Marco"."""
    swap = _INSTEAD.fullmatch(new.bare)
    frame = swap and frames.Frame.of(old, Claim(swap["now"]))
    if swap and frame and keys(swap["was"]) & keys(" ".join(frame.old)) and len(frame.new) <= 3:
        qualified = not {"at", "on", "for", "when"}.isdisjoint(frame.new[1:])
        if qualified:
            return Relation.UNSURE
        return Relation.REPLACES
    return Relation.COEXISTS
