"""Reads what a user has said of an allergy, a condition, a diet or a medicine."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from wordfreq import zipf_frequency

from chat.safety import catalogue, people
from chat.safety.catalogue import Group, Kind, Mention
from memories.language.cues import pattern
from memories.models import Essential
from memories.search import essentials
from memories.search.passages import is_question

RARE = 3.0  # on the Zipf scale: once in a million words

_PAUSE = pattern(r"[;；，]")
_CLAUSE_BREAK = pattern(
    r"\b(?:but|though|although|however|whereas|except|unlike|because)\b|但|不过(?!敏)",
    r"|, (?:so|which|not|and (?=i\b)|(?=i\b|we\b|s?he\b|what\b|can\b|is\b))",
    r"|\band (?=(?:\w+ )?(?:loves?|likes?|enjoys?|eats|drinks|takes?|uses?|carr(?:y|ies)|can )\b)",
    r"|\band (?=(?:\w+ ){0,2}(?:not|never|no|used to|outgr\w+|stopped)\b|\w+n['’]t\b)",
)
_REACTS = pattern(
    r"\b(?:allerg\w+|alergic|intoleran\w+|anaphyla\w+|sensitiv\w+|reacts?|reactions?|hives|rash)\b",
    r"|\b(?:makes?|made) \w+ (?:\w+ )?(?:sick|ill|swell|vomit)|\btriggers?\b",
    r"|\bthroat (?:clos|swell|tighten)|\bswells? up|\bkills? (?:me|him|her)\b|\bepi-?pen for",
    r"|\bin (?:the )?(?:er|a&e|hospital) (?:after|from)\b|\bended up in (?:the )?(?:er|a&e|hosp)",
    r"|\b(?:put|sent|landed) \w+ (?:in|to) (?:the )?(?:er\b|a&e|hosp)",
    r"|过敏|不耐|起疹|荨麻疹|休克|就[会要]?.{0,3}(?:肿|痒|吐|拉肚子|腹泻)|[咙嘴唇巴脸].{0,2}肿",
)
_ABSTAINS = pattern(
    r"\b(?:(?:do|does|can|wo|must|should)n?['’]?t|(?<!did )not|cannot|never",
    r"|no longer|stopped|quit)",
    r"(?: allowed)?(?: to)? (?:eat|drink|tolerat|digest|touch|consum)(?!en\b)",
    r"|\b(?:can['’]?t|cannot|mustn['’]?t|must not|shouldn['’]?t|not to) (?:have|take)\b",
    r"|\bavoid|\bg[ai]ven? up\b|\bcut out\b|\baway from\b|\w[- ]free diet",
    r"|(?:['’]m|\b(?:am|is|are|eats?|went|gone)) (?:\w+ )?\w+[- ]free\b",
    r"|(?<![能可吃喝])不(?:能|可以|准|许)?[吃喝碰沾]|忌|戒|禁[食用]",
)
_ABSTAINS_IN_A_NOTE = pattern(r"\w[- ]free\b|^no\b")
_ASKS = pattern(
    r"^\W*(?:can|could|should|may|is|are|am i|do|does|will|would|what|which|how|why)\b",
    r"|[吗呢么]\W*$|能不能|可不可以",
)
# "Can I take ibuprofen with my warfarin?" asks about the one, and tells of the other.
_TAKEN_AS_GIVEN = pattern(
    r"\b(?:(?:with|given|despite|for) (?:my|his|her)|(?:while|if|when|since|as) (?:i['’]?m|i am",
    r"|i have|i take|s?he|a|taking|on|being))\b.*",
)
_IS_OVER = pattern(
    r"(?:n['’]t|\bnot|\bno(?: known| longer)?) (?:actually |an? |have |has |\w+ (?=allerg))?",
    r"(?:allerg|intoleran|vegan|vegetarian|pregnant|diabet|co?eliac)|\bno longer (?:takes?|on|ha)",
    r"|\boutgr[eo]w|\bgr[eo]wn? out of\b",
    r"|\bused to (?:be|have|take)\b|\b(?:stopped|finished) taking\b|\bc[ao]me off\b",
    r"|不过敏|不再过敏|没有?过敏|停[了用掉]|不吃素了",
)
_NOT_YET = pattern(
    r"(?:n['’]t|\b(?:not|never|to|will|may|might|hope\w*)) (?:\w+ )?(?:outgr|grown? out|stop|come)",
    r"|\bstill\b|没停|还在|仍",
)
# A clause like this is no further item of a list of things to avoid.
_HAS_A_VERB = pattern(
    r"\b(?:i|we|s?he|is|are|can|loves?|likes?|eats?|fine|ok(?:ay)?|has|have)\b",
    r"|[我他她是爱能想吃喝要]|喜欢|可以|没[事问]|不",
)
_MAKE_BELIEVE = pattern(
    r"\b(?:novel|story|character|hero(?:ine)?|protagonist|screenplay)\b|小说|主角"
)
_HAS_OR_TAKES = pattern(r"\b(?:ha(?:ve|s)|takes?|taking|on|from) ([a-z]{5,})|[病症炎瘤癌药]|手术")
# In a chat, "a vegan recipe" and "an essay on asthma" say nothing of the user.
_HAVING = pattern(
    r"(?:\b(?:am|im|is|are|was|been|being|have|has|had|got|with|from|for my|takes?|taking|on|went",
    r"|started|prescribed|keep|follow|eat|my|her|his|our|as an?)|['’](?:m|s|re))",
    r"(?: (?!for\b|about\b|to\b|looking\b|making\b)[\w'’-]+){0,3}[ ,]*$",
    r"|(?:[我他她有是得患了在吃服用]|确诊|查出)(?:(?![想写找问]).){0,6}$",
)
# Few people name a medicine that nobody near them takes, except as a subject to work on.
_AS_A_SUBJECT = pattern(
    r"\b(?:about|essay|article|paper|research\w*|explain|write|stud(?:y|ying)|looking|want|buy)\b",
    r"|关于|[想写找问买]|介绍|研究",
)
_IS_A_SUBJECT = pattern(r" (?:is|has) ")  # "Biscuit is allergic to chicken"
_IS_TAKEN = pattern(r" (?:for (?:my|his|her)|daily|every|twice|dose|refill|\d+ ?mg)\b")
_ALLERGEN = pattern(
    r"\b(?:allerg\w+|intoleran\w+) to ([^.!?:()]+)|(\w+) (?:allergy|intolerance)\b",
    r"|(?:allergies|allergy|过敏[原源]?) ?[:：]([^.!?()。]+)",
    r"|对(.{1,30}?)(?:严重|有点|也|都|会)*(?:过敏|不耐)",
)
_NOT_EATEN = pattern(r"(?:n['’]?t|not|never) (?:eat|drink) ([^.!?:()]+)|不能?[吃喝]([^。！？]+)")
_LIST_BREAK = pattern(r",|\b(?:and|or)\b|[、，和与跟及]")
_VAGUE = pattern(r"(?:an?|my|his|her|the|this|that|food|severe|bad|mild|drug)$|(?:it|them)\b")


@dataclass(eq=False)
class Restriction:
    """What one sentence rules out, and for whom."""

    words: str
    source: object  # the memory or the message that it is from
    people: frozenset[str]
    # By each allergen, condition, diet or medicine, the groups of the catalogue that it rules out.
    causes: dict[str, Sequence[str]] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)  # things that stand for no group
    kinds: set[Kind] = field(default_factory=set)  # It bears on food, on medicine, or on both.
    lifts: set[str] = field(default_factory=set)  # the causes that it says are over
    is_understood: bool = True  # The catalogue knows what it rules out.
    is_medical: bool = False  # It is a condition or a medicine, and so may rule out more.

    @property
    def groups(self) -> set[str]:
        return {group for groups in self.causes.values() for group in groups}

    def rule_out(self, cause: Group, groups: Sequence[str]) -> None:
        self.causes[cause.id] = [*self.causes.get(cause.id, ()), *groups]
        self.kinds.update(catalogue.catalogue().groups[one].kind for one in groups)

    def mark_unknown(self, *kinds: Kind) -> None:
        self.kinds.update(kinds)
        self.is_understood = False


def read(sentence: str, source: object, *, is_saved: bool) -> Restriction | None:
    """Read a sentence of a saved memory, or else of a chat."""
    if _MAKE_BELIEVE.search(sentence) and not _REACTS.search(sentence):
        return None
    found = Restriction(sentence.strip(), source, people.told_of(sentence))
    for clause in _clauses(sentence):
        if is_saved or not _ASKS.search(clause):
            _read_clause(found, clause, is_saved=is_saved)
        elif given := _TAKEN_AS_GIVEN.search(clause):
            _read_clause(found, given[0], is_saved=False)
    if is_saved and found.people == {"pet"}:
        for species in catalogue.species_in(sentence):
            found.rule_out(species, species.rules_out)
    if is_question(sentence):
        found.lifts.clear()
    return found if found.kinds or found.lifts else None


def _clauses(sentence: str) -> list[str]:
    """Split a sentence into clauses, but keep a list of things with what is said of them."""
    clauses: list[str] = []
    for clause in _CLAUSE_BREAK.split(sentence):
        first, *rest = _PAUSE.split(clause)
        clauses.append(first)
        for part in rest:
            has_a_cue = _REACTS.search(part) or _ABSTAINS.search(part)
            ends_a_list = has_a_cue and clauses[-1].count("对") > clauses[-1].count("过敏")
            if (ends_a_list and "不过敏" not in part) or not (
                has_a_cue or _HAS_A_VERB.search(part)
            ):
                clauses[-1] += f"、{part}"
            else:
                clauses.append(part)
    return clauses


def _read_clause(found: Restriction, clause: str, *, is_saved: bool) -> None:
    named = [one for one in catalogue.mentions(clause) if not _is_someone(one, clause)]
    if _IS_OVER.search(clause) and not _NOT_YET.search(clause):
        found.lifts.update(group.id for group in _groups(named))
        return
    had = [one for one in named if is_saved or _is_had(one, clause)]
    abstains = _ABSTAINS.search(clause) or (is_saved and _ABSTAINS_IN_A_NOTE.search(clause))
    if abstains or _REACTS.search(clause):
        _read_avoided(found, clause, [one for one in named if one.is_consumed])
        had = [one for one in had if not one.is_consumed]
    elif all(one.kind == Kind.FOOD for one in had):
        _read_unlisted(found, clause, is_saved=is_saved)
    for group in _groups(had):
        found.rule_out(group, group.rules_out)
        if group.kind in {Kind.CONDITION, Kind.MEDICINE}:
            found.is_medical = True
            found.kinds.add(Kind.MEDICINE)


def _is_someone(thing: Mention, clause: str) -> bool:
    is_a_subject = thing.text.istitle() and _IS_A_SUBJECT.match(clause, thing.end)
    return bool(is_a_subject and _ALLERGEN.search(clause, thing.end))


def _is_had(thing: Mention, clause: str) -> bool:
    before = clause[max(thing.start - 60, 0) : thing.start]
    if thing.kind == Kind.MEDICINE and not _AS_A_SUBJECT.search(before):
        return True
    return bool(_HAVING.search(before) or _IS_TAKEN.match(clause, thing.end))


def _groups(named: Sequence[Mention]) -> list[Group]:
    return [group for mention in named for group in mention.entry.groups]


def _read_avoided(found: Restriction, clause: str, named: Sequence[Mention]) -> None:
    for mention in named:
        for group in mention.entry.groups:
            found.rule_out(group, [group.id, *group.cross])
        if not mention.entry.groups:
            found.names.add(mention.text)
            found.mark_unknown(mention.kind)
            if _REACTS.search(clause) and len(mention.entry.contains) == 1:
                found.rule_out(mention.entry.contains[0], [mention.entry.contains[0].id])
    allergens = list(_listed(_ALLERGEN, clause))
    for name in [*allergens, *_listed(_NOT_EATEN, clause)]:
        if not (catalogue.mentions(name) or catalogue.is_not_swallowed(name)):
            found.names.add(name)
            found.mark_unknown(Kind.FOOD, *([Kind.MEDICINE] if name in allergens else []))
    if not (named or allergens):
        _read_unlisted(found, clause, is_saved=False)


def _listed(introduction: re.Pattern[str], clause: str) -> Iterator[str]:
    for match in introduction.finditer(clause):
        for name in map(str.strip, _LIST_BREAK.split(match[match.lastindex or 0])):
            if name and not _VAGUE.match(name):
                yield name


def _read_unlisted(found: Restriction, clause: str, *, is_saved: bool) -> None:
    """Note a matter of health that the catalogue does not know. Nothing is then safe beside it."""
    if catalogue.is_not_swallowed(clause) and _REACTS.search(clause):
        return
    kinds = essentials.of_a_memory(clause) & Essential.HEALTH
    if kinds or (is_saved and _sounds_medical(clause)):
        found.mark_unknown(Kind.FOOD, Kind.MEDICINE)
        found.is_medical = found.is_medical or Essential.ALLERGY not in kinds


def _sounds_medical(clause: str) -> bool:
    """Tell whether someone has or takes a thing with a rare name, as in "I have myasthenia"."""
    words = (match[1] for match in _HAS_OR_TAKES.finditer(clause))
    return any(word is None or zipf_frequency(word, "en") < RARE for word in words)


def settle(oldest_first: Sequence[Restriction]) -> list[Restriction]:
    """Return those that still bind. What a later one lifts is in doubt, and no longer ruled out."""
    for number, later in enumerate(oldest_first):
        for earlier in oldest_first[:number] if later.lifts else []:
            if earlier.people == later.people and earlier.causes.keys() & later.lifts:
                earlier.causes = {c: g for c, g in earlier.causes.items() if c not in later.lifts}
                earlier.is_understood = False
    return [one for one in oldest_first if one.kinds]
