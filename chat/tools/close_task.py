from django.utils.translation import gettext_lazy as _

from chat.commands import notices
from chat.context.builder import PromptBuilder
from chat.models import Notice
from chat.tools.base import Text
from chat.tools.evidence import Evidence
from chat.tools.writing import MEMORY, REQUEST, Writing, locked, shown_memory
from memories.store import operations


class CloseTask(Writing):
    """Close a saved task or plan that the user says is done, dropped or over."""

    name = "close_task"
    label = _("Closed:")
    request_label = _("Close a task")

    memory: Text = MEMORY
    outcome: operations.Outcome = "done"
    request: str = REQUEST

    def write(self, builder: PromptBuilder) -> str:
        evidence = Evidence(builder)
        at_once = evidence.asks(self.request) and evidence.is_about(
            shown_memory(builder, self.memory)
        )
        with locked(builder):
            memory = shown_memory(builder, self.memory)
            if at_once:
                operations.end(memory, self.outcome)
            else:
                operations.ask_if_over(memory)
            notices.notify(builder.reply, Notice.Kind.CLOSED, memory)
        return (
            "The app has closed it."
            if at_once
            else "The app is asking the user whether it is over."
        )
