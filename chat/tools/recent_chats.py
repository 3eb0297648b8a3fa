from datetime import datetime
from typing import Literal

from django.utils.translation import gettext_lazy as _
from pydantic import Field

from chat.context import searches
from chat.context.builder import PromptBuilder
from chat.streams.database import call_db
from chat.tools.base import Tool
from memories.switches import Switches


class RecentChats(Tool):
    """List the user's earlier chats by date, with how each began and ended."""

    name = "recent_chats"
    label = _("Looked at your recent chats")

    n: int = Field(default=3, ge=1, le=20)
    sort_order: Literal["asc", "desc"] = "desc"
    before: datetime | None = None
    after: datetime | None = None

    @classmethod
    def is_offered(cls, builder: PromptBuilder, switches: Switches) -> bool:
        return builder.searches_by_tool and switches.reference_chat_history

    async def run(self, builder: PromptBuilder) -> searches.Found:
        context = builder.context
        before, after = (
            time and time.replace(tzinfo=time.tzinfo or context.switches.time_zone)
            for time in (self.before, self.after)
        )
        return await call_db(searches.recent_chats, context, self.n, self.sort_order, before, after)
