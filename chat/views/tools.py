"""The Tools page, a chat's own switches, and the answer to a call that waits."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from accounts.access import visible_projects
from accounts.pages import Request, actor_of, announce, cleaned
from chat.forms import ChatToolsForm, DecisionForm, ProviderForm, ServerForm, SpaceToolsForm
from chat.models import ToolServer
from chat.outside import approvals, choices, search, setup
from memories.switches import preferences_of, update_preferences


@require_safe
def index(request: Request) -> HttpResponse:
    actor = actor_of(request)
    on = actor.user.spaces.values_list("project", "tool_servers")
    places = [None, *visible_projects(actor)]
    context = {
        "provider": setup.provider(),
        "providers": search.LABELS.items(),
        "preferences": preferences_of(actor),
        "servers": ToolServer.objects.all(),
        "places": [
            (one, [server for project, server in on if project == (one and one.pk)])
            for one in places
        ],
        "grants": choices.grants_of(actor),
    }
    return render(request, "chat/tools.html", context)


@require_POST
def switch_search(request: Request) -> HttpResponse:
    update_preferences(actor_of(request), web_search="web_search" in request.POST)
    return announce(request, _("Saved."), otherwise="tools")


@require_POST
def choose_for_a_space(request: Request) -> HttpResponse:
    values = cleaned(SpaceToolsForm(request.POST))
    choices.choose_for_a_space(actor_of(request), values["space"], values["tool_servers"])
    return announce(request, _("Saved."), otherwise="tools")


@require_POST
def choose_for_a_chat(request: Request, chat_id: UUID) -> HttpResponse:
    choices.set_controls(actor_of(request), chat_id, **ChatToolsForm(request.POST).choices())
    return HttpResponse(status=204)


@require_POST
def decide(request: Request, call_id: UUID) -> HttpResponse:
    approvals.decide(actor_of(request), call_id, cleaned(DecisionForm(request.POST))["decision"])
    return HttpResponse()


@require_POST
def revoke(request: Request, grant_id: UUID) -> HttpResponse:
    choices.revoke(actor_of(request), grant_id)
    return announce(request, _("It will ask again."), otherwise="tools")


@require_POST
def choose_provider(request: Request) -> HttpResponse:
    values = cleaned(ProviderForm(request.POST))
    if "test" in request.POST:
        count = setup.try_provider(actor_of(request), **values)
        return HttpResponse(_("It works. Results: %(count)s.") % {"count": count})
    setup.choose_provider(actor_of(request), **values)
    return announce(request, _("Saved."), otherwise="tools")


@require_POST
def add_server(request: Request) -> HttpResponse:
    setup.add_server(actor_of(request), **cleaned(ServerForm(request.POST)))
    return announce(request, _("Added."), otherwise="tools")


@require_POST
def refresh_server(request: Request, server_id: UUID) -> HttpResponse:
    server = setup.refresh_server(actor_of(request), server_id)
    news = _("It works. Tools: %(count)s.") % {"count": len(server.tools)}
    return announce(request, news, otherwise="tools")


@require_POST
def remove_server(request: Request, server_id: UUID) -> HttpResponse:
    setup.remove_server(actor_of(request), server_id)
    return announce(request, _("Removed."), otherwise="tools")
