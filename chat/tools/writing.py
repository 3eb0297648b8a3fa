"""What the tools that change memory share."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from django.db import transaction
from pydantic import Field

from chat.context.builder import PromptBuilder
from chat.learning import grounding
from chat.privacy.erasing import muting
from chat.streams.database import call_db
from chat.tools.base import Tool
from memories.access import lock_writes
from memories.llm.escaping import escape
from memories.models import Memory
from memories.switches import Switches

MOST_CHANGES = 5  # for one reply
ALIKE = 0.8  # by difflib's ratio

REQUEST = Field(
    default="",
    description="The words of the user's last message that ask for or tell of this, verbatim",
)
MEMORY = Field(description="The memory's text as you were shown it, without its date")


class Refused(Exception):
    """Nothing was changed. The message is for the model."""


class Writing(Tool):
    writes = True

    @classmethod
    def is_offered(cls, builder: PromptBuilder, switches: Switches) -> bool:
        return switches.use_saved_memories

    async def run(self, builder: PromptBuilder) -> str:
        return await call_db(self._attempt, builder)

    def _attempt(self, builder: PromptBuilder) -> str:
        if builder.reply.notices.count() >= MOST_CHANGES:
            return "Error: that is enough for one turn."
        try:
            return self.write(builder)
        except Refused as refusal:
            return str(refusal)

    @abstractmethod
    def write(self, builder: PromptBuilder) -> str:
        """Make the change, leave a notice under the reply, and tell the model what happened."""


@contextmanager
def locked(builder: PromptBuilder) -> Iterator[None]:
    with transaction.atomic():
        lock_writes(builder.actor)
        builder.reply.refresh_from_db(fields=["muted", "state"])
        if not builder.reply.unfinished:
            raise Refused("Error: the user has stopped this answer.")
        if builder.reply.muted or muting.was_given_the_forgotten(builder.reply):
            raise Refused("Error: the user has just had something forgotten, so nothing was saved.")
        yield


def shown_memory(builder: PromptBuilder, text: str) -> Memory:
    """Find the memory that a model quotes, among those that it was given."""
    given = [item.source for item in builder.items if isinstance(item.source, Memory)]
    by_text = {escape(memory.content): memory for memory in given if not memory.is_insight}
    text = re.sub(r"^(?:- )?\[[\d-]+\] ", "", text)
    holding = [content for content in by_text if text.strip("….") in content]
    if text in by_text or len(holding) != 1:
        holding = get_close_matches(text, by_text, 1, ALIKE)
    holding = [content for content in holding if not grounding.invents(text, content)]
    current = Memory.objects.current().filter(pk__in=[by_text[one].pk for one in holding])
    if memory := current.select_related("space__project").first():
        return memory
    raise Refused("Error: you were shown no such memory in use. Search for it, and copy its text.")
