"""Separates a model's reasoning from its answer, where the server has left the two together."""

import re

_OPENING = re.compile(r"\s*<think(?:ing)?>")
_CLOSING = re.compile(r"</think(?:ing)?>")


def split(text: str) -> tuple[str, str]:
    """Return a text's reasoning and its answer.

    Some templates open the block in the prompt, so that the text holds only its end.
    """
    opening = _OPENING.match(text)
    start = opening.end() if opening else 0
    for closing in _CLOSING.finditer(text, start):
        before = text[start : closing.start()]
        after = text[closing.end() :]
        if opening or _ends_reasoning(before, after):
            more, answer = split(after)  # It reasons again after each call of a tool.
            return before + more, answer.lstrip()
    if opening:
        return text[start:], ""
    return "", text


def _ends_reasoning(before: str, after: str) -> bool:
    """Tell whether a tag that nothing opened ends its line, outside code, as templates have it."""
    in_code = before.count("```") % 2 or _OPENING.search(before)
    in_a_sentence = before.endswith((" ", ":", "："))
    return after.startswith("\n") and not (in_code or in_a_sentence)
