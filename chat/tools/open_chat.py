from django.utils.translation import gettext_lazy as _
from pydantic import Field

from chat.context import searches
from chat.context.builder import PromptBuilder
from chat.streams.database import call_db
from chat.tools.base import Text, Tool
from memories.switches import Switches


class OpenChat(Tool):
    """Read the turns around what you were shown of an earlier chat, or around another turn."""

    name = "open_chat"
    label = _("Read more of an earlier chat")

    chat: Text = Field(description="The id that follows the chat's title")
    shift: int = Field(
        default=0,
        ge=-1000,
        le=1000,
        description="Read so many messages later, or earlier if negative",
    )

    @classmethod
    def is_offered(cls, builder: PromptBuilder, switches: Switches) -> bool:
        return builder.searches_by_tool and switches.reference_chat_history

    async def run(self, builder: PromptBuilder) -> searches.Found | str:
        given = builder.items
        found = await call_db(searches.open_chat, builder.context, given, self.chat, self.shift)
        return found or "Error: you were shown no chat with that id. Search for it first."
