"""Bringing history in, sorting it into projects, and taking it away."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.paginator import Paginator
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.access import Actor, visible_projects
from accounts.pages import Request, actor_of, announce, cleaned, download, go_to
from accounts.text import storable
from chat import conversations, exporting, moving
from chat.access import get_conversation
from chat.forms import ChatFilterForm, ChatMoveForm, ImportForm
from chat.importing import imports, studying
from chat.models import Import
from memories.access import get_space

IMPORTS, CHATS = 20, 200  # to a page


@require_http_methods(["GET", "POST"])
def index(request: Request) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "GET":
        page = Paginator(imports.own_imports(actor), IMPORTS).get_page(request.GET.get("page"))
        return render(
            request, "chat/imports.html", {"page": page, "projects": visible_projects(actor)}
        )
    options = cleaned(ImportForm(request.POST, request.FILES))
    pasted = storable(request.POST.get("text", "")).strip()
    if (options["file"] is None) == (not pasted):
        raise ValidationError("Choose a file or paste a list, one at a time.")
    file = ContentFile(pasted.encode(), "A pasted list") if pasted else options["file"]
    job = imports.receive(actor, file, options["space"], preview=True, pasted=bool(pasted))
    return go_to(request, job.get_absolute_url())


@require_safe
def show(request: Request, import_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    job = imports.get_import(actor, import_id)
    may_learn = job.status in {Import.Status.DONE, Import.Status.FAILED} and job.messages
    estimate = studying.estimate(actor, import_id) if may_learn else None
    return render(request, "chat/import.html", {"job": job, "estimate": estimate})


@require_POST
def confirm(request: Request, import_id: UUID) -> HttpResponse:
    user_id, deleted = request.POST.get("user_id", ""), "include_deleted" in request.POST
    job = imports.confirm(
        actor_of(request), import_id, user_id=storable(user_id), include_deleted=deleted
    )
    return go_to(request, job.get_absolute_url())


@require_POST
def undo(request: Request, import_id: UUID) -> HttpResponse:
    return go_to(request, imports.undo(actor_of(request), import_id).get_absolute_url())


@require_POST
def learn(request: Request, import_id: UUID) -> HttpResponse:
    return go_to(request, studying.begin(actor_of(request), import_id).get_absolute_url())


@require_safe
def export(request: Request) -> StreamingHttpResponse:
    return everything_of(actor_of(request))


def everything_of(actor: Actor) -> StreamingHttpResponse:
    """Written out first, so that a slow download holds no transaction open."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 (it outlives this call)
    exporting.write(actor, file)
    name = f"memoryhub-{timezone.localdate()}.json"
    headers = {
        "Content-Disposition": content_disposition_header(True, name),
        "Content-Length": file.tell(),
    }
    file.seek(0)

    async def pieces() -> AsyncIterator[bytes]:  # Django would read a plain iterator whole
        with file:
            while piece := await asyncio.to_thread(file.read, 1 << 20):
                yield piece

    return StreamingHttpResponse(pieces(), content_type="application/json", headers=headers)


@require_safe
def export_chat(request: Request, chat_id: UUID) -> HttpResponse:
    return markdown_of(actor_of(request), chat_id)


def markdown_of(actor: Actor, chat_id: UUID) -> HttpResponse:
    name = slugify(get_conversation(actor, chat_id).label[:60], allow_unicode=True) or "chat"
    return download(
        exporting.as_markdown(actor, chat_id), f"{name}.md", "text/markdown; charset=utf-8"
    )


@require_http_methods(["GET", "POST"])
def arrange(request: Request) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "POST":
        options = cleaned(ChatMoveForm(request.POST))
        chats, along = len(options["ids"]), moving.move(actor, options["ids"], options["to"])
        news = f"Moved {chats} chat{pluralize(chats)} and {along} memor{pluralize(along, 'y,ies')}."
        return announce(request, news, otherwise="chats-arrange")
    filters = cleaned(ChatFilterForm(request.GET))
    found = conversations.listed(actor, filters["space"]).filter(title__icontains=filters["q"])
    context = {
        "space": get_space(actor, filters["space"]),
        "projects": list(visible_projects(actor)),
        "page": Paginator(found, CHATS).get_page(request.GET.get("page")),
    }
    return render(request, "chat/arrange.html", context)
