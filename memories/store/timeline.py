"""Memories through time."""

from datetime import date, datetime, time, timedelta
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils.translation import gettext as _

from accounts.access import Actor
from memories.access import get_space
from memories.audience import audience_of, require_shareable
from memories.models import Change, Event, Kind, MemoryQuerySet, Origin, Status
from memories.switches import preferences_of, zone_of

YEARS = range(1900, 9001)  # near the ends of Python's range, a change of time zone overflows

_IN_USE = [event for event in Event if event.status == Status.ACTIVE]


def changes(actor: Actor, project_id: UUID | None) -> QuerySet[Change]:
    """List a space's changes, newest first. A rewording shows once, as the edit that caused it."""
    space = get_space(actor, project_id)
    require_shareable(actor, space)
    rows = Change.objects.filter(audience_of(actor).filter("memory__"), space=space)
    rows = rows.exclude(memory__status__in=[Status.FORGOTTEN, Status.HIDDEN]).exclude(
        memory__origin=Origin.INFERRED, memory__kind=Kind.INSIGHT
    )
    rows = rows.exclude(event__in=[Event.SUGGESTED, Event.REWORDED, Event.HIDDEN])
    return rows.select_related("memory__space__project").order_by("-at", "-created_at")


def believed_on(actor: Actor, memories: MemoryQuerySet, day: date) -> MemoryQuerySet:
    """Keep the memories that held at the end of `day`, going by when things were said."""
    end = datetime.combine(day + timedelta(days=1), time(), zone_of(preferences_of(actor)))
    steps = Change.objects.filter(memory=OuterRef("pk"), at__lt=end).order_by("-at", "-created_at")
    lapsed = Q(pk__in=memories.overdue().filter(expires_at__lt=end))
    return (
        memories.exclude(status=Status.HIDDEN)
        .alias(then=Subquery(steps.values("event")[:1]))
        .filter(~lapsed, then__in=_IN_USE)
    )


def check_day(day: date) -> None:
    if day.year not in YEARS:
        raise ValidationError(
            _("The year must be from %(first)s to %(last)s.")
            % {"first": YEARS[0], "last": YEARS[-1]}
        )
