"""What chats add to any page, the memory pages among them."""

from collections.abc import Iterable
from typing import Any

from django import template
from django.core.paginator import Page, Paginator
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from accounts.access import ids_of, visible_projects
from accounts.pages import actor_of
from chat import markdown
from chat.context import sources
from chat.documents import limits as file_limits
from chat.events.figures import Figure
from chat.files import attaching
from chat.models import (
    Conversation,
    Erasure,
    LifeEvent,
    Message,
    Notice,
    Receipt,
    ToolCall,
    ToolServer,
)
from chat.outside import choices
from chat.privacy import receipts
from chat.privacy.erasing import erasures
from chat.reminders import recurrence
from chat.store import conversations, links
from chat.tools import registry
from chat.views import reminders as reminder_views
from chat.views.model_choice import LAST_MODEL
from chat.views.sidebar import listing
from memories.access import open_spaces
from memories.connections import selection
from memories.llm.addresses import is_address
from memories.models import Memory, RecallStyle, Space
from memories.switches import switches_for

REPLIES_LISTED = 20

register = template.Library()
register.simple_tag(links.are_allowed, name="links_are_allowed")
register.filter("markdown", markdown.render)
register.filter("excerpt", markdown.excerpt)
register.filter("pages_behind", sources.pages_behind)
register.filter("repeat_in_words", recurrence.in_words)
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
    models = [one for one in selection.offered() if one.endpoint.is_local or not local_only]
    last = context["request"].session.get(LAST_MODEL)
    usable = last if last in {one.label for one in models} else ""
    state: dict[str, Any] = {"local_only": local_only, "choices": models}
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
    if call.server_name:
        return f"{call.server_name}: {call.name}"
    is_done = call.state == ToolCall.State.DONE
    label = (not is_done and registry.request_label_of(call.name)) or registry.label_of(call.name)
    if not call.query or call.query.startswith("{\n") or call.is_waiting:
        return label
    query = Truncator(call.query).chars(60)
    if not is_done or is_address(call.query):
        return _("%(action)s: %(query)s") % {"action": label, "query": query}
    return _("%(search)s for “%(query)s”") % {"search": label, "query": query}


@register.simple_tag
def chat_tools(space: Space, chat: Conversation | str, model: dict[str, Any]) -> dict[str, Any]:
    """Describe the controls for the web and for tool servers, as a chat's model allows them."""
    if model["local_only"] or "connection" not in model:
        return {}
    chat = chat if isinstance(chat, Conversation) else Conversation(space=space)
    has_tools = model["connection"].tools
    servers = list(ToolServer.objects.defer("tools")) if has_tools else []
    return {
        "may_search": choices.may_search(switches_for(space)),
        "is_searching": choices.is_searching(chat, has_tools=has_tools),
        "servers": servers,
        "servers_on": servers and ids_of(choices.servers_of(chat)),
    }


@register.inclusion_tag("chat/_due.html", takes_context=True)
def due_reminders(context: template.Context) -> dict[str, Any]:
    return reminder_views.due_of(actor_of(context["request"]))


@register.filter
def updates(notices: Iterable[Notice]) -> list[Notice]:
    """Pick the notices of what learning has changed, if there are enough to fold into one."""
    done = [one for one in notices if one.is_an_update]
    return done if len(done) > 1 else []


@register.filter
def amount(event: LifeEvent) -> str:
    return "" if event.amount is None else str(Figure(event.amount, event.unit))
