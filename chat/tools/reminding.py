"""Sets a reminder for a model that has no tools, which would promise one and do nothing."""

from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import translation
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from accounts.common.translation import translated
from chat.context.builder import Presence, PromptBuilder
from chat.models import Reminder
from chat.reminders import requests, store


def answer_for_the_model(builder: PromptBuilder) -> str:
    """Return the app's own answer if the message asks for a reminder, or else ""."""
    context = builder.context
    request = requests.read(builder.question.content, context.now)
    if request is None or builder.presence == Presence.ABSENT:
        return ""
    with translation.override(context.language):
        if context.is_temporary:
            return _("A temporary chat cannot set a reminder.")
        if request.when is None:
            return _(
                "I could not tell when, so no reminder is set. Say it like “Remind me on Friday "
                "at 3 pm to call Ana”, or use the [Reminders](%(page)s) page."
            ) % {"page": reverse("reminders")}
        try:
            reminder = store.add(
                builder.actor,
                request.content,
                request.when.due_at,
                context.space.project_id,
                repeat=request.when.repeat,
                kind=Reminder.Kind.PROMPT if request.is_a_prompt else Reminder.Kind.REMINDER,
                message=builder.reply,
            )
        except ValidationError as error:
            return translated(error.messages[0])
        when = date_format(reminder.due_at.astimezone(context.now.tzinfo), _("l j F Y, H:i"))
        if request.is_a_prompt:
            return _("I will answer that in a new chat, first on %(when)s.") % {"when": when}
        return _("I will remind you on %(when)s.") % {"when": when}
