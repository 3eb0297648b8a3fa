from django.utils.translation import gettext_lazy as _
from pydantic import Field

from chat.context import searches
from chat.context.builder import PromptBuilder
from chat.streams.database import call_db
from chat.tools.base import Text, Tool
from memories.switches import Switches


class ConversationSearch(Tool):
    """Search the user's earlier chats by subject. The query may name a time: "last week"."""

    name = "conversation_search"
    label = _("Searched your chats")

    query: Text
    max_results: int = Field(default=5, ge=1, le=10)

    @classmethod
    def is_offered(cls, builder: PromptBuilder, switches: Switches) -> bool:
        return builder.searches_by_tool and switches.reference_chat_history

    async def run(self, builder: PromptBuilder) -> searches.Found:
        return await call_db(
            searches.conversation_search, builder.context, self.query, self.max_results
        )
