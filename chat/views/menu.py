"""A chat's menu: renaming, pinning, archiving and moving it."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import trigger_client_event

from accounts.access import visible_projects
from accounts.pages import Request, actor_of, announce, cleaned, go_to
from chat import moves
from chat.access import get_conversation
from chat.forms import DestinationForm
from chat.models import Conversation
from chat.store import conversations


@require_safe
def show(request: Request, chat_id: UUID) -> HttpResponse:
    context = {
        "chat": get_conversation(actor_of(request), chat_id),
        "is_open": "open" in request.GET,
    }
    return render(request, "chat/_menu.html", context)


@require_http_methods(["GET", "POST"])
def rename(request: Request, chat_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "GET":
        return render(request, "chat/_rename.html", {"chat": get_conversation(actor, chat_id)})
    chat = conversations.rename(actor, chat_id, request.POST.get("title", ""))
    return _changed(request, chat, _("Renamed."))


@require_POST
def pin(request: Request, chat_id: UUID) -> HttpResponse:
    chat = conversations.shelve(actor_of(request), chat_id, pinned="undo" not in request.POST)
    return _changed(request, chat, _("Chat pinned.") if chat.pinned else _("Chat unpinned."))


@require_POST
def archive(request: Request, chat_id: UUID) -> HttpResponse:
    chat = conversations.shelve(actor_of(request), chat_id, archived="undo" not in request.POST)
    if chat.archived:
        return _changed(request, chat, _("Archived. You can find it under All chats."))
    return _changed(request, chat, _("Chat unarchived."))


@require_http_methods(["GET", "POST"])
def move(request: Request, chat_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    chat = get_conversation(actor, chat_id)
    if request.method == "GET":
        others = [project for project in visible_projects(actor) if project != chat.space.project]
        return render(request, "chat/_move.html", {"chat": chat, "projects": others})
    if name := request.POST.get("name", "").strip():
        moves.move_to_a_new_project(actor, [chat_id], name)
    else:
        moves.move(actor, [chat_id], cleaned(DestinationForm(request.POST))["to"])
    moved = get_conversation(actor, chat_id)
    if moved.space == chat.space:
        news = _("That chat is in %(space)s already.") % {"space": moved.space.name}
    else:
        news = _("Moved to %(space)s.") % {"space": moved.space.name}
    if str(chat_id) not in (request.htmx.current_url or ""):
        return _changed(request, moved, news)
    messages.success(request, news)
    return go_to(request, moved.get_absolute_url())


@require_safe
def shortcuts(request: Request) -> HttpResponse:
    return render(request, "chat/_shortcuts.html")


def _changed(request: Request, chat: Conversation, news: str) -> HttpResponse:
    response = announce(request, news, otherwise=chat.get_absolute_url())
    return trigger_client_event(response, "chatChanged", {"id": chat.pk, "title": chat.label})
