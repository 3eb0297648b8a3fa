"""Reads "remind me on Friday at 3 to …", for a model that has no tool for it.

The time must stand beside the request or at its end. The task's own words are never read as one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from chat.reminders import times
from memories.language.cues import pattern

LONGEST = 500  # characters
LONGEST_TIME = 40  # characters

_ASKS = pattern(
    r"(?:\b(?:please|pls|(?:can|could|will|would) you)[ ,]+)*",
    r"\b(?:remind me|(?:set|add|create|make)(?: me)? a reminder|don['’]?t let me forget)\b",
    r"|(?:请|麻烦|记得)*提醒我(?:一下)?",
)
_PROMPT = pattern(r"\b(?:tell|give|send|show) me\b|\bsummari[sz]e\b|告诉我|给我|总结")
_ASIDE = pattern(
    r"(?s)^.*[.!?。！？]\s*|^(?:(?:hey|hi|also|and|oh|ok|okay|so|thanks)\b\W*)+|^(?:另外|还有|对了)\W*"
)
_JOINT = pattern(r"\b(?:to|about|that|of)\b|:(?!\d)")
# "Remind me what we said" and "remind me of the steps" ask for recall.
_QUESTION = pattern(r"^\W*(?:again\W+)?(?:what|who|when|where|why|how|which|whether|if)\b")
_QUESTION_ZH = pattern(r"什么|哪|多少|谁")
_OF_TIME = pattern(
    rf"\b(?:every|each|until|before|{times.WEEKDAY}|tomorrow|tonight|today)\b",
    r"|\b(?:midnight|o'clock|half past)\b",
    r"|\b(?:next|this|an?|\d+) (?:min|hour|day|week|month)",
    r"|\b(?:\d+(?:st|nd|rd|th| ?[ap]m)|\d+:\d\d)\b",
    r"|每[天周月年个]|之前|提前|\d[点号]|[明后]天|周[一二三四五六日末]|小时后|分钟后",
)
_EDGES = pattern(r"^\W+|(?:[\s,.?!。，？！]|\b(?:please|thanks))+$")


@dataclass(frozen=True)
class Request:
    content: str
    when: times.When | None  # if it was understood
    is_a_prompt: bool = False


def read(message: str, now: datetime) -> Request | None:
    """Return None unless a message asks for a reminder, or for an answer at set times."""
    if len(message) > LONGEST:
        return None
    if not (asked := _ASKS.search(message)):
        return _as_a_prompt(message, now)
    lead = _ASIDE.sub("", _ASIDE.sub("", message[: asked.start()]))
    tail = _EDGES.sub("", message[asked.end() :])
    if _QUESTION.match(tail):
        return None
    is_english = asked[0].isascii()
    for phrase, content in (_readings if is_english else _readings_zh)(tail):
        if (
            content
            and not _OF_TIME.search(content)
            and (when := times.read(f"{lead} {phrase}", now))
        ):
            return Request(content, when)
    if is_english:
        joint = _JOINT.search(tail)
        is_a_task = joint is not None and joint[0].lower() == "to"
        is_meant = is_a_task or _OF_TIME.search(lead) or (not lead and _OF_TIME.search(tail))
        return Request(tail, None) if is_meant or "reminder" in asked[0].lower() else None
    return Request(tail, None) if _OF_TIME.search(lead) or not _QUESTION_ZH.search(tail) else None


def _as_a_prompt(message: str, now: datetime) -> Request | None:
    asked = _PROMPT.search(message)
    when = asked and times.read(_ASIDE.sub("", message[: asked.start()]), now)
    return Request(message[asked.start() :], when, True) if asked and when and when.repeat else None


def _readings(tail: str) -> Iterator[tuple[str, str]]:
    """Yield each way to part a time from a task, those with the longest time first."""
    if joint := _JOINT.search(tail):
        before, task = tail[: joint.start()], tail[joint.end() :].strip()
        for gap in re.finditer(r"(?<!\bthe)(?<!\bfor)(?<!\bmy) (?!for\b)", task):
            if len(task) - gap.end() <= LONGEST_TIME:
                yield f"{before} {task[gap.end() :]}", _EDGES.sub("", task[: gap.start()])
        yield before, task


def _readings_zh(tail: str) -> Iterator[tuple[str, str]]:
    for end in range(min(len(tail), LONGEST_TIME), -1, -1):
        if end != 1:  # One character is more likely the start of a word.
            yield tail[:end], _EDGES.sub("", tail[end:])
