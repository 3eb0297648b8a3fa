"""Files: the upload, the list of one's own, a project's, and one file's text."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.access import is_team_admin, visible_projects
from accounts.pages import Request, actor_of, announce, cleaned, go_to
from chat.access import get_attachment
from chat.files import uploads
from chat.forms import ChatFilterForm, UploadForm
from chat.models import Attachment
from chat.store import history
from memories.access import get_space
from memories.models import Source

PAGE = 50
PASSAGES_SHOWN = 20


@require_http_methods(["GET", "POST"])
def index(request: Request) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "POST":
        options = cleaned(UploadForm(request.POST, request.FILES))
        file = uploads.upload(actor, options["file"], options["project"], is_draft=True)
        return render(request, "chat/_chip.html", {"file": file})
    filters = cleaned(ChatFilterForm(request.GET))
    space = get_space(actor, filters["space"])
    files = uploads.in_space(actor, filters["space"]).filter(name__icontains=filters["q"])
    context = {
        "space": space,
        "projects": list(visible_projects(actor)),
        "page": Paginator(files.order_by("-created_at"), PAGE).get_page(request.GET.get("page")),
        "query": filters["q"],
    }
    if filters["q"]:
        context["found"] = history.search(
            actor, filters["q"], filters["space"], sources=[Source.FILE], limit=PASSAGES_SHOWN
        )
    return render(request, "chat/files.html", context)


@require_safe
def chip(request: Request, attachment_id: UUID) -> HttpResponse:
    file = get_attachment(actor_of(request), attachment_id)
    if file.place != Attachment.Place.DRAFT:  # It has been sent, and its chip would delete it.
        return HttpResponse()
    return render(request, "chat/_chip.html", {"file": file})


@require_safe
def show(request: Request, attachment_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    file = get_attachment(actor, attachment_id)
    project = file.space.project
    is_shared = project is not None and file.space.owner_id is None
    context = {
        "file": file,
        "space": get_space(actor, file.space.project_id),
        "may_delete": not (project and is_shared) or is_team_admin(actor, project.team_id),
    }
    return render(request, "chat/file.html", context)


@require_safe
def content(request: Request, attachment_id: UUID) -> HttpResponse:
    return content_of(get_attachment(actor_of(request), attachment_id))


def content_of(file: Attachment) -> HttpResponse:
    """Send a picture, or a document's text."""
    if file.is_picture:
        return HttpResponse(file.data.content, content_type=file.data.media_type)
    name = file.name if file.kind in {file.Kind.TEXT, file.Kind.CSV} else f"{file.name}.txt"
    headers = {"Content-Disposition": content_disposition_header(False, name)}
    return HttpResponse(file.text, content_type="text/plain; charset=utf-8", headers=headers)


@require_POST
def delete(request: Request, attachment_id: UUID) -> HttpResponse:
    file = uploads.delete(actor_of(request), attachment_id)
    if file.place == Attachment.Place.DRAFT:
        return HttpResponse()
    news = _("Deleted %(name)s.") % {"name": file.name}
    if str(attachment_id) not in (request.htmx.current_url or ""):
        return announce(request, news, otherwise="files")
    messages.success(request, news)
    return go_to(request, reverse("files", query={"space": str(file.space.project_id or "")}))


@require_POST
def replace(request: Request, attachment_id: UUID) -> HttpResponse:
    upload = cleaned(UploadForm(request.POST, request.FILES))["file"]
    file = uploads.replace(actor_of(request), attachment_id, upload)
    messages.success(request, _("%(name)s has been read again.") % {"name": file.name})
    return go_to(request, file.get_absolute_url())


@require_POST
def restore(request: Request, attachment_id: UUID) -> HttpResponse:
    return go_to(request, uploads.restore(actor_of(request), attachment_id).get_absolute_url())
