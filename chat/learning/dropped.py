"""The list of what a model wanted to remember and the checks refused, for its owner to see."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from accounts.access import Actor
from chat.models import Dropped
from memories import tombstones
from memories.access import in_reach, requires_lock
from memories.masking import mask
from memories.models import Space

KEPT_FOR = timedelta(days=30)


@requires_lock
def record(space: Space, dropped: list[Dropped]) -> None:
    buried = tombstones.barred(space, [one.content for one in dropped])
    for one in dropped:
        if one.content and one.content not in buried:
            Dropped.objects.get_or_create(
                space_id=one.space_id,
                message=one.message,
                content=mask(one.content),
                reason=one.reason,
            )


def own(actor: Actor) -> QuerySet[Dropped]:
    rows = Dropped.objects.filter(in_reach(actor))
    return rows.select_related("message__conversation").order_by("-created_at", "id")


def erase_old() -> None:
    Dropped.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
