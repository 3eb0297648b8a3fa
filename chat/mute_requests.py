"""Recognises "stop mentioning …" with no model. A model with tools takes any other wording."""

import re

from memories.language import cues

_REQUEST = cues.pattern(
    r"(?:(?:please|pls|ok(?:ay)?|and|also|can you|could you)[ ,]+)*",
    r"(?:stop (?:mentioning|bringing up|talking about)|(?:don['’]?t|do not|never) (?:mention",
    r"|bring up|talk about)) (?P<name>(?:my )?\w+(?: (?-i:[A-Z])\w+)?)",
    r"(?: (?:any ?more|again|please|to me))*\s*(?:[,.!?;\n]|$)",
    r"|(?:请|以后)*(?:别|不要)再?(?:跟我|和我)?提起?(?P<name_zh>\w{1,6}?)了?(?:[，。！,!\n]|$)",
)
PRONOUN = re.compile("her|him|them|[他她]们?", re.IGNORECASE)


def name_in(message: str) -> str:
    """Return whom or what the message asks not to have mentioned, or else ""."""
    found = _REQUEST.match(message.strip())
    return (found["name"] or found["name_zh"]) if found else ""
