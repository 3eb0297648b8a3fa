"""Follows a user who goes back on what they said earlier in a chat: "Actually, gRPC"."""

import re
from collections.abc import Sequence
from dataclasses import replace

from accounts.common.phrases import Phrase
from chat.learning.candidates import Candidate, Findings
from chat.learning.excerpts import Line
from memories.language import cues, rivals
from memories.language.claims import Sort, is_name, keys, sort_of, tokens
from memories.language.comparison import may_conflict
from memories.language.cues import pattern
from memories.models import Belonging, Kind, Memory, Status

LOOK_BACK = 6  # statements

_CHOICE = pattern(
    r"(?:(?:let['’]?s|we['’]ll|we will|i['’]ll|we should|we['’]re) )?(?:use |using |go with ",
    r"|going with |do |make (?:it|that) |switch to |it['’]s |我们|还是|改?用|换成",
    r"|选)* ?(?P<value>[^,，]{1,30}?) ?(?:instead|\bthen|after all|,? please|吧|好了|了)?[.!。！]*",
)
_REASON = pattern(r",? (?:because|since|as it)\b.*|，?因为.*")


def apply(
    findings: Findings,
    learned: Sequence[Memory],
    line: Line,
    text: str,
    candidate: Candidate | None,
) -> Candidate | None:
    """Drop from `findings` what this statement takes back. Returns what to keep of it."""
    said: list[Candidate | Memory] = [*learned, *findings.candidates]
    earlier = [one for one in said[-LOOK_BACK:][::-1] if one not in findings.retracted]
    cue = cues.CORRECTION.match(text)
    rest = text[cue.end() :] if cue else text
    choice = _CHOICE.fullmatch(rest)
    if choice and (cue or re.search(r"\binstead\b", text)) and len(choice["value"].split()) <= 3:
        for finder in (_rival_in, _like_value_in):
            for one in earlier:
                if old := finder(one, choice["value"]):
                    _retract(findings, one)
                    content = _REASON.sub("", one.content).replace(old, choice["value"], 1)
                    return replace(_as_candidate(one, line), content=content, quote=text)
    for one in earlier:
        if candidate and cue and may_conflict(one.content, rest):
            _retract(findings, one)
            break
    return candidate


def _rival_in(one: Candidate | Memory, value: str) -> str:
    categories = rivals.named_in(value).keys()
    words: list[str] = re.findall(r"[A-Za-z][\w.+#-]*(?<!\.)", _REASON.sub("", one.content))
    found = [word for word in words if rivals.named_in(word).keys() & categories]
    if len(found) == 1 and keys(found[0]) != keys(value):
        return found[0]
    return ""


def _like_value_in(one: Candidate | Memory, value: str) -> str:
    """Return the statement's only name, number or day, if the new value is of the same sort."""
    sort = sort_of(value)
    if sort == Sort.OTHER or (sort == Sort.NAME and one.kind != Kind.DECISION):
        return ""
    if rivals.named_in(value) and rivals.named_in(one.content):
        return ""  # both are known, and are no rivals
    if not all(sort_of(word) == sort or is_name(word) for word in tokens(value)):
        return ""
    found = [word for word in tokens(_REASON.sub("", one.content))[1:] if sort_of(word) == sort]
    if len(found) == 1 and keys(found[0]) != keys(value):
        return found[0]
    return ""


def _retract(findings: Findings, one: Candidate | Memory) -> None:
    """Take back what is not yet in use. About a memory that is, Review will ask."""
    if not isinstance(one, Memory):
        findings.candidates.remove(one)
    elif one.status == Status.PROPOSED:
        findings.retracted.append(one)


def _as_candidate(one: Candidate | Memory, line: Line) -> Candidate:
    return Candidate(
        one.content,
        one.quote,
        line.message,
        Kind(one.kind),
        one.topic,
        Belonging(one.scope or Belonging.PERSONAL),
        one.confidence,
        Phrase("why.corrected", "You corrected what you had said earlier in the chat."),
    )
