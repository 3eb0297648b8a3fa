"""Sets, changes, snoozes and ends reminders."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import journal
from accounts.access import Actor, ConflictError, ids_of, one
from accounts.common import text
from accounts.common.phrases import Phrase
from chat.models import Message, Reminder
from chat.models.reminders import IS_CONFINED, REMINDER_LIMIT, is_dormant
from chat.reminders import recurrence
from memories.access import get_memory, get_space, in_reach, lock_writes, requires_lock
from memories.audience import audience_of, require_readable
from memories.privacy.masking import mask
from memories.store.timeline import check_day
from memories.switches import preferences_of

MOST = {Reminder.Kind.REMINDER: 500, Reminder.Kind.PROMPT: 20}  # of a user's, that are not done
OLDEST_START = timedelta(days=2 * 366)  # of a repeat, since each of its times is counted through

State = Reminder.State


def own(actor: Actor) -> QuerySet[Reminder]:
    rows = Reminder.objects.filter(in_reach(actor)).select_related("space__project")
    if actor.key:  # What forgetting has hidden is for its owner's eyes.
        rows = rows.exclude(is_dormant())
    return rows if audience_of(actor).sees_local_only else rows.exclude(IS_CONFINED)


def standing(actor: Actor) -> QuerySet[Reminder]:
    return own(actor).exclude(is_dormant())


def get_reminder(actor: Actor, reminder_id: UUID) -> Reminder:
    return one(own(actor), reminder_id)


def _locked(actor: Actor, reminder_id: UUID) -> Reminder:
    lock_writes(actor)
    return one(own(actor).select_for_update(of=["self"]), reminder_id)


@transaction.atomic
def add(
    actor: Actor,
    content: str,
    due_at: datetime,
    project_id: UUID | None = None,
    *,
    repeat: str = "",
    kind: str = Reminder.Kind.REMINDER,
    task_id: UUID | None = None,
    message: Message | None = None,
) -> Reminder:
    """Set a reminder. `message` is the reply that does so, and `task_id` what it is for."""
    lock_writes(actor)
    task = get_memory(actor, task_id) if task_id else None
    space = task.space if task else get_space(actor, project_id)
    reminder = Reminder(space=space, kind=kind, task=task, message=message)
    reminder.local_only = bool(task and task.local_only) or bool(
        message and message.conversation.local_only
    )
    require_readable(actor, space, reminder.local_only)
    require_room(actor, kind)
    _plan(actor, reminder, content, due_at, repeat)
    reminder.save()
    return reminder


def require_room(actor: Actor, kind: str) -> None:
    theirs = Reminder.objects.filter(space__owner=actor.user, space__is_erased=False, kind=kind)
    most = MOST[Reminder.Kind(kind)]
    if theirs.exclude(state=State.DONE).exclude(is_dormant()).count() >= most:
        raise ConflictError(
            _("You can have at most %(count)s of these. Delete one first.") % {"count": most}
        )


def checked_content(content: str) -> str:
    return mask(text.checked(content, Phrase("what.reminder", "A reminder"), REMINDER_LIMIT))


def _plan(actor: Actor, reminder: Reminder, content: str, due_at: datetime, repeat: str) -> None:
    check_day(due_at)
    reminder.content = checked_content(content)
    reminder.time_zone = preferences_of(actor).time_zone
    reminder.starts_at = due_at.replace(microsecond=0)
    reminder.repeat = recurrence.checked(repeat, due_at.astimezone(ZoneInfo(reminder.time_zone)))
    if reminder.repeat and due_at < timezone.now() - OLDEST_START:
        raise ValidationError(_("A repeat can start at most two years ago."))
    _await(reminder, recurrence.first(reminder))


def _await(reminder: Reminder, moment: datetime | None) -> None:
    reminder.state = State.WAITING if moment else State.DONE
    reminder.due_at = moment or reminder.due_at
    reminder.fires_at = moment
    reminder.awaits_mail = reminder.awaits_push = False
    reminder.failures, reminder.error = 0, ""


@transaction.atomic
def change(actor: Actor, reminder_id: UUID, **changes: Any) -> Reminder:
    """Change its `content`, `due_at` or `repeat`. A new wording alone keeps its times."""
    reminder = _locked(actor, reminder_id)
    content = changes.get("content", reminder.content)
    due_at, repeat = changes.get("due_at", reminder.due_at), changes.get("repeat", reminder.repeat)
    keeps_its_time = abs(due_at - reminder.due_at) < timedelta(minutes=1)
    has_fired = keeps_its_time and reminder.state in {State.DUE, State.DONE}
    if keeps_its_time and repeat == reminder.repeat:
        reminder.content = checked_content(content)
    else:
        if reminder.state == State.DONE:
            require_room(actor, reminder.kind)
        _plan(actor, reminder, content, due_at, repeat)
        if has_fired:  # Only its repeat is new.
            _await(reminder, recurrence.following(reminder, timezone.now()))
    reminder.save()
    return reminder


@transaction.atomic
def snooze(actor: Actor, reminder_id: UUID, until: datetime) -> Reminder:
    """Put off this one time. A repeat goes on as before."""
    reminder = _locked(actor, reminder_id)
    if reminder.state not in {State.WAITING, State.DUE}:
        raise ConflictError(_("That reminder is done or paused."))
    require_ahead(until)
    ahead = recurrence.following(reminder, max(reminder.due_at, timezone.now()))
    _await(reminder, min(until, ahead or until))
    reminder.save()
    return reminder


def require_ahead(moment: datetime) -> None:
    if moment < timezone.now() - timedelta(minutes=1):
        raise ValidationError(_("That time has passed."))


@transaction.atomic
def tick_off(actor: Actor, reminder_id: UUID, due_at: datetime | None = None) -> Reminder:
    """End this one time. With its `due_at`, a second press does not end the next one too."""
    reminder = _locked(actor, reminder_id)
    if reminder.state != State.DONE and due_at in {None, reminder.due_at}:
        _await(reminder, recurrence.following(reminder, max(reminder.due_at, timezone.now())))
        reminder.save()
    return reminder


@transaction.atomic
def set_paused(actor: Actor, reminder_id: UUID, is_paused: bool) -> Reminder:
    reminder = _locked(actor, reminder_id)
    if reminder.state == State.DONE:
        raise ConflictError(_("That reminder is done."))
    if is_paused:
        _await(reminder, None)
        reminder.state = State.PAUSED
    elif reminder.state == State.PAUSED:
        ahead = recurrence.following(reminder, timezone.now())
        _await(reminder, ahead if reminder.repeat else reminder.due_at)
    reminder.save()
    return reminder


@transaction.atomic
def delete(actor: Actor, reminder_id: UUID) -> None:
    remove(Reminder.objects.filter(pk=_locked(actor, reminder_id).pk))


@requires_lock
def remove(reminders: QuerySet[Reminder]) -> None:
    if ids := ids_of(reminders):
        journal.note("reminders", None, ids=ids)
        Reminder.objects.filter(pk__in=ids).delete()


@requires_lock
def cut_loose(message_ids: Collection[UUID]) -> None:
    """Let reminders outlive the replies that set them, with nothing revived or let out by that."""
    reminders = Reminder.objects.filter(message__in=message_ids)
    remove(reminders.filter(is_dormant()))
    reminders.filter(IS_CONFINED).update(local_only=True)
