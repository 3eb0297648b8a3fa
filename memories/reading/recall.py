"""Reading memories: for a model, within the switches; and for their owner, whatever those say."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from uuid import UUID

from django.db.models import Case, Q, When
from django.utils import timezone

from accounts.access import Actor
from memories import sql
from memories.access import get_space, open_spaces, own_memories
from memories.audience import OWNER, audience_of, confined, require_shareable
from memories.models import Memory, MemoryQuerySet, Source, Space, Status, Subject
from memories.search.engine import Hit, Search
from memories.search.lookups import Scope
from memories.search.ranking import LIKENESS, Weights
from memories.store import timeline
from memories.switches import Switches

MOST_MATCHES = 100
LOOSE = MOST_MATCHES + 1  # the first rank of a match by meaning alone
MOST_LOOSE = 10
MOST_WORDS = 20
RUNNERS_UP = 5  # which their bonus may lift into the results
HALF_LIFE = timedelta(days=180)

# As `MemoryQuerySet.current`, for the reads that every turn makes.
_CURRENT = """status = 'active'
    AND (pinned OR expires_at IS NULL OR expires_at > statement_timestamp())"""
_INSIGHT = "kind = 'insight' AND origin = 'inferred'"
_SAVED = f"{_CURRENT} AND NOT ({_INSIGHT})"


def spaces_in_reach(space: Space, switches: Switches) -> list[int]:
    """List the spaces whose memories a chat in `space` may use.

    Personal memories flow into a project, unless it says no. Never the reverse.
    """
    if space.project_id is None or not switches.use_personal_memories:
        return [space.pk]
    is_personal = "owner_id = %(owner)s AND project_id IS NULL AND NOT is_erased"
    personal = sql.rows(Space, is_personal, owner=space.user_id)
    return [one.pk for one in (space, *personal)]


def relevant(
    search: Search,
    scope: Scope,
    limit: int,
    *,
    only_related: bool = True,
    weights: Weights | None = None,
    margin: float = math.inf,
) -> list[Memory]:
    """Return the current memories that best answer the search, best first.

    None scores more than `margin` below the best.
    """
    hits = search.run(scope, limit + RUNNERS_UP, only_related=only_related, weights=weights)
    scores = {hit.ref: hit.score for hit in hits}
    found = list(current_memories(list(scores)).values())
    best = max((scores[memory.pk] for memory in found), default=0)
    found = [memory for memory in found if scores[memory.pk] >= best - margin]
    return sorted(found, key=lambda memory: -scores[memory.pk] - score_bonus(memory))[:limit]


def score_bonus(memory: Memory) -> float:
    """Return what repetition adds to a search's score, less what age takes. It breaks near ties."""
    age = max(timezone.now() - memory.affirmed_at, timedelta())
    freshness = 1 if memory.pinned else math.pow(0.5, age / HALF_LIFE)
    return 0.5 * (freshness - 1) + 0.15 * min(math.log2(memory.mentions), 3)


def _in_scope(scope: Scope) -> str:
    return f"space_id = ANY(%(spaces)s::bigint[]) AND {scope.audience.sql}"


def insights(scope: Scope) -> list[Memory]:
    condition = f"{_in_scope(scope)} AND {_INSIGHT} AND {_CURRENT} ORDER BY confidence DESC, id"
    return sql.rows(Memory, condition, spaces=list(scope.spaces))


def muted_subjects(spaces: Sequence[int]) -> list[Subject]:
    return sql.rows(Subject, "space_id = ANY(%(spaces)s::bigint[]) AND muted", spaces=list(spaces))


def current_memories(ids: Sequence[UUID]) -> dict[UUID, Memory]:
    if ids:
        memories = sql.rows(Memory, f"id = ANY(%(ids)s) AND {_CURRENT}", ids=list(ids))
    else:
        memories = []
    return {memory.pk: memory for memory in memories}


def newest(scope: Scope, limit: int) -> list[Memory]:
    """Fetch the scope's newest memories, the pinned ones first."""
    order = "pinned DESC, said_at DESC, id"
    condition = f"{_in_scope(scope)} AND {_SAVED} ORDER BY {order} LIMIT %(limit)s"
    if not limit:
        return []
    return sql.rows(Memory, condition, spaces=list(scope.spaces), limit=limit)


def measure(scope: Scope, longest: int) -> tuple[int, int, int]:
    """Count the scope's memories, its pinned ones, and their characters up to `longest` each."""
    statement = f"""
        SELECT count(*), count(*) FILTER (WHERE pinned),
            coalesce(sum(least(length(content), %(longest)s)), 0)
        FROM memories_memory WHERE {_in_scope(scope)} AND {_SAVED}
    """
    return sql.fetch(statement, {"spaces": list(scope.spaces), "longest": longest})[0]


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
    """Return the actor's memories in one space, or in all. `as_of` takes the place of `status`.

    With a query they come best first, each with its `rank`. From `LOOSE` on, they lack its words.
    """
    memories = own_memories(actor).filter(audience_of(actor).filter_in_spaces())
    spaces = list(open_spaces(actor)) if everywhere else [get_space(actor, project_id)]
    if not everywhere:
        require_shareable(actor, spaces[0])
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
    if not query:
        return memories
    scope = Scope([space.pk for space in spaces], Source.MEMORY, OWNER)
    with confined(not everywhere and spaces[0].local_only):
        hits = Search(query, scope.spaces, timezone.localtime()).run(
            scope, MOST_MATCHES, weights=LIKENESS
        )
    return _ranked(memories, query, hits)


def _ranked(memories: MemoryQuerySet, query: str, hits: list[Hit]) -> MemoryQuerySet:
    """Keep the memories that hold the query or its words, and then those close to it in meaning."""
    # A search returns only so many, and the rest are found by their letters.
    as_typed = Q(*(Q(content__icontains=word) for word in query.split()[:MOST_WORDS] or [query]))
    holders = set(
        memories.filter(as_typed, pk__in=[h.ref for h in hits]).values_list("pk", flat=True)
    )
    exact = [hit.ref for hit in hits if hit.has_every_word or hit.ref in holders]
    loose = [hit.ref for hit in hits if hit.ref not in exact][:MOST_LOOSE]
    rank = Case(
        *(When(pk=ref, then=number) for number, ref in enumerate(exact)),
        When(as_typed, then=MOST_MATCHES),
        *(When(pk=ref, then=number) for number, ref in enumerate(loose, start=LOOSE)),
    )
    found = memories.filter(as_typed | Q(pk__in=exact + loose)).annotate(rank=rank)
    return found.order_by("rank", "-said_at", "id")
