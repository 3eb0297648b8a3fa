"""Finds the texts that state what the user has since corrected, so that a prompt can label them.

It is worked out for each prompt, so it follows every restore and undo, and covers what is imported.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from chat.models import Message
from memories import sql
from memories.language import old_values
from memories.language.old_values import OldValue
from memories.llm import tokens
from memories.llm.escaping import escape
from memories.models import Change, Memory, Status

MOST_CORRECTIONS = 1000  # the latest ones
LONGEST = 1000  # characters; in a longer memory, an edit is seldom of one value
QUOTED_TOKENS = 60

_CORRECTED = f"""space_id = ANY(%(spaces)s) AND status = '{Status.SUPERSEDED}'
    AND coalesce(successor_id, merged_into_id) IS NOT NULL
    ORDER BY said_at DESC LIMIT {MOST_CORRECTIONS}"""

_DOUBTED = """SELECT newer_id FROM memories_conflict c JOIN memories_memory m ON m.id = c.older_id
    WHERE c.space_id = ANY(%(spaces)s) AND NOT c.settled AND m.status = 'active'"""


def newer_of_conflicts(spaces: Sequence[int]) -> frozenset[UUID]:
    """Return the later memory of each pair that may conflict, and that nobody has settled."""
    return frozenset(pk for (pk,) in sql.fetch(_DOUBTED, {"spaces": list(spaces)}))


@dataclass(frozen=True)
class Correction:
    value: OldValue
    at: datetime
    memory: Memory | None  # what holds now, if the model may be shown it


@dataclass(frozen=True)
class Label:
    """What a prompt says of one outdated text."""

    corrections: Sequence[Correction] = ()

    def __bool__(self) -> bool:
        return bool(self.corrections)

    @property
    def memories(self) -> list[Memory]:
        return list(dict.fromkeys(one.memory for one in self.corrections if one.memory))

    @property
    def is_whole(self) -> bool:
        """Tell whether every new value can stand beside the old."""
        return all(one.memory for one in self.corrections)

    def __str__(self) -> str:
        if not self.corrections:
            return ""
        if not self.memories:
            return "[Outdated: the user has since corrected this.]"
        texts = (tokens.clip(" ".join(one.content.split()), QUOTED_TOKENS) for one in self.memories)
        quoted = "; ".join(f'"{escape(text)}"' for text in texts)
        return f"[Outdated. The user has since said: {quoted}]"

    def on(self, text: str) -> str:
        return f"{text} {self}" if self else text


@dataclass(frozen=True)
class Corrections:
    all: Sequence[Correction] = ()

    @classmethod
    def in_spaces(cls, spaces: Sequence[int], *, may_quote: bool) -> "Corrections":
        olds = sql.rows(Memory, _CORRECTED, spaces=list(spaces))
        if not olds:
            return cls()
        known = {memory.pk: memory for memory in olds}
        known |= Memory.objects.unforgotten().in_bulk(set(map(_next_id, olds)) - known.keys())
        merged = Change.objects.filter(memory__in=[old for old in olds if not old.successor_id])
        merged_at = dict(merged.values_list("memory", "at"))
        found = []
        for old in olds:
            versions = _later_versions(old, known)
            if not versions:  # What took its place has been forgotten.
                continue
            first = versions[0]
            latest = versions[-1]
            if max(len(old.content), len(latest.content)) > LONGEST:
                continue
            is_an_edit = first.original_id is not None or old.pk in merged_at
            if value := old_values.between(old.content, latest.content, is_an_edit=is_an_edit):
                is_shown = may_quote and latest.is_in_use and not latest.local_only
                at = merged_at.get(old.pk, first.said_at)
                found.append(Correction(value, at, latest if is_shown else None))
        return cls(found)

    def label(self, text: str, message: Message | None = None) -> Label:
        """Label a text, which may be a `message`'s. What the user says later is never outdated."""
        said_at = message.created_at if message and message.by_user else None
        earlier = (one for one in self.all if said_at is None or said_at < one.at)
        return Label([one for one in earlier if one.value.is_in(text)])


def _next_id(memory: Memory) -> UUID | None:
    return memory.successor_id or memory.merged_into_id


def _later_versions(memory: Memory, known: dict[UUID, Memory]) -> list[Memory]:
    versions: list[Memory] = []
    while memory.status == Status.SUPERSEDED:
        next_id = _next_id(memory)
        if next_id not in known or known[next_id] in versions:
            break
        memory = known[next_id]
        versions.append(memory)
    return versions
