"""Recording, listing and correcting events. `privacy.erasing.events` forgets them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import journal
from accounts.access import Actor, NotFound
from accounts.common import text
from accounts.common.phrases import Phrase
from chat.events.figures import unit_of
from chat.models import EVENT_LIMIT, LARGEST_AMOUNT, LifeEvent, LifeEventQuerySet, Message
from memories.access import get_space, in_reach, lock_writes, requires_lock
from memories.audience import audience_of, require_shareable
from memories.models import SUBJECT_LIMIT
from memories.privacy.masking import mask
from memories.switches import switches_for

MOST_WORDS = 10  # of a search


def tidied(event: LifeEvent) -> LifeEvent:
    """Make an unsaved event fit to store, whoever wrote it."""
    event.content = mask(text.storable(event.content).strip())[:EVENT_LIMIT]
    subject = " ".join(text.storable(event.subject).split()).lower()
    event.subject = mask(subject)[:SUBJECT_LIMIT]
    if event.amount is not None and not (
        event.amount.is_finite() and abs(event.amount) <= LARGEST_AMOUNT
    ):
        event.amount = None
    event.unit = "" if event.amount is None else unit_of(mask(text.storable(event.unit)))
    return event


@requires_lock
def record(events: Sequence[LifeEvent], read: Collection[Message]) -> int:
    """Store what a model found in the messages that it `read`, unless they have events already."""
    rows = Message.objects.filter(pk__in=[message.pk for message in read])
    told = set(rows.filter(events__isnull=False).values_list("pk", flat=True))
    known = {one.key for one in events if one.message_id in told}
    new = [tidied(one) for one in events if one.key not in known]
    rows.update(events_read=True)
    LifeEvent.objects.bulk_create(new)
    return len({one.key for one in new})


def browse(
    actor: Actor,
    project_id: UUID | None = None,
    *,
    query: str = "",
    after: date | None = None,
    before: date | None = None,
) -> LifeEventQuerySet:
    """Return a space's events from the day `after`, up to but without the day `before`."""
    space = get_space(actor, project_id)
    require_shareable(actor, space)
    events = LifeEvent.objects.filter(space=space).current(audience_of(actor))
    for word in text.storable(query).split()[:MOST_WORDS]:
        events = events.filter(
            Q(content__icontains=word) | Q(subject__icontains=word) | Q(category=word.lower())
        )
    events = events.filter(day__gte=after or date.min, day__lt=before or date.max)
    return events.select_related("space")


def get_event(actor: Actor, key: UUID) -> LifeEvent:
    audience = audience_of(actor)
    own = LifeEvent.objects.filter(in_reach(actor), audience.filter("space__project__"), key=key)
    if event := own.current(audience).select_related("space", "message").first():
        return event
    raise NotFound(_("There is no such event."))


def tellings_of(event: LifeEvent) -> LifeEventQuerySet:
    return LifeEvent.objects.filter(key=event.key, space__owner=event.space.owner_id)


def sources_of(events: Sequence[LifeEvent]) -> defaultdict[UUID, list[Message]]:
    """List by its key the messages that tell of each of one space's events, oldest first."""
    rows = LifeEvent.objects.filter(
        key__in=[one.key for one in events],
        space__in={one.space_id for one in events},
        message__replaced=False,
    )
    found = defaultdict(list)
    for row in rows.select_related("message__conversation").order_by("message__created_at"):
        found[row.key].append(row.message)
    return found


@transaction.atomic
def correct(actor: Actor, key: UUID, **changes: Any) -> LifeEvent:
    lock_writes(actor)
    event = get_event(actor, key)
    if "content" in changes:
        text.checked(changes["content"], Phrase("what.event", "An event"), EVENT_LIMIT)
    if changes.get("day", event.day) > timezone.localdate(
        timezone=switches_for(event.space).time_zone
    ):
        raise ValidationError(_("An event cannot lie ahead. Save a plan as a memory."))
    for name, value in changes.items():
        setattr(event, name, value)
    tidied(event).save()
    return event


@transaction.atomic
def remove(actor: Actor, key: UUID) -> None:
    """Take out what was no event. Its messages are still recalled."""
    lock_writes(actor)
    blank(tellings_of(get_event(actor, key)))


def blank(tellings: LifeEventQuerySet) -> None:
    """Erase tellings. Their rows stay, so that their messages are not learned from again."""
    if ids := list(tellings.values_list("pk", flat=True)):
        journal.note("events", None, ids=ids)
        rows = LifeEvent.objects.filter(pk__in=ids)
        rows.update(content="", subject="", category="other", day=date.min, amount=None, unit="")


def erase_the_hidden(message_ids: Collection[UUID]) -> None:
    """Erase what these messages keep hidden by being muted, before they themselves go."""
    hiding = LifeEvent.objects.filter(message__in=message_ids, message__muted=True)
    owners = hiding.values("space__owner")
    blank(LifeEvent.objects.filter(key__in=hiding.values("key"), space__owner__in=owners))
