"""Fires what is due. Each step is claimed in the database first, so none is done twice."""

import logging
from datetime import timedelta
from smtplib import SMTPDataError, SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from accounts.access import Actor
from accounts.models import Membership
from chat.models import Reminder
from chat.models.reminders import is_dormant
from chat.reminders import push, recurrence
from memories.switches import preferences_of

logger = logging.getLogger(__name__)

MAIL_PATIENCE = timedelta(days=1)  # for a mail server that is away
LONGEST_SUBJECT = 80


def _live() -> QuerySet[Reminder]:
    """Leave out those of a suspended user, and those in a team that their owner has left."""
    is_a_member = Exists(
        Membership.objects.filter(
            team=OuterRef("space__project__team"), user=OuterRef("space__owner")
        )
    )
    rows = Reminder.objects.filter(space__is_erased=False, space__owner__is_active=True)
    rows = rows.filter(Q(space__project=None) | is_a_member).exclude(is_dormant())
    return rows.select_related("space__owner", "space__project")


def due(kind: str) -> QuerySet[Reminder]:
    return _live().filter(kind=kind, fires_at__lte=timezone.now()).order_by("fires_at")


@transaction.atomic
def claim(kind: str) -> Reminder | None:
    """Take one that is due, and set its next time. Times that were missed are not made up."""
    reminder = due(kind).select_for_update(of=["self"], skip_locked=True).first()
    if reminder and reminder.fires_at:
        reminder.due_at = reminder.fires_at
        reminder.fires_at = recurrence.following(reminder, timezone.now())
        reminder.state = Reminder.State.DUE
        reminder.awaits_mail = reminder.awaits_push = not reminder.is_a_prompt
        reminder.save()
    return reminder


def fire_reminders() -> None:
    while claim(Reminder.Kind.REMINDER):
        pass
    tell_owners()


def tell_owners() -> None:
    has_mail = True
    for reminder in _live().filter(Q(awaits_mail=True) | Q(awaits_push=True)):
        row = Reminder.objects.filter(pk=reminder.pk, due_at=reminder.due_at)
        owner = reminder.space.user
        preferences = preferences_of(Actor(owner))
        with translation.override(preferences.language or settings.LANGUAGE_CODE):
            title, text = _news(reminder)
        path = reminder.chat.get_absolute_url() if reminder.chat else reverse("reminders")
        if row.filter(awaits_push=True).update(awaits_push=False):
            push.send(owner, {"title": title, "body": text, "url": path, "tag": str(reminder.pk)})
        is_ours = has_mail and row.filter(awaits_mail=True).update(awaits_mail=False)
        if is_ours and settings.HAS_MAIL_SERVER and preferences.mail_reminders:
            has_mail = _mail(owner.email, title, text, path)
            if not has_mail and timezone.now() - reminder.due_at < MAIL_PATIENCE:
                row.update(awaits_mail=True)


def _news(reminder: Reminder) -> tuple[str, str]:
    if not reminder.is_a_prompt:
        title = _("Reminder")
    elif reminder.error:
        title = _("A scheduled prompt has stopped, since it failed")
    else:
        title = _("A scheduled answer is ready")
    return title, _("Open MemoryHub to read it.") if reminder.is_confined else reminder.content


def _mail(address: str, title: str, text: str, path: str) -> bool:
    """Return False if the mail server is away, so that it is worth trying again."""
    subject = Truncator(" ".join(f"{title}: {text}".split())).chars(LONGEST_SUBJECT)
    link = settings.PUBLIC_URL and settings.PUBLIC_URL + path
    try:
        send_mail(f"[MemoryHub] {subject}", f"{text}\n\n{link}".strip(), None, [address])
    except OSError as error:
        logger.warning("A reminder could not be mailed (%s).", type(error).__name__)
        return _is_for_good(error)
    return True


def _is_for_good(error: OSError) -> bool:
    """Tell whether this one mail was refused, and would be again."""
    if isinstance(error, SMTPRecipientsRefused):
        return all(code >= 500 for code, _reason in error.recipients.values())
    return isinstance(error, SMTPDataError) and error.smtp_code >= 500
