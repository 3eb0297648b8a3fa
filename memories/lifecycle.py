"""What becomes of a memory after it is saved."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.access import Actor
from memories.access import get_space, lock_writes, locked_memories, locked_memory
from memories.models import LIVE, Memory, Status
from memories.search import index
from memories.search.models import Source


def set_status(memory: Memory, status: Status) -> None:
    memory.status = status
    memory.save(update_fields=["status"])
    reindex(memory)


def reindex(memory: Memory) -> None:
    """The index holds exactly the active memories."""
    index.remove([memory.pk])
    if memory.status == Status.ACTIVE:
        document = index.Document(memory.pk, memory.content, memory.said_at)
        index.add(memory.space_id, Source.MEMORY, [document])


def versions(memories: Collection[Memory]) -> list[Memory]:
    """The memories with all their earlier and later versions, newest first."""
    found = {memory.pk: memory for memory in memories}
    edge = list(memories)
    while edge:
        linked = Q(successor__in=edge) | Q(pk__in=[memory.successor_id for memory in edge])
        edge = [memory for memory in Memory.objects.filter(linked) if memory.pk not in found]
        found |= {memory.pk: memory for memory in edge}
    return sorted(found.values(), key=lambda memory: memory.created_at, reverse=True)


@transaction.atomic
def activate(actor: Actor, memory_id: UUID) -> Memory:
    """Keep a proposed memory, or make an expired or replaced one current again."""
    memory = locked_memory(actor, memory_id)
    for latest in versions([memory]):
        if latest != memory and latest.successor_id is None:
            _replace(latest, by=memory)
    if twin := _twin(memory, memory.space_id):
        _replace(twin, by=memory)
    memory.successor = None
    if memory.expires_at and memory.expires_at <= timezone.now():
        memory.expires_at = None
    memory.save(update_fields=["successor", "expires_at"])
    set_status(memory, Status.ACTIVE)
    return memory


def _replace(old: Memory, by: Memory) -> None:
    old.successor = by
    old.save(update_fields=["successor"])
    set_status(old, Status.SUPERSEDED)


def _twin(memory: Memory, space_id: int) -> Memory | None:
    live = Memory.objects.filter(space=space_id, fingerprint=memory.fingerprint, status__in=LIVE)
    return live.exclude(pk=memory.pk).first()


@transaction.atomic
def pin(actor: Actor, memory_ids: Collection[UUID], pinned: bool) -> None:
    memories = locked_memories(actor, memory_ids)
    Memory.objects.filter(pk__in=[memory.pk for memory in memories]).update(pinned=pinned)


@transaction.atomic
def move(actor: Actor, memory_ids: Collection[UUID], project_id: UUID | None) -> None:
    """Move memories, with their versions. One that the space already has is merged with it."""
    space = get_space(actor, project_id)
    for memory in versions(locked_memories(actor, memory_ids)):
        if memory.space_id == space.pk:
            continue
        if memory.status in LIVE and (twin := _twin(memory, space.pk)):
            if twin.status == Status.ACTIVE and memory.status == Status.PROPOSED:
                _replace(memory, by=twin)
            else:
                memory.pinned |= twin.pinned
                _replace(twin, by=memory)
        memory.space = space
        memory.save(update_fields=["space", "pinned"])
        reindex(memory)


def blank(memories: Collection[Memory]) -> None:
    """Erase the text for good. `chat.forgetting` calls this, and deals with the messages."""
    for memory in memories:
        memory.status, memory.content, memory.rationale = Status.FORGOTTEN, "", ""
        memory.pinned, memory.expires_at = False, None
        memory.fingerprint = salted_hmac(
            "forgotten", memory.fingerprint, algorithm="sha256"
        ).hexdigest()
    fields = ["status", "content", "rationale", "pinned", "expires_at", "fingerprint"]
    Memory.objects.bulk_update(memories, fields, batch_size=500)
    index.remove([memory.pk for memory in memories])


def expire_overdue() -> None:
    for memory in Memory.objects.overdue().select_related("space__owner"):
        with transaction.atomic():
            lock_writes(Actor(memory.space.owner))
            if Memory.objects.overdue().filter(pk=memory.pk).exists():
                set_status(memory, Status.EXPIRED)
