"""Writing memories: new ones, and new versions of old ones."""

import hashlib
import unicodedata
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from accounts import text
from accounts.access import Actor, Channel, Conflict
from memories import lifecycle
from memories.access import get_space, lock_writes, locked_memory
from memories.kinds import guess_kind
from memories.masking import MASK, MASKED, mask
from memories.models import CONTENT_LIMIT, LIVE, Memory, Origin, Status

_ADDED = {
    Channel.PAGE: "You added this on the memory page.",
    Channel.API: "Added through the API with one of your keys.",
}
_EDITED = {
    Channel.PAGE: "You edited this.",
    Channel.API: "Edited through the API with one of your keys.",
}


def fingerprint(content: str) -> str:
    """Equal for texts that differ only in case, spacing or a closing full stop."""
    plain = " ".join(unicodedata.normalize("NFKC", content).casefold().split()).rstrip(".!。 ")
    return hashlib.sha256(plain.encode()).hexdigest()


@transaction.atomic
def save(
    actor: Actor,
    content: str,
    project_id: UUID | None = None,
    *,
    kind: str | None = None,
    pinned: bool = False,
    expires_at: datetime | None = None,
    rationale: str | None = None,
    origin: Origin = Origin.EXPLICIT,
    status: Status = Status.ACTIVE,
) -> tuple[Memory, bool]:
    """The memory with this text, and whether it is new to the user's active or proposed ones."""
    content = mask(text.checked(content, "A memory", CONTENT_LIMIT))
    rationale = rationale or _ADDED[actor.channel]
    space = get_space(actor, project_id)
    lock_writes(actor)
    twins = Memory.objects.filter(space=space, fingerprint=fingerprint(content), status__in=LIVE)
    for overdue in twins.overdue():
        lifecycle.set_status(overdue, Status.EXPIRED)
    if twin := twins.first():
        if status == Status.ACTIVE:  # said again, perhaps with other details
            twin.kind, twin.expires_at = kind or twin.kind, expires_at
            twin.pinned |= pinned
            twin.save(update_fields=["kind", "expires_at", "pinned"])
            if twin.status == Status.PROPOSED:
                lifecycle.set_status(twin, Status.ACTIVE)
        return twin, False
    memory = Memory.objects.create(
        space=space,
        content=content,
        fingerprint=fingerprint(content),
        kind=kind or guess_kind(content),
        origin=origin,
        status=status,
        rationale=f"{rationale} {MASKED}" if MASK in content else rationale,
        pinned=pinned,
        expires_at=expires_at,
    )
    lifecycle.reindex(memory)
    return memory, True


@transaction.atomic
def edit(actor: Actor, memory_id: UUID, content: str | None = None, **details: Any) -> Memory:
    """Change a memory's `kind`, `pinned` or `expires_at`. New text makes a new version."""
    memory = locked_memory(actor, memory_id)
    if memory.status not in LIVE:
        raise Conflict("This memory was replaced or has expired. Restore it before changing it.")
    if content is not None:
        content = mask(text.checked(content, "A memory", CONTENT_LIMIT))
        if content != memory.content:
            memory = _succeed(actor, memory, content)
    for name, value in details.items():
        setattr(memory, name, value)
    memory.save(update_fields=list(details))
    return memory


def _succeed(actor: Actor, old: Memory, content: str) -> Memory:
    lifecycle.set_status(old, Status.SUPERSEDED)  # first, as the two may share a fingerprint
    new, is_new = save(
        actor,
        content,
        old.space.project_id,
        kind=old.kind,
        pinned=old.pinned,
        expires_at=old.expires_at if old.expires_at and old.expires_at > timezone.now() else None,
        rationale=_EDITED[actor.channel],
    )
    if is_new:  # one that was there before keeps its own history, and is not forgotten with this
        old.successor, new.original_id = new, old.original_id or old.pk
        old.save(update_fields=["successor"])
        new.save(update_fields=["original"])
    return new
