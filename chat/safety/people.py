"""Tells whether a request is plainly for someone else than a restriction is. In doubt, no."""

import re

from chat.safety import catalogue

SELF = "self"
ANYONE = "anyone"

_KIN = {
    "son": r"sons?|boys?|儿子",
    "daughter": r"daughters?|girls?|女儿",
    "son daughter": r"kids?|child|children|bab(?:y|ies)|toddlers?|twins|孩子|宝宝|小孩|娃",
    "partner": r"wife|husband|partner|spouse|fianc[eé]e?|(?:boy|girl)friend"
    r"|老婆|老公|妻子|丈夫|爱人|太太|先生|媳妇|[男女]朋友",
    "mother": r"mother|mum|mom|妈|母亲|婆婆",
    "father": r"father|dad|爸|父亲|公公",
    "mother father": r"parents|父母",
    "sibling": r"sisters?|brothers?|哥|姐|弟|妹",
    "grandparent": r"grand(?:ma|pa|mother|father|ad)|granny|gran|nan|奶奶|爷爷|外婆|外公|姥",
    "pet": r"(?<!hot )dogs?|pupp(?:y|ies)|cats?|kittens?|(?<!热)狗|猫"
    r"|犬|柯基|金毛|泰迪|哈士奇|拉布拉多"
    r"|beagle|labrador|retriever|terrier|spaniel|collie|poodle|corgi|dachshund|bulldog|pug|husky",
    "outsider": r"friends?|colleagues?|co-?workers?|neighbou?rs?|boss|guests?|clients?|patients?"
    r"|朋友|同事|邻居|客[户人]|老板",
}
_KIN_WORD = re.compile(
    "|".join(f"(?<![a-z])({words})(?![a-z])" for words in _KIN.values()), re.IGNORECASE
)
_OF_ONESELF = re.compile(r"\b(?:i|im|me|myself|we|both)\b|我(?!的?家?的?#)", re.IGNORECASE)
_CONSUMER_IS_SELF = re.compile(
    r"\b(?:can|could|should|may) i (?:eat|have|take|drink)\b|\bfor (?:me|myself)\b"
    r"|我[^#给做]{0,4}[吃喝服]",
    re.IGNORECASE,
)
_CONSUMER_IS_KIN = re.compile(
    r"\b(?:can|could|should|may) (?:my|the) (?:\S+ ){0,2}# (?:\w+ )?(?:eat|have|take|drink|try)\b"
    r"|\b(?:safe|ok|okay|fine|alright|good) for (?:my|the) (?:\S+ ){0,2}#(?!['’])"
    r"|#+(?:能不?能?|可以|想|要)[吃喝服]",
    re.IGNORECASE,
)
_OWNS_A_PET = re.compile(r"(?:i|we) (?:have|got|own) an? (?:\S+ ){0,4}#|我.?[有养].{0,10}#", re.I)
_VAGUE = re.compile(
    r"\b(?:he|him|she|her|they|them|we|us|our|family|everyone|together|share|sharing|breastfe\w+)\b"
    r"|[他她它]|我们|咱|家人|全家|大家|一起|哺乳|喂奶",
    re.IGNORECASE,
)
_FOR_HIM_OR_HER = re.compile(
    r"\b(?:safe|ok|okay|fine|good)(?: \w+)? for (?:him|her)\W*$"
    r"|\bcan s?he (?:eat|have|take|drink)\b",
    re.IGNORECASE,
)
_TOGETHER = re.compile(r"\b(?:i|we|us|our|both|too|together|shar\w+|breastfe\w+)\b", re.IGNORECASE)
_FEEDS_A_PET = re.compile(
    r"\b(?:can|for|feed|give|ensure) (?:my|our|the) (?:dog|puppy|cat|kitten)\b(?!['’]s)"
    r"|[给喂]我?家?的?[狗猫]",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
_CALLED = re.compile(r"(?:\b(?:called|named) |叫)(\w{2,})")
_OPENS_WITH_KIN = re.compile(r"(?:\w+,? ){0,2}(?:my|our) (?:\S+ ){0,3}#|.{0,4}#", re.IGNORECASE)


def told_of(statement: str) -> frozenset[str]:
    """Return whom a statement about health may be about. A name alone may be the user's own."""
    marked = _KIN_WORD.sub("#", statement.strip())
    if _kin(statement) == {"pet"} and (owns := _OWNS_A_PET.match(marked)):
        marked = f"# {marked[owns.end() :]}"
        if " and " in marked:  # The rest may be about its owner.
            return frozenset({ANYONE})
    if _OF_ONESELF.search(marked):
        return frozenset(_kin(statement) | {SELF})
    return frozenset(_kin(statement) if _OPENS_WITH_KIN.match(marked) else {ANYONE})


def is_for_a_pet(request: str) -> bool:
    return bool(_FEEDS_A_PET.search(request))


def is_for_another(request: str, people: frozenset[str]) -> bool:
    if is_for_a_pet(request):
        return "pet" not in people and ANYONE not in people
    if people == {SELF} and _FOR_HIM_OR_HER.search(request) and not _TOGETHER.search(request):
        return True
    if ANYONE in people or _VAGUE.search(request) or _names(request):
        return False
    asked_for = _kin(request)
    marked = _KIN_WORD.sub("#", request)
    if asked_for and not _CONSUMER_IS_KIN.search(marked):  # They may only be the cook.
        return False
    if _CONSUMER_IS_SELF.search(marked) or (asked_for and _OF_ONESELF.search(marked)):
        asked_for.add(SELF)
    return bool(asked_for) and asked_for.isdisjoint(people)


def is_at_a_distance(request: str, statement: str, people: frozenset[str]) -> bool:
    """Tell whether a statement is of a pet or an outsider whom the request does not bring up."""
    if not people <= {"pet", "outsider"}:
        return False
    names = [*_NAME.findall(statement), *_CALLED.findall(statement)]
    is_named = any(name.casefold() in request.casefold() for name in names)
    may_be_meant = "pet" not in people and _VAGUE.search(request)
    return not (is_named or may_be_meant) and people.isdisjoint(_kin(request))


def _kin(text: str) -> set[str]:
    kinds = list(_KIN)
    found = (kinds[(match.lastindex or 1) - 1] for match in _KIN_WORD.finditer(text))
    return {one for kind in found for one in kind.split()}


def _names(text: str) -> list[str]:
    things = " ".join(mention.text for mention in catalogue.mentions(text))
    return [name for name in _NAME.findall(text) if name not in things]
