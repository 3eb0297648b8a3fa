"""Finds the steps of a procedure in a message."""

import re

_NUMBERED = r"[ \t]*(?:\*\*)?(?:\d+[.)、]|Step \d+|第.步)"
_BULLETED = r"[ \t]*[-*•] "
_OWN_WAY = re.compile(
    r"\b(?:our|my)\b.*\b(?:steps|procedure|process|routine|checklist)\b|我们?.*(?:流程|步骤)",
    re.IGNORECASE,
)


def listed_in(text: str) -> str:
    """Return a text from its first step to the end of its last, or "" if it has under two."""
    for marker in (_NUMBERED, _BULLETED):
        # A step goes on through whatever is indented or fenced below it.
        step = rf"^{marker}.*(?:\n+(?:[ \t]+\S.*|```[^`]*```))*"
        steps = list(re.finditer(step, text, re.MULTILINE))
        if len(steps) >= 2:
            return text[steps[0].start() : steps[-1].end()]
    return ""


def is_announced_in(lead: str) -> bool:
    """Tell whether the words before a list call it their writer's way of doing something."""
    return bool(_OWN_WAY.search(lead))
