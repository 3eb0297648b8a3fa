"""A summary made of the chat's own sentences, which can neither invent nor harden anything."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from chat.learning import own_words
from chat.learning.excerpts import Line
from memories.language import cues
from memories.language.cues import pattern
from memories.llm import tokens
from memories.search.passages import is_question, sentences
from memories.search.terms import terms

USER = "User"
ASSISTANT = "Assistant"
CHOSEN = "Chosen"
SHORT_ANSWER = 12  # tokens
ASSISTANTS_SHARE = 1 / 3
FEWEST_TERMS = 2
REDUNDANT = 0.8  # of a sentence's words are in one already chosen

_DECISION = pattern(
    r"\b(?:decided|agreed|chose|go(?:ing)? with|we['’]ll|i['’]ll|let['’]s|instead|actually",
    r"|recommend)\b|决定|就用|选|改成|建议",
)
_LETTER = re.compile(r"(?<![A-Za-z])[A-F](?![A-Za-z])")
_MARKUP = re.compile(r"```[\s\S]*?(?:```|\Z)|^[ \t]*(?:#+|[-*•|]|\d+\.)[ \t]+|\*\*", re.MULTILINE)
_PLEASANTRY = pattern(
    r"^(?:sure|of course|great|certainly|thanks?|you['’]re welcome|here (?:is|are)|here['’]s",
    r"|let me know|i hope|happy to|glad|got it|noted|好的|当然|谢谢|希望)",
)


@dataclass(frozen=True)
class Point:
    speaker: str
    text: str

    def __str__(self) -> str:
        if self.speaker:
            return f"{self.speaker}: {self.text}"
        return self.text


def summarise(so_far: str, lines: Sequence[Line], room: int) -> str:
    """Pick the weightiest sentences of a summary and the turns since, within `room` tokens."""
    said = [point for pair in zip_longest(lines, lines[1:]) for point in _points(*pair)]
    points = list(dict.fromkeys([*_parsed(so_far), *said]))
    words = {point: set(terms(point.text)) for point in points}
    frequency = Counter(term for found in words.values() for term in found)

    def weight(point: Point) -> float:
        central = sum(math.log(frequency[t]) for t in words[point]) / (len(words[point]) + 3)
        return min(central, 1) + _marks(point) + 3 * (point == points[0])

    chosen: list[Point] = []
    shares = {USER: room, CHOSEN: room, "": room, ASSISTANT: room * ASSISTANTS_SHARE}
    for point in sorted(points, key=weight, reverse=True):
        cost = tokens.count(str(point))
        own = words[point]
        repeats = any(len(own & words[other]) >= REDUNDANT * len(own) for other in chosen)
        if cost <= min(room, shares[point.speaker]) and (_marks(point) > 4 or not repeats):
            chosen.append(point)
            room = room - cost
            shares[point.speaker] = shares[point.speaker] - cost
    return "\n".join(str(point) for point in points if point in chosen)


def _marks(point: Point) -> float:
    """Score a sentence by its reasons, limits and hesitations, which a paraphrase loses first."""
    text = point.text
    found = sum(bool(cue.search(text)) for cue in (cues.REASON, cues.LIMIT, cues.HEDGE, _DECISION))
    if point.speaker == ASSISTANT:
        return found / 4
    if point.speaker == CHOSEN:
        return 8
    tells = cues.FIRST_PERSON.search(text) and not is_question(text)
    specific = re.search(r"\d|(?<=[a-z] )[A-Z]\w", text)
    return 1.5 + 3 * min(found, 2) + bool(tells) + bool(specific) / 2


def _parsed(summary: str) -> list[Point]:
    """Split a summary into points. One that a model or the user wrote names no speakers."""
    points = []
    for line in summary.splitlines():
        speaker, _, text = line.partition(": ")
        is_ours = speaker in {USER, ASSISTANT, CHOSEN}
        points += [Point(speaker, text)] if is_ours else [Point("", s) for s in sentences(line)]
    return points


def _points(line: Line, following: Line | None) -> list[Point]:
    if line.message.by_user:
        said = [s for s in own_words.thoughts(line.text) if terms(s)]
        return [Point(USER, s) for s in said if _has_substance(s) or cues.CORRECTION.match(s)]
    if following and following.message.by_user and cues.OBJECTION.search(following.text):
        return []
    said = [s.strip() for s in sentences(_MARKUP.sub("", line.text))]
    said = [s for s in said if _has_substance(s) and not is_question(s) and "[…]" not in s]
    if following and following.message.by_user and (chosen := _chosen(said, following.text)):
        return [Point(CHOSEN, chosen)]
    return [Point(ASSISTANT, s) for s in said if not s.endswith((":", "："))][:3]


def _chosen(offered: list[str], answer: str) -> str:
    """Return the option that a short answer picks by its letter, as in "B, then"."""
    letters = _LETTER.findall(answer)
    if len(letters) != 1 or tokens.count(answer) > SHORT_ANSWER:
        return ""
    labelled = re.compile(rf"(?<![A-Za-z]){letters[0]}\s?[:：.)）]")
    return next((option for option in offered if labelled.search(option)), "")


def _has_substance(sentence: str) -> bool:
    found = len(set(terms(sentence)))
    return found >= FEWEST_TERMS and not (found < 6 and _PLEASANTRY.match(sentence))
