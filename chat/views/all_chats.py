"""The page of all chats, which moves them between projects."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_http_methods

from accounts.access import visible_projects
from accounts.pages import Request, actor_of, announce, cleaned
from chat import conversations, moves
from chat.forms import ChatFilterForm, ChatMoveForm
from memories.access import get_space

PAGE = 200


@require_http_methods(["GET", "POST"])
def arrange(request: Request) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "POST":
        options = cleaned(ChatMoveForm(request.POST))
        chats = len(options["ids"])
        along = moves.move(actor, options["ids"], options["to"])
        news = f"Moved {chats} chat{pluralize(chats)} and {along} memor{pluralize(along, 'y,ies')}."
        return announce(request, news, otherwise="chats-arrange")
    filters = cleaned(ChatFilterForm(request.GET))
    found = conversations.listed(actor, filters["space"]).filter(title__icontains=filters["q"])
    context = {
        "space": get_space(actor, filters["space"]),
        "projects": list(visible_projects(actor)),
        "page": Paginator(found, PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "chat/arrange.html", context)
