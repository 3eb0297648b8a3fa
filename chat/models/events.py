"""What happened on a day, as one message told it."""

import uuid
from decimal import Decimal

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from chat.models.chats import InSpace, Message
from memories.audience import Audience
from memories.models import SUBJECT_LIMIT

EVENT_LIMIT = 600
UNIT_LIMIT = 20
LARGEST_AMOUNT = Decimal("999999999999999.9999")


class Category(models.TextChoices):
    FOOD = "food", _("Food and drink")
    SHOPPING = "shopping", _("Shopping")
    TRAVEL = "travel", _("Travel")
    BILLS = "bills", _("Bills")
    INCOME = "income", _("Income")
    EXERCISE = "exercise", _("Exercise")
    HEALTH = "health", _("Health")
    LEISURE = "leisure", _("Leisure")
    WORK = "work", _("Work")
    OTHER = "other", pgettext_lazy("category", "Other")


class LifeEventQuerySet(models.QuerySet["LifeEvent"]):
    def allowed(self, audience: Audience) -> "LifeEventQuerySet":
        """Leave out all of an event's tellings if one is local-only, since they share words."""
        if audience.sees_local_only:
            return self
        return self.filter(~Exists(_tellings().filter(message__conversation__local_only=True)))

    def current(self, audience: Audience) -> "LifeEventQuerySet":
        """Keep the last telling of each event, unless it is blank or any telling is muted."""
        said_at = OuterRef("message__created_at")
        is_later = Q(message__created_at__gt=said_at) | Q(
            message__created_at=said_at, created_at__gt=OuterRef("created_at")
        )
        overruling = _tellings().filter(
            Q(is_later, message__replaced=False, only_lends=False, space=OuterRef("space"))
            | Q(message__muted=True)
        )
        told = self.filter(~Exists(overruling), message__replaced=False).exclude(content="")
        return told.allowed(audience)


def _tellings() -> LifeEventQuerySet:
    return LifeEvent.objects.filter(key=OuterRef("key"), space__owner=OuterRef("space__owner"))


class LifeEvent(InSpace):
    """One telling of an event. It counts only while its message does, and is deleted with it.

    A repeat or a correction is another row with the same `key`, which is the event's public id.
    """

    key = models.UUIDField(default=uuid.uuid4, db_index=True)
    message = models.ForeignKey(Message, models.CASCADE, related_name="events")
    content = models.TextField(blank=True)  # It is blank if the event did not happen, or is erased.
    only_lends = models.BooleanField(default=False)  # Another telling has words of its message.
    subject = models.CharField(max_length=SUBJECT_LIMIT, blank=True)
    category = models.CharField(max_length=10, choices=Category, default=Category.OTHER)
    day = models.DateField()
    amount = models.DecimalField(max_digits=19, decimal_places=4, null=True)
    unit = models.CharField(max_length=UNIT_LIMIT, blank=True)

    objects = LifeEventQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["space", "day"], name="events_by_day")]

    @property
    def plain_amount(self) -> str:
        return "" if self.amount is None else f"{self.amount.normalize():f}"
