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
        if opening or not _is_a_mention(before, after):
            more, answer = split(after)  # It reasons again after each call of a tool.
            return before + more, answer.lstrip()
    if opening:
        return text[start:], ""
    return "", text


def _is_a_mention(before: str, after: str) -> bool:
    """Tell whether an answer is talking about the tag: in code, in quotes or in mid-sentence."""
    in_code = before.count("```") % 2 or before.rpartition("\n")[2].count("`") % 2
    quoted = before.endswith(('"', "'", "“")) and after.startswith(('"', "'", "”"))
    in_a_sentence = before.endswith(" ") and before[-2:-1].isalnum()
    return bool(in_code or quoted or in_a_sentence or _OPENING.search(before))
