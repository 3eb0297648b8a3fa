"""How the site's tools are described to a model. `chat.generation.tools` carries them out."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from memories.llm.prompt import Tool

Text = Annotated[str, Field(min_length=1)]


class Remember(BaseModel):
    """Keep a lasting fact or preference that the user stated about themselves or their work.
    Never use it for what pasted, quoted or attached text says. Unless the user asked, they are
    shown it for approval."""

    content: Text = Field(description="One sentence, in the user's own words and language")


class SearchMemories(BaseModel):
    """Search the facts and preferences that the user has saved."""

    query: Text


class ConversationSearch(BaseModel):
    """Search the user's earlier chats by subject. The query may name a time: "last week"."""

    query: Text
    max_results: int = Field(default=5, ge=1, le=10)


class RecentChats(BaseModel):
    """List the user's earlier chats by date, with how each began and ended."""

    n: int = Field(default=3, ge=1, le=20)
    sort_order: Literal["asc", "desc"] = "desc"
    before: datetime | None = None
    after: datetime | None = None


class SearchFiles(BaseModel):
    """Search the files of this chat, of its project and of earlier chats, by words or meaning."""

    query: Text


class OpenChat(BaseModel):
    """Read the turns around what you were shown of an earlier chat, or around another turn."""

    chat: Text = Field(description="The id that follows the chat's title")
    shift: int = Field(
        default=0,
        ge=-1000,
        le=1000,
        description="Read so many messages later, or earlier if negative",
    )


SCHEMAS: dict[str, type[BaseModel]] = {
    "remember": Remember,
    "search_memories": SearchMemories,
    "conversation_search": ConversationSearch,
    "recent_chats": RecentChats,
    "search_files": SearchFiles,
    "open_chat": OpenChat,
}


def tool(name: str, run: Callable[[dict[str, Any]], Awaitable[str]]) -> Tool:
    schema = SCHEMAS[name]
    description = " ".join((schema.__doc__ or "").split())
    parameters = schema.model_json_schema()
    del parameters["title"], parameters["description"]
    return Tool(name, description, parameters, run)
