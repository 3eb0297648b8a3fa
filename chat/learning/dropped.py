"""The list of what a model wanted to remember and the checks refused, for its owner to see."""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.access import Actor, one
from accounts.common.phrases import Phrase
from chat.models import Dropped
from chat.privacy import local_only
from memories.access import in_reach, lock_writes, requires_lock
from memories.audience import audience_of
from memories.models import Memory, Space
from memories.privacy import tombstones
from memories.privacy.marks import mark_memories
from memories.privacy.masking import mask
from memories.store import saving

KEPT_FOR = timedelta(days=30)


@requires_lock
def record(space: Space, dropped: list[Dropped]) -> None:
    buried = tombstones.buried(space, [row.content for row in dropped])
    for row in dropped:
        if row.content and row.content not in buried:
            Dropped.objects.get_or_create(
                space_id=row.space_id,
                message=row.message,
                content=mask(row.content),
                reason=row.reason,
            )


def own(actor: Actor) -> QuerySet[Dropped]:
    rows = Dropped.objects.filter(
        in_reach(actor), audience_of(actor).filter_in_spaces("message__conversation__")
    )
    return rows.select_related("message__conversation").order_by("-created_at", "id")


@transaction.atomic
def keep(actor: Actor, dropped_id: UUID) -> Memory:
    """Save one of these after all."""
    lock_writes(actor)
    row = one(own(actor), dropped_id)
    rationale = Phrase("why.saved", "You saved this from a chat.")
    memory, is_new = saving.save(actor, row.content, row.space.project_id, rationale=rationale)
    if is_new and row.message.conversation.local_only:
        mark_memories([memory], True)
    local_only.cite(memory, row.message)
    row.delete()
    return memory


def erase_old() -> None:
    Dropped.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
