from django.utils.translation import gettext_lazy as _
from pydantic import Field

from chat.commands import mute_requests
from chat.context import wording
from chat.context.builder import PromptBuilder
from chat.tools.base import Text
from chat.tools.evidence import Evidence
from chat.tools.writing import REQUEST, Refused, Writing, locked
from memories.models import SUBJECT_LIMIT


class StopMentioning(Writing):
    """Leave a person or topic out of later answers, when the user asks you not to bring it up.
    Nothing is erased, and it returns whenever they name it themselves."""

    name = "stop_mentioning"
    label = _("Left out of answers unless you bring it up:")
    request_label = _("Stop mentioning a subject")

    subject: Text = Field(description="The name alone, never a pronoun")
    request: str = REQUEST

    def write(self, builder: PromptBuilder) -> str:
        evidence = Evidence(builder)
        is_founded = not evidence.has_read_outside_text or evidence.asks(self.subject)
        if not (evidence.asks(self.request) and is_founded):
            raise Refused("Nothing was changed. The user can mute a subject on its page.")
        if not 0 < len(self.subject.strip()) <= SUBJECT_LIMIT:
            raise Refused("Error: give one short name.")
        with locked(builder):
            return wording.note(mute_requests.mute(builder.actor, builder.reply, self.subject).kind)
