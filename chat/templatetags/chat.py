"""What chats add to any page, the memory pages among them."""

from collections.abc import Iterable
from typing import Any

from django import template
from django.core.paginator import Page, Paginator
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from accounts.access import visible_projects
from accounts.pages import actor_of
from chat import markdown
from chat.context import sources
from chat.documents import limits as file_limits
from chat.events.figures import Figure
from chat.files import attaching
from chat.models import Conversation, Erasure, LifeEvent, Message, Notice, Receipt, ToolCall
from chat.privacy import receipts
from chat.privacy.erasing import erasures
from chat.store import conversations, links
from chat.tools import registry
from chat.views.model_choice import LAST_MODEL
from chat.views.sidebar import listing
from memories.access import open_spaces
from memories.connections import selection
from memories.models import Memory, RecallStyle, Space
from memories.switches import switches_for

REPLIES_LISTED = 20

register = template.Library()
register.simple_tag(links.are_allowed, name="links_are_allowed")
register.filter("markdown", markdown.render)
register.filter("excerpt", markdown.excerpt)
register.filter("citations", sources.citations_of)
register.filter("sources_summary", sources.summary)


@register.inclusion_tag("chat/_sidebar.html", takes_context=True)
def sidebar(context: template.Context) -> dict[str, Any]:
    request = context["request"]
    actor = actor_of(request)
    space = context.get("space")
    chat = context.get("conversation")
    project = space.project if space else None
    return {
        "request": request,
        "project": project,
        "projects": visible_projects(actor),
        **listing(actor, project.pk if project else None, chat.pk if chat else None),
    }


@register.simple_tag
def recalls_on_request(space: Space) -> bool:
    return switches_for(space).recall_style == RecallStyle.WHEN_ASKED


@register.simple_tag(takes_context=True)
def has_closed_spaces(context: template.Context) -> bool:
    actor = actor_of(context["request"])
    return actor.user.spaces.exclude(pk__in=open_spaces(actor)).exists()


@register.simple_tag
def limits() -> dict[str, int]:
    return {
        "message": conversations.MESSAGE_LIMIT,
        "files": attaching.MOST_FILES,
        "file_size": file_limits.SIZE,
    }


@register.simple_tag(takes_context=True)
def chat_model(context: template.Context, space: Space, chat: Conversation | str) -> dict[str, Any]:
    """Describe a chat's model and the choices. A new chat gets the last one picked, if usable."""
    if isinstance(chat, Conversation):
        local_only = chat.is_confined
    else:
        local_only = space.local_only
    choices = [one for one in selection.offered() if one.endpoint.is_local or not local_only]
    last = context["request"].session.get(LAST_MODEL)
    usable = last if last in {one.label for one in choices} else ""
    state: dict[str, Any] = {"local_only": local_only, "choices": choices}
    try:
        name = chat.model if isinstance(chat, Conversation) else usable
        return state | {"connection": selection.choose(name, local_only=local_only)}
    except selection.Unavailable as error:
        return state | {"problem": error.messages[0]}


@register.filter
def with_citations(memories: Iterable[Memory]) -> list[Memory]:
    """Load every memory's source chats at once."""
    listed = list(memories)
    sources.load_citations(listed)
    return listed


@register.simple_tag
def replies_given(memory: Memory, page: str) -> Page[Message]:
    return Paginator(sources.replies_given(memory), REPLIES_LISTED).get_page(page)


@register.filter
def tally(receipt: Receipt) -> receipts.Tally:
    return receipts.Tally(**receipt.counts)


@register.simple_tag(takes_context=True)
def accounts_being_erased(context: template.RequestContext) -> list[Erasure]:
    return list(erasures.of_accounts(actor_of(context.request)))


@register.filter
def heading(call: ToolCall) -> str:
    label = registry.label_of(call.name)
    if not call.query:
        return label
    query = Truncator(call.query).chars(60)
    return _("%(search)s for “%(query)s”") % {"search": label, "query": query}


@register.filter
def updates(notices: Iterable[Notice]) -> list[Notice]:
    """Pick the notices of what learning has changed, if there are enough to fold into one."""
    done = [one for one in notices if one.is_an_update]
    return done if len(done) > 1 else []


@register.filter
def amount(event: LifeEvent) -> str:
    return "" if event.amount is None else str(Figure(event.amount, event.unit))
