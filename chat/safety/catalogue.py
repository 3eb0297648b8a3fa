"""Finds the foods, medicines, conditions and diets of `catalogue.toml` in a text."""

import re
import tomllib
import unicodedata
from collections import ChainMap, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from pathlib import Path

from memories.search.terms import UNSPACED

_TOKEN = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+(?:['’&][^\W_{UNSPACED}]+)?|[^\s-]")

Key = tuple[str, ...]


class Kind(StrEnum):
    FOOD = "food"
    MEDICINE = "medicine"
    CONDITION = "condition"
    DIET = "diet"


@dataclass(frozen=True)
class Group:
    id: str
    kind: Kind
    label: tuple[str, ...] = ()  # in English and in Chinese
    cross: tuple[str, ...] = ()
    rules_out: tuple[str, ...] = ()


@dataclass
class Entry:
    """What is known of one name."""

    groups: list[Group] = field(default_factory=list)  # It is one of these.
    contains: list[Group] = field(default_factory=list)
    is_plain: bool = False


@dataclass(frozen=True)
class Mention:
    text: str
    start: int
    end: int
    entry: Entry

    @property
    def kind(self) -> Kind:
        known = self.entry.groups + self.entry.contains
        return known[0].kind if known else Kind.FOOD

    @property
    def is_consumed(self) -> bool:
        return self.kind in {Kind.FOOD, Kind.MEDICINE}


@dataclass
class Catalogue:
    groups: dict[str, Group] = field(default_factory=dict)
    entries: dict[Key, Entry] = field(default_factory=lambda: defaultdict(Entry))
    names: dict[str, list[str]] = field(default_factory=dict)  # by group
    species: dict[Key, Group] = field(default_factory=dict)
    not_swallowed: set[Key] = field(default_factory=set)
    longest: int = 0  # tokens


@cache
def catalogue() -> Catalogue:
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    known = Catalogue()
    for kind in Kind:
        for name, row in data[kind].items():
            lists = (tuple(row.get(column, ())) for column in ("label", "cross", "rules_out"))
            group = known.groups[name] = Group(name, kind, *lists)
            known.names[name] = _listed(row.get("names", ""))
            for one in known.names[name]:
                known.entries[key_of(one)].groups.append(group)
            for one in _listed(row.get("found_in", "")):
                known.entries[key_of(one)].contains.append(group)
    for name, row in data["species"].items():
        group = known.groups[name] = Group(name, Kind.DIET, rules_out=tuple(row["rules_out"]))
        known.names[name] = []
        known.species |= dict.fromkeys(map(key_of, _listed(row["names"])), group)
    for pair in _listed(data["plain"]):
        label = tuple(pair.rsplit(" ", 1))
        group = known.groups.setdefault(label[0], Group(label[0], Kind.FOOD, label))
        for one in label:
            known.entries[key_of(one)].groups.append(group)
            known.entries[key_of(one)].is_plain = True
    for one in _listed(data["lookalikes"]):
        known.entries.setdefault(key_of(one), Entry())
    known.not_swallowed = set(map(key_of, _listed(data["not_swallowed"])))
    known.entries = dict(known.entries)
    known.longest = max(map(len, known.entries))
    return known


def _listed(names: str) -> list[str]:
    return [" ".join(name.split()) for name in names.split(",") if name.strip()]


def mentions(text: str, more: Collection[str] = ()) -> list[Mention]:
    """Find the known names in a text, and `more`. The longest wins: peanut butter is no butter."""
    known = catalogue()
    entries = ChainMap(known.entries, {key_of(name): Entry() for name in more})
    tokens = list(_TOKEN.finditer(text))
    words = [_singular(token[0]) for token in tokens]
    found = []
    first = 0
    while first < len(words):
        lengths = range(min(known.longest, len(words) - first), 0, -1)
        length = next((n for n in lengths if tuple(words[first : first + n]) in entries), 0)
        if length:
            start = tokens[first].start()
            end = tokens[first + length - 1].end()
            entry = entries[tuple(words[first : first + length])]
            found.append(Mention(text[start:end], start, end, entry))
        first += length or 1
    return found


def is_not_swallowed(text: str) -> bool:
    """Tell whether a text names an allergen that is only breathed or touched."""
    return bool(_found_in(text, catalogue().not_swallowed))


def species_in(text: str) -> set[Group]:
    species = catalogue().species
    return {species[key] for key in _found_in(text, species)}


def _found_in(text: str, keys: Collection[Key]) -> list[Key]:
    words = f" {' '.join(key_of(text))} "
    return [key for key in keys if f" {' '.join(key)} " in words]


def key_of(name: str) -> Key:
    return tuple(map(_singular, _TOKEN.findall(name)))


def _singular(word: str) -> str:
    """Give a word and its plural one form. A stemmer would take "battery" for "batter"."""
    decomposed = unicodedata.normalize("NFKD", word.casefold())
    word = re.sub("[\u0300-\u036f]|['’]s$", "", decomposed)
    if len(word) <= 3:
        return word
    return re.sub(r"(?<=o)es$|(?<=[cs]h)es?$|(?<!s)s$", "", re.sub("ies?$", "y", word))
