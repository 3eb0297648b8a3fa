"""Recognises "remember …" and "forget …" in a user's own words, with no model.

A command has to open the message, close a statement about oneself, or stand in the first line
before any colon or quotation mark. Anything else may have been pasted, and gives no orders.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Remember:
    content: str  # empty for a bare "remember that"


@dataclass(frozen=True)
class Forget:
    subject: str  # empty for a bare "forget that"


def _pattern(*parts: str) -> re.Pattern[str]:
    return re.compile("".join(parts), re.IGNORECASE)


_LEAD = (
    r"(?:(?:hi|hello|hey|ok(?:ay)?|oh|so|and|also|now|just|btw|by the way|thanks|please|pls"
    r"|actually|always|from now on|for the future|i(?:['’]d like| want| need) you to"
    r"|you (?:should|must|need to)|(?P<polite>(?:can|could|would|will) you))\b[ ,.!]*"
    r"|(?:你好|好的|对了|另外|还有|[请請]|麻烦|[帮幫给]我|我希望|一定要|要|你|(?P<polite_zh>能|可以))"
    r"[，,。！ ]*){0,5}"
)
_END_OF_WORD = r"(?![\w'’/-]|\.\w)"
_REMEMBER = _pattern(
    _LEAD,
    r"(?:(?:(?P<firm>remember|memori[sz]e|(?:save|add)(?: this)? to (?:your )?memory)",
    r"|(?:keep|bear) in mind|(?:don['’]?t|do not) forget|make a note(?= that|:)|make a note of)",
    _END_OF_WORD,
    r"|[记記](?:住|下来?|一下)(?:[了哦啊](?=[，,：:]))?(?![了吗没])|(?:别|不要)忘[了记]|(?<=[请要])记得)",
)
_CLOSING_REMEMBER = _pattern(
    r"(?:(?:(?<=[.!])|[,;]|\n)\s*(?:so |and )?(?:please )?",
    r"(?:(?:remember|don['’]?t forget) (?:that|this|it)|keep (?:that|this) in mind)",
    r"(?:,? please| for (?:later|me|next time))?",
    r"|[，。,！\n]\s*(?:[请請]你?|帮我)?[记記](?:住|一下|下来)(?:这一?点|这个)?[哦啊吧]?)[.!。！]*$",
)
_FORGET = _pattern(
    _LEAD,
    r"(?:(?:forget|stop remembering",
    r"|(?:delete|remove|erase) (?:the|your|my) memor(?:y|ies)(?= (?:about|of|that)\b)",
    r"|(?:delete|remove|erase) (?:what(?:ever)?|everything|all|anything) you(?:['’]ve)?",
    r" (?:have|know|remember|got|saved)(?: on\b|(?= about\b)))",
    _END_OF_WORD,
    r"(?: (?:about|of|that\b(?= \w)|what i (?:said|told you) about))*",
    r"|忘掉|(?<=[请請我])忘[记記了]|忘[记記了](?=.*(?:吧|[^了。！])[。！]?$)(?=我|关于)",
    r"|删[除掉](?=.{0,60}记忆)|把(?=.{1,60}忘[掉了记]吧?[。！]?$))",
)
_CONNECTIVE = _pattern(
    r"[\s,，]*(?:please[ ,]+|for (?:later|me|next time|the future)[ ,]*)?",
    r"(?:(?:this|that|the following|这个|这一?点|一下)\s*(?=[:：,，\n]|[—–-] )|that\b(?!['’]))?",
    r"(?:[ \t]*(?:[:：,，—–]|- ))?\s*",
)
# It points at something, and says nothing itself: "remember all of this, thanks".
_BARE = _pattern(
    r"(?:all (?:of )?)?(?:(?:this|that|these|those)(?: \w+)?|it|the above|everything",
    r"|这个|这一?点|这些|它)?(?:[,.!]? (?:please|thanks|thank you|for (?:later|me|next time)))*",
    r"[.!?。！？]*",
)
# "Remember when we…" reminisces; "Remember where I parked: level 3" goes on to tell.
_REMINISCING = _pattern(
    r" (?:me\b|(?:when|how|what|which|where|who|why|if|whether|(?:the|that) time)\b",
    r"(?![^.?!]*(?::|\bi mean\b))(?!(?<=when)[^.?!]*,))",
)
# What has a name, and is then asked about as "it", may be a title that begins with the verb.
_A_NAMED_THING = re.compile(r" (?:the )?[A-Z][^.?]*\. .*\bit\b[^.]*\?")
_A_CLAUSE = _pattern(r"(?: that\b| i\b|:|[^?]* (?:is|are|am) \w)")
_THE_TASK_AT_HAND = _pattern(r"\b(?:it|this|here)\b")
_AND_THEN = r"(?:(?:also|now|then|and|so|please),? )*"
_A_TASK = _pattern(
    rf"{_AND_THEN}(?:plan|write|give|tell|show|suggest|recommend|help",
    r"|explain|find|list|draft|create|make me)\b",
    r"|(?:然后|现在|请|再)?(?:帮我|给我|推荐)",
)
_A_REQUEST = _pattern(_A_TASK.pattern, rf"|{_AND_THEN}(?:thanks|thank you)\b")
_A_QUESTION = _pattern(r"(?:[?？]|吗。?)$|^[^我]*(?:怎么|什么|如何)")
_GIVING_UP = _pattern(r"(?:it|this|它?吧|它)(?:\W|$)|[^.]*[,;] (?:just|let|and|now|instead)\b")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_CLAUSE_END = re.compile(r"(?<=[.!?,;]) |(?<=[。！？，；\n])| (?=and )")
_ASKING = _pattern(r"(?:(?:and|so) )?(?:what|how|which|why|when|where|who)\b")
_PASTE_MARK = re.compile(r"[:：\"“「『`>\n]|(?<!\w)['‘]")
_FIRST_PERSON = _pattern(r"\b(?:i|my|me|we|our)\b|我")
LONGEST_PREAMBLE = 300


def parse(message: str) -> Remember | Forget | None:
    message = message.strip()
    if cue := _REMEMBER.match(message):
        return _remember(message[cue.end() :], cue)
    if cue := _FORGET.match(message):
        return _forget(message[cue.end() :], cue)
    if len(message) <= LONGEST_PREAMBLE and (cue := _CLOSING_REMEMBER.search(message)):
        statement = message[: cue.start()].strip()
        about_oneself = _FIRST_PERSON.match(statement) and "\n" not in statement
        if about_oneself or not _PASTE_MARK.search(statement):
            return Remember(statement)
    own_words = _PASTE_MARK.split(message[:LONGEST_PREAMBLE], maxsplit=1)[0]
    for boundary in _SENTENCE_END.finditer(own_words):
        # In mid-message it takes an "I" or "my" to tell a request from a quoted notice.
        rest = message[boundary.end() :]
        if (cue := _REMEMBER.match(rest)) and _FIRST_PERSON.search(own_words[boundary.end() :]):
            return _remember(rest[cue.end() :], cue)
    return None


def _is_polite(cue: re.Match[str]) -> bool:
    return bool(cue["polite"] or cue["polite_zh"])


def _remember(rest: str, cue: re.Match[str]) -> Remember | None:
    if reference_in(pointed := rest.strip(" :：,，?？")):
        return Remember(pointed)
    if _BARE.fullmatch(rest.strip()):
        if _A_QUESTION.search(rest) and not _is_polite(cue):
            return None
        return Remember("")
    may_be_a_title = _A_NAMED_THING.match(rest) and not _FIRST_PERSON.search(rest)
    if _REMINISCING.match(rest) or may_be_a_title:
        return None
    is_a_clause = bool(_A_CLAUSE.match(rest) or cue["polite_zh"])
    # "Don't forget the tests" and "keep in mind I want it short" are about today's work.
    is_soft = not cue["firm"] and cue[0].isascii()
    if is_soft and (not is_a_clause or _THE_TASK_AT_HAND.search(rest)):
        return None
    connective = _CONNECTIVE.match(rest)
    content = rest[connective.end() :] if connective else rest
    if "\n" in content or (connective and re.search("[:：]", connective[0])):
        return Remember(content)  # it was introduced, so all of it is meant
    first = _SENTENCE_END.split(content, maxsplit=1)[0]
    if _BARE.fullmatch(first):
        return Remember("")
    if _is_polite(cue) and (is_a_clause or rest.startswith(" to ")):
        return Remember(first.rstrip("?？吗"))  # "Could you remember that I am vegan?"
    if _is_polite(cue) or _A_QUESTION.search(first):
        return _before_a_question(first)
    return Remember(_without_requests(content))


def _before_a_question(sentence: str) -> Remember | None:
    """Pick out what is stated before a question, as in "I am vegan, so what can I cook?"."""
    clauses = re.split(r"(, (?=(?:so |and )?(?:what|how|which|can|could)\b)|，)", sentence)
    statement = "".join(clauses[:-2])
    if _FIRST_PERSON.search(statement):
        return Remember(statement)
    return None


def _without_requests(content: str) -> str:
    """Cut off the questions and requests that follow a fact. They are not for memory."""
    starts = [boundary.end() for boundary in _SENTENCE_END.finditer(content)]
    for start in reversed(starts):
        last = content[start:].strip()
        if last and not (last.endswith(("?", "？")) or _A_REQUEST.match(last)):
            break
        content = content[:start]
    return content.strip()


def asks_for_more(message: str) -> bool:
    """Tell whether a message of several clauses may hold a question or a task in one of them."""
    clauses = list(filter(None, map(str.strip, _CLAUSE_END.split(message))))
    asks = (_A_QUESTION.search(one) or _A_TASK.match(one) or _ASKING.match(one) for one in clauses)
    return len(clauses) > 1 and any(asks)


def _forget(rest: str, cue: re.Match[str]) -> Forget | None:
    subject = re.sub(r"(?:忘[掉了记])?吧?[。！]?$", "", rest.strip(" :：,，"))
    if _GIVING_UP.match(rest.strip()) or (_A_QUESTION.search(subject) and not _is_polite(cue)):
        return None
    return Forget("" if re.fullmatch(r"(?:that|这个)?[.!?]*", subject, re.IGNORECASE) else subject)


@dataclass(frozen=True)
class Reference:
    """What "remember the steps above as our release procedure" asks for."""

    wants_steps: bool
    name: str


_STEPS = r"(?P<steps>steps|procedure|process|instructions|checklist|list|步骤|流程|清单)"
_REFERENCE = _pattern(
    r"(?:(?:all )?(?P<pointer>the above|these|those|this|that|your(?: last| previous)?)?",
    r" ?(?:the )?|把?(?P<pointer_zh>上面|以上|上述|刚才|这些|这个)(?:说)?的?(?:这些|这个)?)",
    rf"(?:{_STEPS}|answer|reply|recipe|plan|solution|fix|commands?|回答|方案|内容|做法|命令)",
    r"(?P<above> above| you (?:just )?(?:gave|wrote|listed)(?: me)?)?",
    r"(?:[,，]? ?(?:as |for |作为|当作|当成)(?P<name>[^\n:：]{1,80}?))?[.!。！]*",
)


def reference_in(content: str) -> Reference | None:
    """Tell whether what is to be remembered only points at an earlier message."""
    found = _REFERENCE.fullmatch(content.strip())
    if not (found and (found["pointer"] or found["pointer_zh"] or found["above"])):
        return None
    return Reference(bool(found["steps"]), found["name"] or "")
