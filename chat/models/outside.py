"""What lies beyond the site: the search provider, tool servers, and the text that they return."""

from urllib.parse import urlsplit

from django.db import models

from accounts.models import Record, User
from chat.models.chats import InSpace
from chat.models.context import ToolCall
from memories.models import Space

SERVER_NAME_LIMIT = 30


class SearchProvider(models.Model):
    """The site admin's choice, which overrides the environment's. It has at most one row."""

    name = models.CharField(max_length=20, blank=True)  # It is empty for no search at all.
    base_url = models.TextField(blank=True)
    encrypted_key = models.TextField(blank=True)


class ToolServer(Record):
    """An MCP server that a site admin has added."""

    name = models.CharField(max_length=SERVER_NAME_LIMIT, unique=True)
    url = models.TextField()
    encrypted_key = models.TextField(blank=True)
    # As it listed them to the admin. So no turn waits for it, and it cannot reword them unseen.
    tools = models.JSONField(default=list)
    spaces = models.ManyToManyField(Space, related_name="tool_servers")  # whose chats have it

    class Meta:
        ordering = ["name"]


class ToolGrant(Record):
    """A user has allowed one tool of a server for good."""

    user = models.ForeignKey(User, models.CASCADE, db_index=False, related_name="+")
    server = models.ForeignKey(ToolServer, models.CASCADE, related_name="grants")
    tool = models.TextField()

    class Meta:
        ordering = ["created_at"]
        constraints = [
            models.UniqueConstraint(fields=["user", "server", "tool"], name="granted_once")
        ]


class ToolResult(InSpace):
    """Text that a call brought from outside. It is never indexed, and never learned from."""

    call = models.ForeignKey(ToolCall, models.CASCADE, related_name="results")
    url = models.TextField(blank=True)
    title = models.TextField(blank=True)
    content = models.TextField(blank=True)

    class Meta:
        ordering = ["created_at"]

    @property
    def host(self) -> str:
        return (urlsplit(self.url).hostname or "").removeprefix("www.")
