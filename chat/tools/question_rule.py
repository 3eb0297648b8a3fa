from difflib import get_close_matches

from django.utils.translation import gettext_lazy as _
from pydantic import Field

from chat.commands import remembering
from chat.context.builder import PromptBuilder
from chat.models import Notice
from chat.tools.base import Text
from chat.tools.evidence import Evidence
from chat.tools.writing import REQUEST, Refused, Writing, locked
from memories.models import Memory
from memories.switches import Switches

ALIKE = 0.5  # by difflib's ratio


class QuestionRule(Writing):
    """Use this when the user says that a team rule is out of date, or asks you to change one. Only
    an admin can, so it saves what the user decided, and offers them a button to ask one."""

    name = "question_rule"
    label = _("Goes against a team rule")
    request_label = _("Question a rule")

    rule: Text = Field(description="The rule's text as you were shown it")
    content: Text = Field(description="What holds now, as one sentence that stands alone")
    request: str = REQUEST

    @classmethod
    def is_offered(cls, builder: PromptBuilder, switches: Switches) -> bool:
        project = builder.context.space.project
        has_rules = bool(project and project.is_shared and builder.context.rules)
        return has_rules and switches.use_saved_memories

    def write(self, builder: PromptBuilder) -> str:
        rules = {rule.content: rule for rule in builder.context.rules}
        meant = [text for text in rules if self.rule.strip() in text]
        if not (meant := meant or get_close_matches(self.rule, rules, 1, ALIKE)):
            raise Refused("Error: the project has no such rule. Copy its text.")
        given = [item.source for item in builder.items if isinstance(item.source, Memory)]
        evidence = Evidence(builder)
        may_learn = remembering.may_propose(builder.question.conversation, self.content)
        is_founded = evidence.bears_out(self.content, *given)
        asked = is_founded and evidence.asks(self.request)
        if not (asked or may_learn):
            raise Refused("Nothing was changed. The user can ask an admin on the Rules page.")
        with locked(builder):
            notice = remembering.write_for_model(
                builder.actor,
                builder.reply,
                builder.question,
                self.content,
                asked=asked,
                is_founded=is_founded,
            )
            if notice.memory_id is None:
                raise Refused("Error: that could not be saved. Give one short sentence.")
            Memory.objects.filter(pk=notice.memory_id).update(contradicts=rules[meant[0]])
        if notice.kind == Notice.Kind.PROPOSED:
            return "The rule is unchanged. If the user keeps the suggestion, they can ask an admin."
        return "Saved. The rule is unchanged, and the user is shown a button to ask an admin."
