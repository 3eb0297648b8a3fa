"""Finds the things in a text that a restriction rules out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from chat.safety import catalogue
from chat.safety.catalogue import Group, Mention
from chat.safety.restrictions import Restriction
from memories.language.cues import pattern

NEARBY = 30  # characters
OF_ANIMALS = ("milk", "pork", "red_meat", "poultry")

_LEFT_OUT_BEFORE = pattern(
    r"\b(?:no|non|without(?: any| the)?|instead of|in place of|substitute for|allerg\w+ to",
    r"|intolerant to|free (?:of|from))[ -]$|(?:无|不含|不放|不加|不用|没有|代替|替代)$",
)
_LEFT_OUT_AFTER = pattern(
    r"[- ]?(?:free|less|allerg|intoleran|substitute|replace|alternative)|过敏|不耐"
)
_IMITATION = pattern(
    r"\b(?:soya?|oat|almond|cashew|coconut|veggie|tofu|bean|lentil|cauliflower|mock|meatless) ",
    r"(?:yogh?urt|cheese|ice cream|latte|burger|steak|sausage|bacon|meatball)s?$",
)
_FREE = pattern(r"[- ]free (?:[\w-]+ )?")
_WITHOUT = pattern(r"(?: \w+)? (?:without|with no) |，?不[含放加用]")


@dataclass(frozen=True)
class Conflict:
    thing: Mention
    restriction: Restriction
    group: Group | None  # by which it is ruled out; None if the user named the very thing

    @property
    def is_hidden(self) -> bool:
        return self.group is not None and self.group not in self.thing.entry.groups


def find(text: str, restrictions: Sequence[Restriction]) -> list[Conflict]:
    named = catalogue.mentions(text, {name for one in restrictions for name in one.names})
    things = [
        (thing, _groups_in(thing, named[max(number - 2, 0) : number + 3], text))
        for number, thing in enumerate(named)
        if not _is_left_out(thing, text)
    ]
    found = []
    for restriction in restrictions:
        keys = set(map(catalogue.key_of, restriction.names))
        ruled_out = restriction.groups
        for thing, groups in things:
            group = next((one for one in groups if one.id in ruled_out), None)
            if group or (keys and catalogue.key_of(thing.text) in keys):
                found.append(Conflict(thing, restriction, group))
    return found


def _groups_in(thing: Mention, neighbours: Sequence[Mention], text: str) -> list[Group]:
    if _IMITATION.search(text, max(thing.start - NEARBY, 0), thing.end):
        return [group for group in thing.entry.contains if group.id not in OF_ANIMALS]
    spared = set(_spared(thing, neighbours, text))
    return thing.entry.groups + [group for group in thing.entry.contains if group.id not in spared]


def things_in(text: str) -> list[Mention]:
    """List the foods and medicines that a text names, except those that it does without."""
    named = catalogue.mentions(text)
    return [one for one in named if one.is_consumed and not _is_left_out(one, text)]


def _is_left_out(thing: Mention, text: str) -> bool:
    before = text[max(thing.start - NEARBY, 0) : thing.start]
    return bool(_LEFT_OUT_BEFORE.search(before) or _LEFT_OUT_AFTER.match(text, thing.end))


def _spared(thing: Mention, named: Sequence[Mention], text: str) -> Iterator[str]:
    """Yield the groups that this one is made without, as in "vegan cheese" or "egg-free cake"."""
    for other in named:
        if other.kind == catalogue.Kind.DIET and 0 <= thing.start - other.end <= 1:
            yield from (one for diet in other.entry.groups for one in diet.rules_out)
        elif _is_made_without(thing, other, text):
            yield from (group.id for group in other.entry.groups)


def _is_made_without(thing: Mention, other: Mention, text: str) -> bool:
    if other.end <= thing.start:
        between = text[other.end : thing.start]
        return bool(_FREE.fullmatch(between)) or (text[: other.start][-1:] == "无" and not between)
    return bool(_WITHOUT.fullmatch(text[thing.end : other.start]))
