"""A space's profile: its memories in sections, with a written line where several have one."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from memories.models import IS_INSIGHT, Memory, MemoryQuerySet, ProfileLine, Section, Space
from memories.store.filing import section_of

MOST_SORTED = 2000
LINES_SHOWN = 8  # in each section


@dataclass(frozen=True)
class Line:
    text: str
    memories: list[Memory]

    @property
    def ids(self) -> list[UUID]:
        return [memory.pk for memory in self.memories]


@dataclass(frozen=True)
class Part:
    """One section of a profile."""

    section: Section
    lines: list[Line]
    count: int  # of its memories, shown or not

    @property
    def name(self) -> str:
        return str(self.section.label)

    @property
    def left_out(self) -> int:
        return self.count - sum(len(line.memories) for line in self.lines)


def by_section(memories: MemoryQuerySet, space: Space) -> dict[Section, list[Memory]]:
    """Sort memories into their sections, the pinned and then the newest first."""
    members: dict[Section, list[Memory]] = {section: [] for section in Section}
    for memory in memories.exclude(IS_INSIGHT).order_by("-pinned", "-said_at", "id")[:MOST_SORTED]:
        members[section_of(memory, space)].append(memory)
    return {section: found for section, found in members.items() if found}


def profile_of(memories: MemoryQuerySet, space: Space) -> list[Part]:
    written = ProfileLine.objects.filter(space=space).prefetch_related("memories")
    lines = [Line(line.text, list(line.memories.all())) for line in written]
    return [
        Part(section, _lines(found, lines)[:LINES_SHOWN], len(found))
        for section, found in by_section(memories, space).items()
    ]


def _lines(memories: list[Memory], written: Iterable[Line]) -> list[Line]:
    """Give each memory a line: its own text, unless a written one stands for it and others."""
    here = set(memories)
    line_of = {
        memory: line
        for line in written
        if here.issuperset(line.memories)
        for memory in line.memories
    }
    lines = []
    for memory in memories:
        line = line_of.get(memory)
        if line is None:
            lines.append(Line(memory.content, [memory]))
        elif line not in lines:
            lines.append(line)
    return lines
