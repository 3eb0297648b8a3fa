"""Recognises "stop mentioning …" with no model. A model with tools takes any other wording.

A bare "don't mention my kids" is about the task at hand, and mutes nothing.
"""

import re

from memories.language import cues

_NAME = r"(?:my )?\w+(?: (?-i:[A-Z])\w+)?"
_REQUEST = cues.pattern(
    r"(?:(?:please|pls|ok(?:ay)?|and|also|can you|could you)[ ,]+)*",
    r"(?:stop (?:mentioning|bringing up|talking about)",
    r"|(?:don['’]?t|do not|never) (?:mention|bring up|talk about)(?=[^,.!?]* (?:again|any ?more)))",
    rf" (?P<names>{_NAME}(?: (?:and|or) {_NAME})?)",
    r"(?: (?:any ?more|ever|again|please|to me))*\s*(?:[,.!?;\n]|$)",
    r"|(?:请|以后)*(?:别|不要)再(?:跟我|和我)?提(?![醒供交示问高出])[起到]?",
    r"(?P<name_zh>\w{1,12}?)了?(?:[，。！,!\n]|$)",
)
PRONOUN = re.compile("her|him|[他她]", re.IGNORECASE)


def names_in(message: str) -> list[str]:
    """List whom or what the message asks not to have mentioned."""
    found = _REQUEST.match(message.strip())
    return re.split(" (?:and|or) ", found["names"] or found["name_zh"]) if found else []
