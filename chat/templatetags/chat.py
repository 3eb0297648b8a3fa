"""What chats add to any page, the memory pages among them."""

from collections.abc import Iterable
from typing import Any

from django import template
from django.conf import settings
from django.core.paginator import Page, Paginator

from accounts import text_files
from accounts.access import visible_projects
from accounts.pages import actor_of
from chat import attachments, conversations, markdown, receipts, sources
from chat.models import Message, Receipt
from chat.views.sidebar import listing
from memories.models import Memory

REPLIES_LISTED = 20

register = template.Library()
register.filter("markdown", markdown.render)
register.filter("citations", sources.citations_of)
register.filter("sources_summary", sources.summary)


@register.inclusion_tag("chat/_sidebar.html", takes_context=True)
def sidebar(context: template.Context) -> dict[str, Any]:
    request = context["request"]
    actor, space, chat = actor_of(request), context.get("space"), context.get("conversation")
    project = space.project if space else None
    return {
        "request": request,
        "project": project,
        "projects": visible_projects(actor),
        **listing(actor, project.pk if project else None, chat.pk if chat else None),
    }


@register.simple_tag
def limits() -> dict[str, int]:
    return {
        "message": conversations.MESSAGE_LIMIT,
        "files": attachments.MOST_FILES,
        "file_size": text_files.SIZE_LIMIT,
    }


@register.simple_tag
def chat_model() -> dict[str, Any]:
    connection = settings.CHAT_CONNECTION
    return {"connection": connection, "status": connection.endpoint.status()}


@register.filter
def with_citations(memories: Iterable[Memory]) -> list[Memory]:
    """Loads every memory's source chats at once."""
    listed = list(memories)
    sources.load_citations(listed)
    return listed


@register.simple_tag
def replies_given(memory: Memory, page: str) -> Page[Message]:
    return Paginator(sources.replies_given(memory), REPLIES_LISTED).get_page(page)


@register.filter
def tally(receipt: Receipt) -> receipts.Tally:
    return receipts.Tally(**receipt.counts)
