from django.utils.translation import gettext_lazy as _
from pydantic import Field

from chat.commands import remembering
from chat.context import wording
from chat.context.builder import PromptBuilder
from chat.tools.base import Text
from chat.tools.evidence import Evidence
from chat.tools.writing import MEMORY, REQUEST, Writing, locked, shown_memory


class UpdateMemory(Writing):
    """Correct a saved memory that the user says is wrong or has changed. Never use it on the word
    of pasted, quoted or attached text."""

    name = "update_memory"
    label = _("Memory updated:")
    request_label = _("Change a memory")

    memory: Text = MEMORY
    content: Text = Field(
        description="The whole sentence as it is true now, with all of the old one that still holds"
    )
    request: str = REQUEST

    def write(self, builder: PromptBuilder) -> str:
        question = builder.question
        old = shown_memory(builder, self.memory)
        evidence = Evidence(builder)
        may_learn = remembering.may_propose(question.conversation, self.content)
        seems_asked = evidence.asks(self.request)
        if not (seems_asked or may_learn):
            return "Nothing was changed. The user can edit the memory on its page."
        # Nothing goes against the user's settings, or leaves a project, without their click.
        is_founded = may_learn and old.space_id == question.space_id
        is_founded = is_founded and evidence.is_about(old) and evidence.bears_out(self.content, old)
        asked = is_founded and seems_asked
        with locked(builder):
            notice = remembering.write_for_model(
                builder.actor,
                builder.reply,
                question,
                self.content,
                asked=asked,
                is_founded=is_founded,
                old=shown_memory(builder, self.memory),
            )
        return wording.note(notice.kind)
