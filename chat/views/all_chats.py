"""The page of all chats, which moves them between projects."""

from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_http_methods
from django_htmx.http import trigger_client_event

from accounts.access import Actor, visible_projects
from accounts.pages import Request, actor_of, announce, cleaned
from chat import moves
from chat.access import own_conversations
from chat.forms import ArchiveFilterForm, ChatMoveForm
from chat.store import conversations
from memories.access import get_space

PAGE = 200


@require_http_methods(["GET", "POST"])
def arrange(request: Request) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "POST":
        options = cleaned(ChatMoveForm(request.POST))
        news = _move(actor, options["ids"], options["to"])
        return trigger_client_event(announce(request, news, "chats-arrange"), "chatChanged")
    filters = cleaned(ArchiveFilterForm(request.GET))
    found = conversations.listed(actor, filters["space"]).filter(title__icontains=filters["q"])
    if filters["archived"]:
        found = found.filter(archived=True)
    if filters["shared"]:
        found = found.filter(link__isnull=False)
    context = {
        "space": get_space(actor, filters["space"]),
        "projects": list(visible_projects(actor)),
        "page": Paginator(found.select_related("link"), PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "chat/arrange.html", context)


def _move(actor: Actor, ids: list[UUID], project_id: UUID | None) -> str:
    """Move chats, and say what really moved."""
    space = get_space(actor, project_id)
    chats = own_conversations(actor).filter(pk__in=ids).exclude(space=space).count()
    memories = moves.move(actor, ids, project_id)
    if not chats:
        return _("Nothing was moved: that is where they are already.")
    counts = {
        "chats": ngettext("%(count)s chat", "%(count)s chats", chats) % {"count": chats},
        "memories": ngettext("%(count)s memory", "%(count)s memories", memories)
        % {"count": memories},
    }
    return _("Moved %(chats)s and %(memories)s.") % counts
