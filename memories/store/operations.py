"""The ways in which memory changes: add, update, merge, close and ask.

A plain save or edit goes to `saving` directly. Each change made here can be undone: what gave
way, or was closed, can be restored.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts.access import Actor, ConflictError, one
from accounts.common import text
from accounts.common.phrases import Phrase
from memories.access import lock_writes, locked_memory, requires_lock
from memories.models import LIVE, OUTCOME_LIMIT, Conflict, Event, Memory, Status
from memories.privacy.masking import mask
from memories.store import conflicts, lifecycle, saving

# All that a model may say of how a thing ended. Its own words could outlive their chat.
Outcome = Literal["done", "dropped", "over"]


@dataclass(frozen=True)
class Bearing:
    """How a model says that a new sentence bears on the memories that it was shown."""

    shown: Sequence[Memory]
    replaces: Sequence[Memory] = ()  # One is an update, and several are a merge.
    may_conflict: Sequence[Memory] = ()


@requires_lock
def write(draft: Memory, event: Event, bearing: Bearing | None) -> tuple[Memory, bool]:
    """Store a draft with its bearing on others. Return the memory, and whether it is new.

    With no bearing, its words may raise a question, and a job has a model compare it.
    """
    if bearing is None:
        return saving.add(draft, event)
    memory, is_new = saving.add(draft, event, bearing.shown)
    if is_new:
        Memory.objects.filter(pk=memory.pk).update(unjudged=False)
        memory.unjudged = False
    for old in _still_live(_with_what_they_would_replace(bearing.replaces), besides=memory):
        if memory.status not in LIVE:  # It was over before it was learned.
            ask_if_over(old)
        elif is_new and old.affirmed_at <= draft.said_at:
            conflicts.replace(old, memory)
        else:  # An old chat never overrules a recent one, and only a new memory has an undo.
            conflicts.ask(*conflicts.in_order(old, memory))
    if memory.status in LIVE:
        for other in _still_live(bearing.may_conflict, besides=memory):
            conflicts.ask(*conflicts.in_order(other, memory))
    return memory, is_new


def _with_what_they_would_replace(memories: Sequence[Memory]) -> list[Memory]:
    waiting = Conflict.objects.filter(
        newer__in=memories, newer__status=Status.PROPOSED, certain=True
    )
    return [*memories, *(conflict.older for conflict in waiting)]


def _still_live(memories: Collection[Memory], besides: Memory) -> QuerySet[Memory]:
    ids = [memory.pk for memory in memories if memory != besides]
    return Memory.objects.filter(pk__in=ids, space=besides.space_id, status__in=LIVE)


@requires_lock
def end(memory: Memory, outcome: str = "", at: datetime | None = None) -> None:
    memory.outcome = mask(outcome)[:OUTCOME_LIMIT]
    memory.seems_over = False
    memory.save(update_fields=["outcome", "seems_over"])
    lifecycle.change(memory, Event.CLOSED, at)


@requires_lock
def reopen(memory: Memory) -> None:
    """Take back a closing, or the question about one."""
    memory.outcome = ""
    memory.seems_over = False
    memory.save(update_fields=["outcome", "seems_over"])
    lifecycle.unclose(memory)


@transaction.atomic
def undo_closing(actor: Actor, memory_id: UUID) -> None:
    reopen(locked_memory(actor, memory_id))


@requires_lock
def ask_if_over(memory: Memory) -> None:
    memory.seems_over = True
    memory.save(update_fields=["seems_over"])


@transaction.atomic
def close(actor: Actor, memory_id: UUID, outcome: str = "") -> Memory:
    """Take a task or plan off the active list, as done, dropped or over."""
    what = Phrase("what.outcome", "An outcome")
    outcome = text.checked(outcome, what, OUTCOME_LIMIT, required=False)
    memory = locked_memory(actor, memory_id)
    if memory.is_insight:
        raise ConflictError(saving.INSIGHT_IS_DERIVED)
    if memory.status == Status.EXPIRED:
        return memory
    if memory.status not in LIVE:
        raise ConflictError(_("This memory was replaced or hidden, so it cannot be closed."))
    end(memory, outcome)
    return memory


@transaction.atomic
def merge(actor: Actor, conflict_id: UUID) -> Memory:
    """Put the sentence that Review offers in the place of both memories of a conflict."""
    lock_writes(actor)
    conflict = one(conflicts.unsettled(actor), conflict_id)
    if not conflict.merged:
        raise ConflictError(_("No sentence is offered for these two."))
    pair = [conflict.older, conflict.newer]
    why = Phrase("why.merged", "You joined two memories into this one.")
    draft = saving.draft_of(actor, conflict.newer.space, conflict.merged, conflict.older.kind, why)
    draft.local_only = any(memory.local_only for memory in pair)
    memory, is_new = write(draft, Event.SAVED, Bearing(shown=pair, replaces=pair))
    if not is_new:
        raise ConflictError(_("No sentence is offered for these two."))
    return memory
