"""A fact that is looked for, and the reads of the index that find its words."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet

from memories.language.disclosure import Statement
from memories.models import Entry, Memory, Posting, Source, Space
from memories.search.terms import terms

_SHORT_WORD = re.compile("[a-z]{1,3}")


@dataclass(frozen=True)
class Fact:
    statement: Statement
    project_space: int | None  # the space of the project that it is true of, if any
    is_confined: bool  # It may not be sent to a remote embedder.
    memory_id: UUID | None = None

    @classmethod
    def of(cls, memory: Memory) -> "Fact":
        is_confined = memory.local_only or memory.space.local_only
        return cls(
            Statement.of(memory.content), _of_a_project(memory.space), is_confined, memory.pk
        )

    @classmethod
    def said(cls, text: str, space: Space) -> "Fact":
        # No mark says how private it is, so it is treated as private.
        return cls(Statement.of(text), _of_a_project(space), is_confined=True)


def _of_a_project(space: Space) -> int | None:
    return space.pk if space.project_id else None


def facts_of(memories: Iterable[Memory]) -> list[Fact]:
    """List what memories state. Nobody ever said an insight, so it is not searched for."""
    return [Fact.of(memory) for memory in memories if not memory.is_insight]


def any_in(statements: Sequence[Statement], text: str) -> bool:
    return any(statement.is_in(text) for statement in statements)


def with_forms(statement: Statement, spaces: Sequence[int]) -> QuerySet[Entry]:
    """Return the entries that may have a form of the value. A short word's forms share its stem."""
    short = {one for one in statement.openings if _SHORT_WORD.fullmatch(one)}
    stems = short.union(*map(terms, short))
    return with_openings(statement.openings - short, spaces, stems)


def with_openings(
    openings: Iterable[str], spaces: Sequence[int], stems: Collection[str] = ()
) -> QuerySet[Entry]:
    """Return the messages' entries with a word that begins in one of these ways, or has a stem."""
    begins = Q(term__in=stems)
    for opening in openings:
        begins |= Q(term__startswith=opening)
    postings = Posting.objects.filter(begins, space__in=spaces, source=Source.MESSAGE)
    return Entry.objects.filter(id__in=postings.values("entry"))
