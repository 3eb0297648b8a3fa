from contextlib import suppress
from functools import partial

from django.utils.translation import gettext_lazy as _
from pydantic import Field

from chat.context.builder import PromptBuilder
from chat.models import Conversation, ToolCall
from chat.outside import choices, search, setup
from chat.outside.failures import OutsideError
from chat.streams.database import call_db
from chat.tools import approval, leaving, smuggling
from chat.tools.base import Text, Tool
from memories.privacy.masking import mask
from memories.switches import Switches


def is_on(builder: PromptBuilder, switches: Switches) -> bool:
    if not choices.may_search(switches):
        return False
    chat = Conversation.objects.only("searches_web").get(pk=builder.reply.conversation_id)
    return choices.is_searching(chat, has_tools=builder.connection.tools)


class WebSearch(Tool):
    """Search the web, for what is recent, local or beyond what you know. The query leaves the
    site, so put nothing personal in it that the search does not need."""

    name = "web_search"
    label = _("Searched the web")
    request_label = _("Search the web")
    leaves_the_site = True

    query: Text = Field(description="A few keywords")

    @classmethod
    def is_offered(cls, builder: PromptBuilder, switches: Switches) -> bool:
        return is_on(builder, switches)

    async def run(self, builder: PromptBuilder) -> str:
        provider = await call_db(setup.provider)
        query = search.as_sent(mask(self.query))
        if not (provider and query):
            return "Error: there is nothing to search."
        is_suspect = await call_db(smuggling.is_suspect, builder, query, may_reword=True)
        call = ToolCall(name=self.name, query=query, is_suspect=is_suspect)
        return await leaving.call_out(builder, call, partial(search.search, provider, query))


def is_asked_of_the_app(builder: PromptBuilder) -> bool:
    """Tell whether the Search control is on, for a model that cannot search by itself."""
    if builder.connection.tools or not builder.reply.conversation.searches_web:
        return False
    return leaving.may_leave(builder) and is_on(builder, builder.context.switches)


async def search_for_the_message(builder: PromptBuilder) -> None:
    provider = await call_db(setup.provider)
    query = search.as_sent(mask(builder.question.content))
    if provider and query:
        call = ToolCall(name=WebSearch.name, query=query)
        await approval.begin(builder, call, asks=False)
        fetch = partial(search.search, provider, query)
        with suppress(OutsideError):  # It is shown above the answer.
            room = builder.context.budget.outside
            builder.results = await leaving.bring(builder, call, fetch, room)
