"""Reading memories: for a model, within the switches; and for their owner, whatever those say."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from accounts.access import Actor
from memories.access import get_space, own_memories
from memories.models import Memory, MemoryQuerySet, Space, Status
from memories.search.engine import Search
from memories.search.lookups import Scope
from memories.search.models import Source
from memories.switches import Switches

CLOSEST_MATCHES = 30


def spaces_in_reach(space: Space, switches: Switches) -> list[int]:
    """Personal memories flow into a project, unless it says no. Never the reverse."""
    if space.project_id is None or not switches.use_personal_memories:
        return [space.pk]
    personal = Space.objects.filter(owner=space.owner_id, project=None)
    return [space.pk, *personal.values_list("pk", flat=True)]


def relevant(
    search: Search, scope: Scope, limit: int, *, only_related: bool = True
) -> list[Memory]:
    """The current memories that best answer the search, best first."""
    refs = [hit.ref for hit in search.run(scope, limit, only_related=only_related)]
    found = current_memories(refs)
    return [found[ref] for ref in refs if ref in found]


def current_memories(ids: Sequence[UUID]) -> dict[UUID, Memory]:
    return Memory.objects.current().in_bulk(ids) if ids else {}


def browse(
    actor: Actor,
    *,
    project_id: UUID | None = None,
    everywhere: bool = False,
    status: str = Status.ACTIVE,
    kind: str = "",
    query: str = "",
) -> MemoryQuerySet:
    """The actor's memories in one space, or in all of them."""
    memories = own_memories(actor)
    spaces = actor.user.spaces.all() if everywhere else [get_space(actor, project_id)]
    memories = memories.filter(space__in=spaces)
    if status == Status.ACTIVE:
        memories = memories.current()
    elif status == Status.EXPIRED:
        memories = memories.filter(status=status) | memories.overdue()
    else:
        memories = memories.filter(status=status)
    if kind:
        memories = memories.filter(kind=kind)
    if query:
        scope = Scope([space.pk for space in spaces], Source.MEMORY)
        hits = Search(query, scope.spaces, timezone.localtime()).run(scope, CLOSEST_MATCHES)
        memories = memories.filter(Q(content__icontains=query) | Q(pk__in=[h.ref for h in hits]))
    return memories
