"""The pages of an import, from its upload to its undoing."""

from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import trigger_client_event

from accounts.access import visible_projects
from accounts.common.phrases import Phrase
from accounts.common.text import storable
from accounts.pages import Request, actor_of, cleaned, go_to
from chat.forms import ImportForm
from chat.models import Import
from chat.transfer.formats import left_out
from chat.transfer.importer import imports
from chat.transfer.importer import learn as learning

PAGE = 20


@require_http_methods(["GET", "POST"])
def index(request: Request) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "GET":
        page = Paginator(imports.own_imports(actor), PAGE).get_page(request.GET.get("page"))
        return render(
            request, "chat/imports.html", {"page": page, "projects": visible_projects(actor)}
        )
    options = cleaned(ImportForm(request.POST, request.FILES))
    pasted = storable(request.POST.get("text", "")).strip()
    if (options["file"] is None) == (not pasted):
        raise ValidationError(_("Choose a file or paste a list, one at a time."))
    file = (
        ContentFile(pasted.encode(), Phrase("import.pasted", "A pasted list"))
        if pasted
        else options["file"]
    )
    job = imports.receive(actor, file, options["space"], preview=True, pasted=bool(pasted))
    return go_to(request, job.get_absolute_url())


@require_safe
def show(request: Request, import_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    job = imports.get_import(actor, import_id)
    may_learn = job.status in {Import.Status.DONE, Import.Status.FAILED} and job.messages
    estimate = learning.estimate(actor, import_id) if may_learn else None
    context = {
        "job": job,
        "estimate": estimate,
        "destinations": [] if job.is_busy else imports.destinations(job),
        "left_out": left_out.in_words(job.left_out),
    }
    return trigger_client_event(render(request, "chat/import.html", context), "chatChanged")


@require_POST
def confirm(request: Request, import_id: UUID) -> HttpResponse:
    user_id = request.POST.get("user_id", "")
    deleted = "include_deleted" in request.POST
    job = imports.confirm(
        actor_of(request), import_id, user_id=storable(user_id), include_deleted=deleted
    )
    return go_to(request, job.get_absolute_url())


@require_POST
def undo(request: Request, import_id: UUID) -> HttpResponse:
    return go_to(request, imports.undo(actor_of(request), import_id).get_absolute_url())


@require_POST
def learn(request: Request, import_id: UUID) -> HttpResponse:
    job = learning.begin(actor_of(request), import_id, quick="quick" in request.POST)
    return go_to(request, job.get_absolute_url())
