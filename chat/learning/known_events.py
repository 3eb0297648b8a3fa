"""The events that a stretch of chat may tell again or correct."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Q

from chat.learning.excerpts import Line
from chat.models import LifeEvent
from memories.audience import Audience

MOST = 40
RECENT = timedelta(days=14)


def before(lines: Sequence[Line]) -> list[LifeEvent]:
    """List the latest events that were told before these lines, oldest first."""
    first = lines[0].message
    # What is learned from a local-only event could not be told from the rest.
    audience = Audience(sees_local_only=first.conversation.local_only)
    events = LifeEvent.objects.filter(
        Q(message__created_at__gte=first.created_at - RECENT)
        | Q(message__conversation=first.conversation_id),
        space=first.space_id,
        message__created_at__lte=first.created_at,
    )
    others = events.exclude(message__in=[line.message for line in lines]).current(audience)
    latest = others.select_related("message").order_by("-message__created_at", "-created_at")
    return list(latest[:MOST])[::-1]


def may_still_be_read(shown: Sequence[LifeEvent], line: Line) -> bool:
    audience = Audience(sees_local_only=line.message.conversation.local_only)
    rows = LifeEvent.objects.filter(pk__in=[one.pk for one in shown], space=line.message.space_id)
    return rows.current(audience).count() == len(shown)
