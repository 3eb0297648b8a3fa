"""Imports a reminder or a scheduled prompt."""

from zoneinfo import ZoneInfo

from django.utils import timezone

from accounts.access import Actor
from accounts.models import known_as
from chat.models import Import, Reminder
from chat.reminders import recurrence
from chat.reminders.store import checked_content, require_room
from chat.transfer.formats.records import Alarm
from chat.transfer.importer import meanwhile
from chat.transfer.importer.places import space_for
from memories.access import in_reach, own_memories, requires_lock
from memories.privacy import tombstones
from memories.switches import time_zones


@requires_lock
def store(actor: Actor, job: Import, alarm: Alarm) -> bool:
    """Return whether it is new. A prompt comes paused, since a file must not run one unseen."""
    if Reminder.objects.filter(in_reach(actor), known_as(alarm.id)).exists():
        return False
    reminder = Reminder(
        **alarm.model_dump(exclude={"record", "id", "project", "task"}),
        task=own_memories(actor).filter(known_as(alarm.task)).first() if alarm.task else None,
        space=space_for(actor, job, alarm.project),
        origin_id=alarm.id,
        import_id=job.pk,
    )
    reminder.content = checked_content(alarm.content)
    reminder.time_zone = alarm.time_zone if alarm.time_zone in time_zones() else "UTC"
    start = alarm.starts_at.astimezone(ZoneInfo(reminder.time_zone))
    reminder.repeat = recurrence.checked(alarm.repeat, start)
    reminder.is_hidden |= bool(
        meanwhile.forgotten_in(job, [alarm.content])
        or tombstones.among(actor.user.pk, [alarm.content], only_forgotten=True)
    )
    if reminder.state != Reminder.State.DONE:
        require_room(actor, alarm.kind)
        if reminder.is_a_prompt:
            reminder.state, reminder.fires_at = Reminder.State.PAUSED, None
    if reminder.fires_at and reminder.fires_at < timezone.now():  # It has been mailed already.
        reminder.state, reminder.due_at = Reminder.State.DUE, reminder.fires_at
        reminder.fires_at = recurrence.following(reminder, timezone.now())
    reminder.save()
    return True
