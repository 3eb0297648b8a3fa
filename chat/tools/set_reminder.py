from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pydantic import Field

from chat.context import wording
from chat.context.builder import PromptBuilder
from chat.models import Reminder
from chat.reminders import store
from chat.streams.database import call_db
from chat.tools.base import Text, Tool
from chat.tools.evidence import Evidence
from chat.tools.writing import MOST_CHANGES, Refused, locked
from memories.switches import Switches


class SetReminder(Tool):
    """Remind the user at a time that they ask for, or schedule a prompt for you to answer then."""

    name = "set_reminder"
    label = _("Reminder")
    request_label = _("Set a reminder")
    writes = True

    content: Text = Field(description="In the user's words, without the time")
    when: datetime | None = Field(
        default=None, description="The first time, local, as 2030-01-31T09:00. Mornings are at 9"
    )
    in_minutes: int | None = Field(default=None, ge=1, le=10**6, description="In place of `when`")
    repeat: str = Field(default="", description="An RRULE, as FREQ=WEEKLY;BYDAY=MO")
    is_a_prompt: bool = Field(default=False, description="You are to answer it, in a new chat")

    @classmethod
    def is_offered(cls, builder: PromptBuilder, switches: Switches) -> bool:
        return True

    def may_be_planted(self, builder: PromptBuilder) -> bool:
        return Evidence(builder).may_have_prompted(self.content)

    async def run(self, builder: PromptBuilder) -> str:
        try:
            return await call_db(self._set, builder)
        except Refused as refusal:
            return str(refusal)
        except ValidationError as error:
            return f"Error: {error.messages[0]} It is now {wording.moment(builder.context.now)}."

    def _set(self, builder: PromptBuilder) -> str:
        zone = builder.context.switches.time_zone
        if self.in_minutes:
            due_at = timezone.now() + timedelta(minutes=self.in_minutes)
        elif self.when:
            due_at = self.when if self.when.tzinfo else self.when.replace(tzinfo=zone)
        else:
            raise ValidationError("Give `when` or `in_minutes`.")
        store.require_ahead(due_at)
        with locked(builder):
            if builder.reply.reminders.count() >= MOST_CHANGES:
                raise Refused("Error: that is enough for one turn.")
            reminder = store.add(
                builder.actor,
                self.content,
                due_at,
                builder.context.space.project_id,
                repeat=self.repeat,
                kind=Reminder.Kind.PROMPT if self.is_a_prompt else Reminder.Kind.REMINDER,
                message=builder.reply,
            )
        return (
            f"The app has set it for {wording.moment(reminder.due_at.astimezone(zone))}. "
            f"It repeats: {reminder.repeat or 'never'}. "
            "The user can change or delete it under your answer, or on the Reminders page."
        )
