"""The Models page. Everyone sees what there is to pick; the site's admins change it."""

from uuid import UUID

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.access import one
from accounts.pages import Request, actor_of, cleaned, go_to
from memories.connections import selection, setup
from memories.forms import PROVIDERS, ConnectionForm


@require_safe
def index(request: Request) -> HttpResponse:
    actor = actor_of(request)
    embedder = settings.EMBEDDER
    if actor.user.is_site_admin:
        ids = dict(setup.added(actor).values_list("name", "pk"))
    else:
        ids = {}
    context = {
        "connections": [(one, ids.get(one.name)) for one in selection.offered()],
        "embedder": embedder,
    }
    return render(request, "memories/model.html", context)


@require_safe
def status(request: Request) -> HttpResponse:
    return render(request, "memories/_model_status.html", {"connection": settings.CHAT_CONNECTION})


@require_http_methods(["GET", "POST"])
def edit(request: Request, connection_id: UUID | None = None) -> HttpResponse:
    actor = actor_of(request)
    rows = setup.added(actor)
    if request.method == "POST":
        setup.save(actor, connection_id, **cleaned(ConnectionForm(request.POST)))
        return go_to(request, reverse("model"))
    context = {"row": connection_id and one(rows, connection_id), "providers": PROVIDERS}
    return render(request, "memories/_connection.html", context)


@require_POST
def delete(request: Request, connection_id: UUID) -> HttpResponse:
    setup.delete(actor_of(request), connection_id)
    return go_to(request, reverse("model"))


@require_POST
def probe(request: Request, connection_id: UUID | None = None) -> HttpResponse:
    findings = setup.try_out(actor_of(request), connection_id)
    return render(request, "memories/_findings.html", {"findings": findings})
