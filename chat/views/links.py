"""Sharing a chat: its owner's dialog, the page that the link opens, and the site's switch."""

from uuid import UUID

from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import trigger_client_event

from accounts.access import NotFound
from accounts.pages import Request, actor_of, announce
from chat.access import get_conversation
from chat.store import links


@require_http_methods(["GET", "POST"])
def share(request: Request, chat_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    chat = get_conversation(actor, chat_id)
    link = links.share(actor, chat_id) if request.method == "POST" else links.of(actor, chat_id)
    context = {
        "chat": chat,
        "objection": links.objection(chat),
        "address": link and request.build_absolute_uri(link.get_absolute_url()),
        "is_behind": link and links.is_behind(link),
    }
    response = render(request, "chat/_share.html", context)
    return trigger_client_event(response, "changed") if request.method == "POST" else response


@require_POST
def revoke(request: Request, chat_id: UUID) -> HttpResponse:
    links.revoke(actor_of(request), chat_id)
    return announce(request, _("The link no longer opens."), otherwise="chats-arrange")


@login_not_required
@require_safe
@never_cache
def show(request: Request, token: str) -> HttpResponse:
    try:
        response = render(request, "chat/shared.html", {"shown": links.opened(token)})
    except NotFound:
        response = render(request, "chat/shared.html", status=404)
    response["X-Robots-Tag"] = "noindex"
    response["Referrer-Policy"] = "no-referrer"
    return response


@require_POST
def allow(request: Request) -> HttpResponse:
    links.allow(actor_of(request), "allowed" in request.POST)
    return announce(request, _("Saved."), otherwise="site")
