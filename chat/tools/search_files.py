from django.utils.translation import gettext_lazy as _

from chat.context import searches
from chat.context.builder import PromptBuilder
from chat.streams.database import call_db
from chat.tools.base import Text, Tool
from memories.switches import Switches


class SearchFiles(Tool):
    """Search the files of this chat, of its project and of earlier chats, by words or meaning."""

    name = "search_files"
    label = _("Searched your files")

    query: Text

    @classmethod
    def is_offered(cls, builder: PromptBuilder, switches: Switches) -> bool:
        return builder.has_files or (builder.searches_by_tool and switches.reference_chat_history)

    async def run(self, builder: PromptBuilder) -> searches.Found:
        return await call_db(searches.search_files, builder.context, self.query)
