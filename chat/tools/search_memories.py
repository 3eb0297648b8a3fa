from django.utils.translation import gettext_lazy as _

from chat.context import searches
from chat.context.builder import PromptBuilder
from chat.streams.database import call_db
from chat.tools.base import Text, Tool
from memories.switches import Switches


class SearchMemories(Tool):
    """Search the facts and preferences that the user has saved."""

    name = "search_memories"
    label = _("Searched your memories")

    query: Text

    @classmethod
    def is_offered(cls, builder: PromptBuilder, switches: Switches) -> bool:
        return builder.searches_by_tool and switches.use_saved_memories

    async def run(self, builder: PromptBuilder) -> searches.Found:
        return await call_db(searches.search_memories, builder.context, self.query)
