"""The access checks for spaces and memories. Every lookup by id passes through here."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import ParamSpec, TypeVar
from uuid import UUID

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext as _

from accounts.access import Actor, NotFound, get_project, one, require_write
from accounts.common import locks
from accounts.models import Project
from memories import sql
from memories.models import Memory, MemoryQuerySet, Space

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# In SQL, because every turn passes through it.
_OPEN_SPACES = """
    SELECT s.id FROM memories_space s
    WHERE s.owner_id = %s AND NOT s.is_erased AND (s.project_id IS NULL OR EXISTS (
        SELECT FROM accounts_project p JOIN accounts_membership m ON m.team_id = p.team_id
        WHERE p.id = s.project_id AND m.user_id = s.owner_id
    ))
"""


def get_space(actor: Actor, project_id: UUID | None) -> Space:
    """Return the actor's space in a project, or their personal one."""
    if not (project_id or actor.reaches_personal_space):
        raise PermissionDenied(
            _("This key is limited to the project %(project_limit)s.")
            % {"project_limit": actor.project_limit}
        )
    project = get_project(actor, project_id) if project_id else None
    mine = """owner_id = %(owner)s AND NOT is_erased
        AND project_id IS NOT DISTINCT FROM %(project)s::uuid"""
    known = sql.rows(Space, mine, owner=actor.user.pk, project=project_id)
    if known:
        space = known[0]
    else:
        space = Space.objects.get_or_create(owner=actor.user, project=project)[0]
    space.owner = actor.user
    space.project = project
    return space


def shared_space(project: Project) -> Space:
    """Return the space that holds what a team's project shares. No member's access opens it."""
    return Space.objects.get_or_create(owner=None, project=project)[0]


def in_reach(actor: Actor) -> Q:
    """Return the condition on rows in the actor's spaces. Those in a team they left are closed."""
    return Q(space__in=_open_space_ids(actor))


def open_spaces(actor: Actor) -> QuerySet[Space]:
    return Space.objects.filter(pk__in=_open_space_ids(actor))


def _open_space_ids(actor: Actor) -> RawSQL:
    if not actor.project_limit:
        return RawSQL(_OPEN_SPACES, [actor.user.pk])
    granted = f"{_OPEN_SPACES} AND (s.project_id = %s OR (s.project_id IS NULL AND %s))"
    return RawSQL(granted, [actor.user.pk, actor.project_limit, actor.reaches_personal_space])


def own_memories(actor: Actor) -> MemoryQuerySet:
    memories = Memory.objects.filter(in_reach(actor)).unforgotten()
    return memories.select_related("space__project")


def get_memory(actor: Actor, memory_id: UUID) -> Memory:
    return one(own_memories(actor), memory_id)


def locked_memory(actor: Actor, memory_id: UUID) -> Memory:
    lock_writes(actor)
    return get_memory(actor, memory_id)


def locked_memories(actor: Actor, memory_ids: Collection[UUID]) -> list[Memory]:
    lock_writes(actor)
    return get_memories(actor, memory_ids)


def get_memories(actor: Actor, memory_ids: Collection[UUID]) -> list[Memory]:
    """Return the actor's memories with these ids, or raise NotFound if any is missing."""
    memories = list(own_memories(actor).filter(pk__in=memory_ids))
    if len(memories) != len(set(memory_ids)):
        raise NotFound(_("There is no such memory."))
    return memories


def lock_writes(actor: Actor) -> None:
    """Make one user's writes take turns, until the transaction ends.

    A write may touch a chain of versions, two spaces and their index. One lock covers the lot.
    `accounts.common.locks` gives its place in the order of locking.
    """
    require_write(actor)
    locks.lock_user(actor.user.pk)


def requires_lock(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a function whose caller must have called `lock_writes` in the same transaction.

    The tests set `LOCK_CHECK`, and fail wherever the lock is not held.
    """

    @wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if settings.LOCK_CHECK:
            settings.LOCK_CHECK(function)
        return function(*args, **kwargs)

    return checked
