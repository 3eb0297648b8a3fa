"""Reading memories: for a model, within the switches; and for their owner, whatever those say."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from accounts.access import Actor
from memories import timeline
from memories.access import get_space, open_spaces, own_memories
from memories.models import Memory, MemoryQuerySet, Space, Status
from memories.search import sql
from memories.search.embedder import confined
from memories.search.engine import Search
from memories.search.lookups import Scope
from memories.search.models import Source
from memories.switches import Switches

CLOSEST_MATCHES = 30
RUNNERS_UP = 5  # which their bonus may lift into the results
HALF_LIFE = timedelta(days=180)

# As `MemoryQuerySet.current`, for the reads that every turn makes.
_CURRENT = """status = 'active'
    AND (pinned OR expires_at IS NULL OR expires_at > statement_timestamp())"""
_INSIGHT = "kind = 'insight' AND origin = 'inferred'"
_IN_SCOPE = "space_id = ANY(%(spaces)s::bigint[]) AND NOT (local_only AND %(withhold)s)"
_CURRENT_IN_SCOPE = f"{_IN_SCOPE} AND {_CURRENT} AND NOT ({_INSIGHT})"


def spaces_in_reach(space: Space, switches: Switches) -> list[int]:
    """Personal memories flow into a project, unless it says no. Never the reverse."""
    if space.project_id is None or not switches.use_personal_memories:
        return [space.pk]
    personal = sql.rows(Space, "owner_id = %(owner)s AND project_id IS NULL", owner=space.owner_id)
    return [one.pk for one in (space, *personal)]


def relevant(
    search: Search, scope: Scope, limit: int, *, only_related: bool = True
) -> list[Memory]:
    """The current memories that best answer the search, best first."""
    hits = search.run(scope, limit + RUNNERS_UP, only_related=only_related)
    scores = {hit.ref: hit.score for hit in hits}
    found = current_memories(list(scores)).values()
    return sorted(found, key=lambda memory: -scores[memory.pk] - score_bonus(memory))[:limit]


def score_bonus(memory: Memory) -> float:
    """What age takes from a search's score, and repetition adds. Enough to break a near tie."""
    age = max(timezone.now() - memory.affirmed_at, timedelta())
    freshness = 1 if memory.pinned else math.pow(0.5, age / HALF_LIFE)
    return 0.5 * (freshness - 1) + 0.15 * min(math.log2(memory.mentions), 3)


def _values(scope: Scope) -> dict[str, Any]:
    return {"spaces": list(scope.spaces), "withhold": scope.withhold}


def insights(scope: Scope) -> list[Memory]:
    condition = f"{_IN_SCOPE} AND {_INSIGHT} AND {_CURRENT} ORDER BY confidence DESC, id"
    return sql.rows(Memory, condition, **_values(scope))


def current_memories(ids: Sequence[UUID]) -> dict[UUID, Memory]:
    memories = sql.rows(Memory, f"id = ANY(%(ids)s) AND {_CURRENT}", ids=list(ids)) if ids else []
    return {memory.pk: memory for memory in memories}


def newest(scope: Scope, limit: int) -> list[Memory]:
    """The pinned ones first."""
    condition = f"{_CURRENT_IN_SCOPE} ORDER BY pinned DESC, said_at DESC, id LIMIT %(limit)s"
    return sql.rows(Memory, condition, **_values(scope), limit=limit) if limit else []


def measure(scope: Scope, longest: int) -> tuple[int, int, int]:
    """How many memories there are, how many are pinned, and their characters up to `longest`."""
    statement = f"""
        SELECT count(*), count(*) FILTER (WHERE pinned),
            coalesce(sum(least(length(content), %(longest)s)), 0)
        FROM memories_memory WHERE {_CURRENT_IN_SCOPE}
    """
    return sql.fetch(statement, _values(scope) | {"longest": longest})[0]


def browse(
    actor: Actor,
    *,
    project_id: UUID | None = None,
    everywhere: bool = False,
    status: str = Status.ACTIVE,
    kind: str = "",
    query: str = "",
    as_of: date | None = None,
) -> MemoryQuerySet:
    """The actor's memories in one space, or in all. `as_of` takes the place of `status`."""
    memories = own_memories(actor)
    spaces = list(open_spaces(actor)) if everywhere else [get_space(actor, project_id)]
    memories = memories.filter(space__in=spaces)
    if as_of:
        memories = timeline.believed_on(actor, memories, as_of)
    elif status == Status.ACTIVE:
        memories = memories.current()
    elif status == Status.EXPIRED:
        memories = memories.filter(status=status) | memories.overdue()
    else:
        memories = memories.filter(status=status)
    if kind:
        memories = memories.filter(kind=kind)
    if query:
        scope = Scope([space.pk for space in spaces], Source.MEMORY)
        with confined(not everywhere and spaces[0].local_only):
            hits = Search(query, scope.spaces, timezone.localtime()).run(scope, CLOSEST_MATCHES)
        memories = memories.filter(Q(content__icontains=query) | Q(pk__in=[h.ref for h in hits]))
    return memories
