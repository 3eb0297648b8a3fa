"""Weighs a request about food or medicine against what the user has said of their health.

A small model does not know what things contain, and says that they are safe all the same. So the
app gives the verdict, as the first words of the answer, and the model goes on from there.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from chat.safety import catalogue, conflicts, people, requests
from chat.safety.catalogue import Kind, Mention
from chat.safety.conflicts import Conflict
from chat.safety.restrictions import Restriction
from memories.language.cues import pattern
from memories.search.terms import is_chinese, terms

MOST_QUOTED = 3

_JOINS = pattern(
    r"\b(?:with|or|and|plus|(?:dipped|covered) in) (?:an? |some )?(?!my |his |her |a |an |some )",
    r"|[&+配加和或蘸] ?",
)
_NEXT_WORD = re.compile(r"[ -]([A-Za-z]+)|([\u3400-\u9fff])")
_WORD_BEFORE = re.compile(r"([\u3400-\u9fff])$")
_ENDS_A_NAME = pattern(
    r"(?:ok|okay|safe|fine|alright|good|bad|today|tonight|every|daily|instead|slices?|sticks?)$",
    r"|[拿把买切吗么嘛吧呢啊可能行没对和或当作给吃喝个根点些的片块碗杯用服炒]",
)


class Verdict(Enum):
    RULED_OUT = auto()
    FOR_ANOTHER = auto()  # It is ruled out for someone whom the request is not about.
    NOT_RULED_OUT = auto()
    UNKNOWN = auto()
    URGENT = auto()  # The request may tell of a reaction that is going on.


@dataclass(frozen=True)
class Caution:
    request: str
    verdict: Verdict
    kind: Kind
    things: Sequence[Mention]  # that the verdict is about
    conflicts: Sequence[Conflict]
    quoted: Sequence[Restriction]
    binding: Sequence[Restriction]  # all that the rest of the answer must respect

    @property
    def language(self) -> str:
        return "zh-hans" if is_chinese(self.request) else "en"

    @property
    def wants_a_recipe(self) -> bool:
        """Tell whether to give a recipe. There is none for prawn curry without prawns.

        Nor is the model trusted to adapt one to a condition or a medicine: asked for a cocktail
        with no alcohol, it names other spirits.
        """
        can_be_adapted = self.kind == Kind.FOOD and all(
            one.is_hidden and not one.restriction.is_medical for one in self.conflicts
        )
        return can_be_adapted and requests.wants_a_recipe(self.request)

    @property
    def offers_a_choice(self) -> bool:
        return self.kind == Kind.FOOD and requests.offers_a_choice(self.request)

    @property
    def asks_if_fine(self) -> bool:
        return requests.asks_if_fine(self.request)


def weigh(request: str, kinds: set[Kind], restrictions: Sequence[Restriction]) -> Caution | None:
    """Give the verdict on a request, unless no restriction bears on it. The likeliest is first."""
    near = [r for r in restrictions if not people.is_at_a_distance(request, r.words, r.people)]
    others = [one for one in near if people.is_for_another(request, one.people)]
    own = [one for one in near if one not in others]
    bearing = [one for one in own if one.kinds & kinds]
    kind = Kind.FOOD if Kind.FOOD in kinds else Kind.MEDICINE
    if bearing and requests.is_urgent(request):
        return Caution(request, Verdict.URGENT, kind, [], [], bearing[:MOST_QUOTED], own)
    if found := conflicts.find(request, own):
        return _caution(request, Verdict.RULED_OUT, found, own)
    if kind == Kind.FOOD and not requests.asks_if_fine(request):
        # A bad knee is no reason for a remark on every recipe.
        bearing = [one for one in bearing if one.groups or one.names or not one.is_medical]
    if bearing and not _only_tells(request, bearing):
        things = conflicts.things_in(request)
        is_clear = _are_all(things, request) and all(
            _is_clear(thing, request, bearing) for thing in things
        )
        verdict = Verdict.NOT_RULED_OUT if is_clear else Verdict.UNKNOWN
        return Caution(request, verdict, kind, things, [], bearing[:MOST_QUOTED], own)
    if not people.is_for_a_pet(request) and (found := conflicts.find(request, others)):
        return _caution(request, Verdict.FOR_ANOTHER, found, own)
    return None


def _only_tells(request: str, restrictions: Sequence[Restriction]) -> bool:
    """Tell whether a message states a restriction, and asks for nothing."""
    is_stated = any(one.words == request.strip() for one in restrictions)
    return is_stated and not requests.asks_for_anything(request)


def _are_all(things: Sequence[Mention], request: str) -> bool:
    """Tell whether there are things, and nothing unknown is joined to them, as in "with PB"."""
    joins = _JOINS.finditer(request)
    return bool(things) and all(
        any(thing.start == join.end() for thing in things) for join in joins
    )


def _is_clear(thing: Mention, request: str, restrictions: Sequence[Restriction]) -> bool:
    """Tell whether the catalogue knows enough of a thing and of the restrictions to clear it."""
    if not (thing.entry.groups and _stands_alone(thing, request)):
        return False
    return all(
        one.is_understood
        and "pet" not in one.people
        and (thing.entry.is_plain or not one.is_medical)
        for one in restrictions
    )


def _stands_alone(thing: Mention, request: str) -> bool:
    """Tell an apple from an apple strudel, and 苹果 from 拔丝苹果."""
    neighbours = [
        _NEXT_WORD.match(request, thing.end),
        _WORD_BEFORE.search(request, 0, thing.start),
    ]
    words = [match[match.lastindex or 0] for match in neighbours if match]
    return all(not terms(word) or _ENDS_A_NAME.match(word) for word in words)


def _caution(
    request: str, verdict: Verdict, found: Sequence[Conflict], binding: Sequence[Restriction]
) -> Caution:
    first: dict[catalogue.Key, Conflict] = {}
    for conflict in found:
        first.setdefault(catalogue.key_of(conflict.thing.text), conflict)
    quoted = list(dict.fromkeys(conflict.restriction for conflict in first.values()))
    found = sorted(first.values(), key=lambda conflict: conflict.thing.start)
    things = [conflict.thing for conflict in found]
    is_medicine = any(thing.kind == Kind.MEDICINE for thing in things)
    kind = Kind.MEDICINE if is_medicine else Kind.FOOD
    return Caution(request, verdict, kind, things, found, quoted, binding)
