import asyncio
import re

from django.utils.translation import gettext_lazy as _
from pydantic import Field

from chat.context.builder import PromptBuilder
from chat.markdown import links
from chat.models import Role, ToolCall, ToolResult
from chat.outside import pages
from chat.streams.database import call_db
from chat.tools import leaving, web_search
from chat.tools.base import Text, Tool
from memories.llm import tokens
from memories.switches import Switches

FILLED = 0.85  # of a result's room, which its title and address need too
PIECE = 200  # characters


class ReadPage(Tool):
    """Read a web page or PDF whose address the user wrote, or a search returned."""

    name = "read_page"
    label = _("Read a page")
    request_label = _("Reading a page")
    leaves_the_site = True

    url: Text
    part: int = Field(default=1, ge=1, description="Of a page that is too long to read at once")

    @classmethod
    def is_offered(cls, builder: PromptBuilder, switches: Switches) -> bool:
        return web_search.is_on(builder, switches)

    async def run(self, builder: PromptBuilder) -> str:
        # The known spelling is fetched, since even the choice of a spelling could carry a message.
        address = (await call_db(_known, builder)).get(links.digest(self.url))
        if not address:
            return "Error: only an address that the user wrote, or a search returned, can be read."

        async def fetch() -> list[ToolResult]:
            page = await pages.read(address)
            room = builder.context.budget.outside
            page.content = await asyncio.to_thread(self._part_of, page.content, room)
            return [page]

        return await leaving.call_out(builder, ToolCall(name=self.name, query=address), fetch)

    def _part_of(self, text: str, room: int) -> str:
        parts = [""]
        used = 0
        for piece in re.findall(rf"(?s).{{1,{PIECE}}}", text):
            cost = tokens.count(piece.replace("\n", "\n  "))  # as a prompt has it
            if used + cost > room * FILLED:
                parts.append("")
                used = 0
            parts[-1] += piece
            used += cost
        if len(parts) == 1:
            return text
        return f"[Part {self.part} of {len(parts)}]\n{''.join(parts[self.part - 1 : self.part])}"


def _known(builder: PromptBuilder) -> dict[str, str]:
    turns = builder.reply.conversation.messages.unreplaced().filter(muted=False)
    written = turns.filter(role=Role.USER).values_list("content", flat=True)
    found = ToolResult.objects.filter(call__reply__in=turns).exclude(url="")
    addresses = [*found.values_list("url", flat=True), *links.addresses_in("\n".join(written))]
    return {links.digest(address): address for address in addresses}
