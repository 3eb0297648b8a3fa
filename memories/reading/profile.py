"""Sorts memories into the groups of a profile."""

import re
from dataclasses import dataclass

from django.db.models import QuerySet

from memories.language.cues import RELATIVE
from memories.models import IS_INSIGHT, Kind, Memory

ABOUT_ME, INTERESTS, RELATIONSHIPS, EVENTS, WORK = GROUPS = (
    "About me",
    "Interests",
    "Relationships",
    "Events",
    "Decisions and know-how",
)
SHOWN = 8  # of each group
MOST_SORTED = 5000

_PASTIME = re.compile(
    r"\b(?:hobby|hobbies|interested|fan of|enjoy|love|like|favou?rite|play|collect|learning)\b"
    r"|爱好|喜欢|兴趣|练",
    re.IGNORECASE,
)
_OCCASION = re.compile(
    r"\b(?:trip|wedding|exam|interview|appointment|moved|moving|graduat\w+|went|visited"
    r"|(?:last|next) (?:week|month|year))\b|旅行|婚礼|考试|面试|搬",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Group:
    name: str
    count: int
    newest: list[Memory]


def group_of(memory: Memory) -> str:
    if memory.kind in {Kind.DECISION, Kind.PROCEDURE}:
        return WORK
    is_dated = memory.kind in {Kind.EXPERIENCE, Kind.TASK} or memory.valid_from
    if is_dated or _OCCASION.search(memory.content):
        return EVENTS
    if RELATIVE.search(memory.content) or "married" in memory.content:
        return RELATIONSHIPS
    if _PASTIME.search(memory.content):
        return INTERESTS
    return ABOUT_ME


def of(memories: QuerySet[Memory]) -> list[Group]:
    members: dict[str, list[Memory]] = {name: [] for name in GROUPS}
    for memory in memories.exclude(IS_INSIGHT).order_by("-pinned", "-said_at", "id")[:MOST_SORTED]:
        members[group_of(memory)].append(memory)
    return [Group(name, len(found), found[:SHOWN]) for name, found in members.items() if found]
