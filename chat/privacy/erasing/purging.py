"""Takes spaces away from their users at once, and deletes their rows a few at a time afterwards.

An erased space has no project, and no lookup finds it, so nothing in it can be reached meanwhile.
"""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q

from accounts.common import locks
from accounts.models import Project
from chat.models import (
    UNFINISHED,
    Attachment,
    Citation,
    ContextItem,
    Conversation,
    FilePassage,
    LifeEvent,
    Message,
    State,
    ToolResult,
)
from memories.models import Entry, Memory, Rule, SketchBlock, Space, Statistics

# These are the large tables, in the order in which they are emptied, with the rows of one step.
AT_ONCE: dict[Any, int] = {
    ContextItem: 5000,
    ToolResult: 500,
    Entry: 500,
    SketchBlock: 500,
    FilePassage: 1000,
    Attachment: 20,
    LifeEvent: 1000,
    Memory: 200,
    Message: 500,
    Conversation: 200,
}


def detach(spaces: Collection[Space]) -> list[int]:
    ids = [space.pk for space in spaces]
    Space.objects.filter(pk__in=ids).update(is_erased=True, project=None)
    Message.objects.filter(space__in=ids, state__in=UNFINISHED).update(state=State.STOPPED)
    return ids


def delete_projects(project_ids: Collection[UUID]) -> list[int]:
    """Delete projects, and return the ids of their spaces. The caller has locked their teams."""
    projects = Project.objects.filter(pk__in=project_ids)
    # While these rows are locked, nobody can add a space to a project, or a use to a rule.
    list(projects.select_for_update().values("pk"))
    list(Rule.objects.filter(project__in=project_ids).select_for_update().values("pk"))
    ids = detach(Space.objects.filter(project__in=project_ids))
    projects.delete()
    return ids


def cut_citations(condition: Q) -> None:
    """Delete citations with their quotes, so that a memory keeps no words of a deleted chat."""
    citations = Citation.objects.filter(condition)
    Memory.objects.filter(pk__in=citations.values("memory")).update(quote="")
    citations.delete()


def release_moved_memories(space_ids: Collection[int]) -> None:
    """Let memories that were said in these spaces, and live in another, stay without sources."""
    cut_citations(Q(message__space__in=space_ids, memory__space__is_erased=False))


def count(space_ids: Collection[int]) -> int:
    return sum(model.objects.filter(space__in=space_ids).count() for model in AT_ONCE)


@transaction.atomic
def step(space: Space) -> int:
    """Delete some of an erased space's rows, or at last the space. Return how many rows went."""
    if space.owner_id:
        locks.lock_user(space.owner_id)
        release_moved_memories([space.pk])
    locks.limit_waits()
    for model, most in AT_ONCE.items():
        rows = model.objects.filter(space=space).order_by()
        if not (ids := list(rows.values_list("pk", flat=True)[:most])):
            continue
        if model in {Entry, SketchBlock}:
            _wait_for_the_embedder(space)
        if model is Message:
            cut_citations(Q(message__in=ids))
        model.objects.filter(pk__in=ids).only("pk").delete()
        return len(ids)
    _wait_for_the_embedder(space)
    Space.with_erased.filter(pk=space.pk).delete()
    return 0


def _wait_for_the_embedder(space: Space) -> None:
    list(Statistics.objects.filter(space=space).select_for_update())
