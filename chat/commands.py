"""Recognises "remember …" and "forget …" in a user's own words, with no model.

A command has to open the message, or stand in its first line before any colon or quotation
mark. What comes later may have been pasted, and pasted text gives no orders.
"""

import re
from dataclasses import dataclass

from memories.search.passages import is_question


@dataclass(frozen=True)
class Remember:
    content: str  # empty for a bare "remember that"


@dataclass(frozen=True)
class Forget:
    subject: str  # empty for a bare "forget that"


_LEAD = (
    r"(?:(?:hi|hello|hey|ok(?:ay)?|oh|so|and|also|now|just|btw|by the way|thanks|please|pls"
    r"|actually|always|from now on|for the future|i(?:['’]d like| want| need) you to"
    r"|(?P<polite>(?:can|could|would|will) you))\b[ ,.!]*"
    r"|(?:你好|好的|对了|另外|还有|请你?|麻烦你?|帮我|给我|你要|一定要)[，,。！ ]*){0,5}"
)
_REMEMBER = re.compile(
    _LEAD + r"(?:(?:remember|memori[sz]e|keep in mind|bear in mind|(?:don['’]?t|do not) forget"
    r"|make a note(?: of)?|(?:save|add)(?: this)? to (?:your )?memory)(?![\w'’/-]|\.\w)"
    r"|记住(?![了吗没])|记下来?(?![了吗没])|记一下|(?:别|不要)忘[了记]|(?:(?<=请)|(?<=要))记得)",
    re.IGNORECASE,
)
_FORGET = re.compile(
    _LEAD + r"(?:(?:forget|stop remembering|(?:delete|remove|erase) (?:the|your|my) memor(?:y|ies))"
    r"(?![\w'’/-])(?: (?:about|of|that\b(?= \w)|what i (?:said|told you) about))*"
    r"|忘掉|忘记(?!了)|(?:(?<=请)|(?<=帮我))忘了|删[除掉](?=.{0,60}记忆))",
    re.IGNORECASE,
)
_TRAILING_REMEMBER = re.compile(
    r"(?:[.!,;]\s+(?:so |and )?(?:please )?(?:remember (?:that|this|it)|keep (?:that|this) in mind)"
    r"(?:,? please| for (?:later|me|next time))?"
    r"|[，。,！]\s*(?:请你?|帮我)?记(?:住|一下|下来)[哦啊吧]?)"
    r"[.!。！]*$",
    re.IGNORECASE,
)
_CONNECTIVE = re.compile(
    r"[\s,，]*(?:please[ ,]+|for (?:later|me|next time|the future)[ ,]*)?"
    r"(?:(?:this|that|the following|这个|这点|一下)\s*(?=[:：,，\n]|[—–-] )|that\b(?!['’]))?"
    r"(?:[ \t]*(?:[:：,，—–]|- ))?\s*",
    re.IGNORECASE,
)
_BARE = re.compile(
    r"(?:this|that|it|这个|这点|这些|它)?(?:,? please| for (?:later|me|next time))?[.!?。！？]*",
    re.IGNORECASE,
)
# "Remember when we…" reminisces, and "Remember me?" asks.
_REMINISCING = re.compile(
    r" (?:when|how|what|where|who|why|if|whether|(?:the|that) time)\b(?![^.?!]*,)", re.IGNORECASE
)
_GIVING_UP = re.compile(r"(?:it|this|吧|它吧?)(?:\W|$)|that[,;]", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_PASTE_MARK = re.compile(r"[:：\"“「『`>\n]|(?<!\w)['‘]")
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|we|our)\b|我", re.IGNORECASE)
LONGEST_PREAMBLE = 300


def parse(message: str) -> Remember | Forget | None:
    message = message.strip()
    if match := _REMEMBER.match(message):
        return _remember(message, match)
    if match := _FORGET.match(message):
        return _forget(message[match.end() :], polite=bool(match["polite"]))
    own_words = _PASTE_MARK.split(message[:LONGEST_PREAMBLE], maxsplit=1)[0]
    if own_words == message and (match := _TRAILING_REMEMBER.search(message)):
        return Remember(message[: match.start()])
    for boundary in _SENTENCE_END.finditer(own_words):
        rest = message[boundary.end() :]
        # In mid-message it takes an "I" or "my" to tell a request from a quoted notice.
        if (match := _REMEMBER.match(rest)) and _FIRST_PERSON.search(own_words[boundary.end() :]):
            return _remember(rest, match)
    return None


def _remember(message: str, cue: re.Match[str]) -> Remember | None:
    rest = message[cue.end() :]
    if _BARE.fullmatch(rest.strip()):
        return None if _asks(rest) and not cue["polite"] else Remember("")
    if _REMINISCING.match(rest):
        return None
    connective = _CONNECTIVE.match(rest)
    content = rest[connective.end() :] if connective else rest
    first = _SENTENCE_END.split(content, maxsplit=1)[0]
    is_a_clause = re.match(r" (?:that|to|i)\b|[^?]* (?:is|are) \w", rest, re.IGNORECASE)
    introduced = connective and re.search("[:：]", connective[0])
    unmarked_question = cue["polite"] and not is_a_clause
    if (_asks(first) or unmarked_question) and not introduced and "\n" not in first:
        # "Could you remember that I am vegan?" is a request all the same.
        if not (cue["polite"] and is_a_clause):
            return _before_a_question(first)
        return Remember(first.rstrip("?"))
    return Remember(content if introduced or "\n" in content else _without_questions(content))


def _asks(sentence: str) -> bool:
    return is_question(sentence) or sentence.endswith(("吗", "怎么办"))


def _before_a_question(sentence: str) -> Remember | None:
    """ "…I am vegan, so what can I cook?" states something before it asks."""
    clauses = re.split(r", (?=(?:so |and )?(?:what|how|which|can|could)\b)|，", sentence)
    statement = "，".join(clauses[:-1])
    return Remember(statement) if _FIRST_PERSON.search(statement) else None


def _without_questions(content: str) -> str:
    """A question that follows the fact is for the assistant, not for memory."""
    ends = [0, *(boundary.end() for boundary in _SENTENCE_END.finditer(content)), len(content)]
    while len(ends) > 2 and (
        not (last := content[ends[-2] : ends[-1]].strip()) or is_question(last)
    ):
        ends.pop()
    return content[: ends[-1]].strip()


def _forget(rest: str, *, polite: bool) -> Forget | None:
    subject = rest.strip(" :：,，")
    if _asks(subject) and not polite:
        return None
    if _GIVING_UP.match(subject) and len(_SENTENCE_END.split(subject)[0].split(",")[0]) <= 5:
        return None  # "Forget it" changes the subject
    return Forget("" if _BARE.fullmatch(subject) else subject)
